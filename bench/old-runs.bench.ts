/** The time from starting `run` to its first model request, beside copies of a finished run and beside none. */
import fs from 'node:fs';
import { join } from 'node:path';
import { interleave, type Row } from './support/measure.ts';
import { besidePeer, type Program, timeProgram } from './support/program.ts';
import { acceptThenComplete, listRuns, makeProject, RUN, serveModel, withCleanup } from './support/project.ts';

export async function measure(): Promise<Row[]> {
  return [
    await besidePeer({ work: 'starting beside 1,000 old runs / none', target: 1.2 }, (each) => compare(each, 1000)),
    await besidePeer({ work: 'the same beside 10,000', target: 1.2 }, (each) => compare(each, 10_000)),
  ];
}

function compare(program: Program, count: number): Promise<Record<'measured' | 'baseline', number>> {
  return withCleanup(async (defer) => {
    let asked = 0;
    const files = await serveModel((request) => {
      if (request.opening) asked = request.arrived;
      acceptThenComplete(request);
    }, defer);
    async function start(root: string): Promise<number> {
      const started = performance.now();
      await timeProgram([...program, ...RUN], root);
      return asked - started;
    }
    const [empty, full] = [makeProject(files, defer), makeProject(files, defer)];
    await start(full);
    copyRun(full, count - 1);
    function startAlone(): Promise<number> {
      for (const folder of findRunFolders(empty)) fs.rmSync(folder, { recursive: true });
      return start(empty);
    }
    await start(empty);
    return interleave({ baseline: startAlone, measured: () => start(full) }, { warmUp: 0, rounds: 11 });
  });
}

/** Wherever the project's one run has left something under its id: in `runs/`, and in the owner-only store. */
function findRunFolders(root: string): string[] {
  const [id] = listRuns(root);
  const paths = fs.readdirSync(root, { recursive: true, encoding: 'utf8' });
  return paths.filter((path) => path.endsWith(`/${id}`)).map((path) => join(root, path));
}

function copyRun(root: string, copies: number): void {
  for (const folder of findRunFolders(root)) {
    for (let copy = 0; copy < copies; copy++) {
      fs.cpSync(folder, join(folder, '..', `20200101-000000-${String(copy).padStart(6, '0')}`), { recursive: true });
    }
  }
}
