/** `validate` as a whole process. Each program checks the project that its own `init` writes. */
import fs from 'node:fs';
import { join } from 'node:path';
import { interleave, type Row } from './support/measure.ts';
import { besidePeer, OURS, type Program, timeProgram } from './support/program.ts';
import { makeProject, withCleanup } from './support/project.ts';

export async function measure(): Promise<Row[]> {
  return [
    await besidePeer({ work: 'validate of a new project / node -e 0', target: 3 }, (program) => compare(program, 1)),
    await besidePeer({ work: 'the same with ten times the workflows' }, (program) => compare(program, 10)),
  ];
}

function compare(program: Program, copies: number): Promise<Record<'measured' | 'baseline', number>> {
  return withCleanup(async (defer) => {
    const root = makeProject({}, defer);
    await timeProgram([...program, 'init', ...(program === OURS ? [] : ['--no-verify'])], root);
    const folder = join(root, 'workflows');
    for (const name of fs.readdirSync(folder)) {
      for (let copy = 1; copy < copies; copy++) fs.copyFileSync(join(folder, name), join(folder, `${copy}-${name}`));
    }
    const sides = {
      baseline: (): Promise<number> => timeProgram([process.execPath, '-e', '0'], root),
      measured: (): Promise<number> => timeProgram([...program, 'validate'], root),
    };
    return interleave(sides, { warmUp: 1, rounds: 21 });
  });
}
