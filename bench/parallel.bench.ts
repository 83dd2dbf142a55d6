/** A whole run of parallel phases. Each phase has two turns, and the model takes a second over each. */
import { interleave, type Row } from './support/measure.ts';
import { besidePeer, OURS, type Program, timeProgram } from './support/program.ts';
import { acceptThenComplete, makeProject, RUN, serveModel, withCleanup, yaml } from './support/project.ts';

const WAIT_MS = 1000;

export async function measure(): Promise<Row[]> {
  return [
    await besidePeer({ work: '64 parallel phases / one', target: 1.5 }, (program) => compare(program, 64)),
    await besidePeer({ work: '640 parallel phases / one' }, (program) => compare(program, 640)),
  ];
}

function compare(program: Program, count: number): Promise<Record<'measured' | 'baseline', number>> {
  return withCleanup(async (defer) => {
    const files = await serveModel((request) => void setTimeout(acceptThenComplete, WAIT_MS, request), defer);
    function run(length: number): Promise<number> {
      const phases = Array.from({ length }, (_, n) => ({
        name: `p${n}`,
        agent: 'worker',
        task: '{goal}',
        parallel: 'all',
      }));
      // Only this Harnessie has a cap to raise.
      const cap = program === OURS ? { max_parallel: length } : {};
      const root = makeProject({ ...files, 'workflow.yaml': yaml({ name: 'bench', ...cap, phases }) }, defer);
      return timeProgram([...program, ...RUN], root);
    }
    return interleave({ baseline: () => run(1), measured: () => run(count) }, { warmUp: 0, rounds: 3 });
  });
}
