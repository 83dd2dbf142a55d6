/** Brings a run that is kept in Postgres to this machine, for the commands that read a run folder. */
import fs from 'node:fs';
import type { LoggedEvent } from '../../core/events.ts';
import { errorCode, OperatorError } from '../../core/problem.ts';
import type { RunState } from '../../core/state.ts';
import { takeLease } from '../../store/lease.ts';
import { privateFolder, runPlaces } from '../../store/places.ts';
import { type Database, openDatabase } from '../../store/postgres/database.ts';
import { openMirror } from '../../store/postgres/mirror.ts';
import { postgresObjects } from '../../store/postgres/object-server.ts';
import { hasRun } from '../../store/postgres/postgres-store.ts';
import { listRemoved } from '../../store/postgres/stored-files.ts';
import { readRun } from '../../store/read-run.ts';
import { readObjects } from '../../workspace/objects.ts';
import { copyObjects, shareObjects } from '../../workspace/shared-objects.ts';
import type { Objects } from '../../workspace/workspace.ts';
import { listRunHomes } from '../homes.ts';
import { objectsOf } from '../wire.ts';

/** Every tree that `diff` or a delivery can ask for. */
function listWork({ phases, trees, cluster }: RunState): string[] {
  const wanted = [...phases.values()].flatMap(({ work, parts = [], assurance }) => [
    ...(work ? [work.base, work.tree ?? trees.get(work.namespace)] : []),
    ...parts.map(({ tree }) => tree),
    assurance?.tree,
  ]);
  const all = [cluster?.started.base, trees.get(cluster?.started.namespace ?? ''), ...wanted];
  return all.filter((hash) => hash !== undefined);
}

export async function pullWork(objects: Objects, state: RunState): Promise<void> {
  for (const hash of new Set(listWork(state))) await objects.loadTree(hash);
}

/** Notes where each attempt began, what was judged, and where its worker has got to, which the viewer shows. */
function noteAttempt(trees: Map<string, string>, event: LoggedEvent): void {
  if (event.kind === 'work_start' || event.kind === 'packet_start') trees.set(event.base, event.base);
  if ((event.kind === 'check' || event.kind === 'gate_verdict') && event.tree) trees.set(event.tree, event.tree);
  const attempt = /^.*\/worker\//.exec(event.key ?? '')?.[0];
  if (event.kind === 'operation_end' && attempt) trees.set(attempt, event.tree);
}

async function pullRun(database: Database, home: string, id: string): Promise<void> {
  const { folder } = runPlaces(home, id);
  fs.mkdirSync(folder, { recursive: true });
  // Whoever holds the folder is attached to the run, and keeps the copy fresh.
  const lease = await takeLease(folder);
  try {
    if (lease) {
      const mirror = await openMirror(database, home, id);
      await mirror.pull().finally(mirror.close);
    }
  } finally {
    lease?.release();
  }
  const attempts = new Map<string, string>();
  const { state, chain } = await readRun(home, id, (event) => noteAttempt(attempts, event));
  if (chain.faults.length > 0 || (await listRemoved(database, id))) return;
  const local = objectsOf(home);
  const shared = shareObjects(local, postgresObjects(database));
  for (const hash of new Set([...listWork(state), ...attempts.values()]))
    await local.loadTree(hash).catch(() => shared.loadTree(hash));
}

/** Runs that the database does not hold are passed over. */
export async function pullRuns(
  runs: readonly { home: string; runId: string }[],
  env: NodeJS.ProcessEnv,
): Promise<void> {
  const database = await openDatabase(env);
  try {
    for (const { home, runId } of runs) if (await hasRun(database, runId)) await pullRun(database, home, runId);
  } finally {
    await database.close();
  }
}

/** Once `clean` has removed a run's files from Postgres, only the folder in which it did so has them. */
async function copyCleaned(root: string, home: string, runId: string, env: NodeJS.ProcessEnv): Promise<void> {
  const database = await openDatabase(env);
  const removed = await listRemoved(database, runId).finally(database.close);
  if (!removed) return;
  const source = listRunHomes(root).findLast((run) => run.runId === runId)?.home ?? root;
  await copyObjects(readObjects(privateFolder(source, 'objects')), objectsOf(home), removed).catch((error: unknown) => {
    if (errorCode(error) !== 'workspace.object_damaged') throw error;
    const message = `The files of run ${runId} were removed from Postgres. Export it from the folder where harnessie clean did that.`;
    throw new OperatorError('export.cleaned', message);
  });
}

/** Writes `home/runs/<id>` and what it needs, as a single machine would have. It no longer follows Postgres. */
export async function exportRun(root: string, home: string, runId: string, env: NodeJS.ProcessEnv): Promise<string> {
  const places = runPlaces(home, runId);
  if (fs.existsSync(places.folder))
    throw new OperatorError('export.exists', `${places.folder} exists. Export to another folder.`);
  await copyCleaned(root, home, runId, env);
  await pullRuns([{ home, runId }], env);
  if (!fs.existsSync(places.log))
    throw new OperatorError('run.unknown', `There is no run "${runId}" in this database.`, { next: 'harnessie runs' });
  fs.rmSync(places.mirror);
  return places.folder;
}
