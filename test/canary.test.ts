/** Plants a different made-up value in every input of a run, and looks for each wherever it must not be. */
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { packet, plan } from './support/delegation.ts';
import { accept, call, done, read, type SeenRequest, serveModel, shell, write } from './support/model-server.ts';
import { exits, gate, makeProject, work } from './support/project.ts';
import { allText, boundaryOn } from './support/sensitive.ts';

const PLACES = [
  ...['goal', 'task', 'role', 'criteria', 'memory', 'file', 'json', 'name', 'command', 'check', 'checkLine', 'diff'],
  ...['note', 'argument', 'field', 'path', 'report', 'claim', 'packet', 'error'],
] as const;

type Canaries = Record<(typeof PLACES)[number], string>;

const personal = fc.oneof(
  fc.stringMatching(/^[a-z]{8}@[a-z]{6}\.example$/),
  fc.stringMatching(/^[1-5][1-9]\d-[1-9]\d-[1-9]\d{3}$/),
  fc.stringMatching(/^\+44 20 7946 0\d{3}$/),
);
const secret = fc.oneof(fc.stringMatching(/^ghp_[a-wA-W0-9]{36}$/), fc.stringMatching(/^sk-ant-[a-wA-W0-9]{40}$/));
const canaries = (value: fc.Arbitrary<string>) =>
  fc
    .uniqueArray(fc.noBias(value), { minLength: PLACES.length, maxLength: PLACES.length })
    .map((values) => Object.fromEntries(PLACES.map((place, at) => [place, values[at]])) as Canaries);

const withoutOwnTurns = ({ body }: SeenRequest) =>
  JSON.stringify({ ...body, messages: body.messages.filter(({ role }) => role !== 'assistant') });

/** Two attempts with checks and a verifier, a delegated phase, and a summary that fails once and is resumed. */
async function runWith(c: Canaries, settings: object) {
  const model = await serveModel({
    worker: ({ task, nth }) => {
      if (task.includes('Your packet')) return [accept, write('a', 'a'), done(`Did ${c.report}`)];
      if (nth > 3) return [accept, write('ok', ''), done(`Asked ${c.report}\nagain`)];
      const looks = [
        read('notes.txt'),
        read('data.json'),
        call('list_files'),
        call('search_files', { pattern: '.' }),
        shell(`cat out.txt; echo '${c.argument}'`),
        call('read_file', { path: 'notes.txt', [c.field]: 1 }),
        read(`${c.path}/absent`),
        call(c.field),
      ];
      const change = call('edit_file', { path: 'code.txt', old_text: 'old', new_text: 'new' });
      const calls = looks.flatMap((reply) => reply.calls ?? []);
      return [call('accept_task', { note: `For ${c.note}` }), { calls }, change, done(`Tried ${c.report}`)];
    },
    verifier: call('submit_verdict', { claims: [{ claim: `On ${c.claim}`, status: 'met', evidence: `\t${c.claim}` }] }),
    orchestrator: ({ tools, nth }) => {
      if (tools.includes('submit_packets'))
        return plan(packet('a', { task: `For\n${c.packet}`, acceptance: [`Has ${c.packet}`] }));
      return nth === 1 ? { status: 400, message: `Bad input: "${c.error}"` } : done(`All of ${c.report}`);
    },
  });
  const checks = { max_attempts: 2, verifier: 'judge', criteria: `Serves ${c.criteria}` };
  const verify = gate(`cat checked.txt; echo '${c.checkLine}'; test -e ok`, checks);
  const phases = [
    work({ task: `{goal} for ${c.task}`, verify }),
    { name: 'split', mode: 'delegate', task: 'Go on from {build}' },
    { name: 'wrap', task: 'Sum up {build} and {split}' },
  ];
  const project = makeProject(model, phases, {
    ...settings,
    'agents/workers/alice.md': `You report to ${c.role}\n`,
    'memory/MEMORY.md': `# Index\n- ask ${c.memory}\n`,
    'workspace/notes.txt': `\uFEFF${c.file}\r\n`,
    'workspace/data.json': JSON.stringify({ text: `line\n${c.json}` }),
    [`workspace/from ${c.name} (1).txt`]: 'x',
    'workspace/out.txt': `${c.command}\n`,
    'workspace/checked.txt': `${c.check}\n`,
    'workspace/code.txt': `${c.diff}\nold\n`,
  });
  const printed = [exits(await project.cli('run', 'workflow.yaml', '--goal', `Help ${c.goal}`), 2).output];
  expect(project.events('model_failure')[0].detail).toMatch(/Bad input: .?"\[/);
  printed.push(exits(await project.resume(), 0).output);
  for (const command of ['report', 'audit']) printed.push(exits(await project.cli(command, project.runId()), 0).output);
  const sinks = {
    requests: model.requests.map(withoutOwnTurns).join('\n'),
    runs: allText(project, 'runs'),
    terminal: printed.join('\n'),
  };
  const leaks = Object.entries(sinks).flatMap(([sink, text]) =>
    PLACES.filter((place) => text.includes(c[place])).map((place) => `${place} in ${sink}`),
  );
  expect(project.read('workspace/code.txt')).toBe(`${c.diff}\nnew\n`);
  if (project.has('.boundary')) {
    // A value that never met the sieve would prove nothing by its absence.
    const map = allText(project, '.boundary');
    expect(PLACES.filter((place) => !map.includes(c[place]))).toEqual([]);
  }
  return leaks;
}

const SEEDED = { seed: 20261225, numRuns: 2, endOnFailure: true };
const SLOW = 240_000;

test(
  'with the boundary on, no personal value reaches a request, the record or the terminal',
  () =>
    fc.assert(
      fc.asyncProperty(canaries(personal), async (c) => void expect(await runWith(c, boundaryOn())).toEqual([])),
      SEEDED,
    ),
  SLOW,
);

test(
  'with the boundary off, no secret reaches a request, the record or the terminal',
  () =>
    fc.assert(
      fc.asyncProperty(canaries(secret), async (c) => void expect(await runWith(c, {})).toEqual([])),
      SEEDED,
    ),
  SLOW,
);
