// What make-do.mjs and saved-do.test.ts share: the place of a saved run, and its scripted model.
import fs from 'node:fs';

/** A run of `do` records where its checkout is, so every saved one is made and opened here. */
export const PLACE = '/tmp/harnessie-saved-do';

/** Arguments for bwrap, so that one command sees `folder` at that place and starts in its repository. */
export function atFixedPlace(folder) {
  fs.mkdirSync(PLACE, { recursive: true });
  return ['--die-with-parent', '--dev-bind', '/', '/', '--bind', folder, PLACE, '--chdir', `${PLACE}/repository`];
}

export const turn = (tool, args) => ({ tool, args, input_tokens: 100, output_tokens: 10 });
export const done = turn('task_complete', { report: 'Done.' });

const verdict = turn('submit_verdict', { claims: [{ claim: 'It is there.', status: 'met', evidence: 'Scripted.' }] });
export const script = (...conversations) => ({
  schema_version: 1,
  conversations: [{ when: { role: 'verifier' }, turns: [verdict] }, ...conversations],
});
