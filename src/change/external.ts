/** An operation that runs outside our sandbox, such as a plugin's. What it does to the workspace is judged all the same. */
import { clip } from '../core/clip.ts';
import type { Workspace } from '../workspace/workspace.ts';
import type { Operation } from './operation.ts';
import { undoInterrupted } from './recover.ts';
import { rulesAt } from './rules.ts';
import { type Settlement, settle } from './settle.ts';

export interface External<T> {
  /** What to show the operator if it is interrupted. Absent for a call that only reads, which may keep no change. */
  readonly sideEffect?: string;
  /** It must settle as a value, and throw only when the run's signal aborts. */
  work(workspace: Workspace): Promise<T>;
}

export async function operateExternal<T>(
  operation: Operation,
  { sideEffect, work }: External<T>,
): Promise<[T, Settlement]> {
  const { services, grant, workdir, step, name } = operation;
  const { record } = services;
  const { namespace } = workdir;
  const workspace = await workdir.open();
  const before = await workdir.look();
  const rules = rulesAt(services, workdir, workspace);
  const external = sideEffect && clip(record.boundary.sieve.sift(sideEffect).text, 500);
  await record.emit({
    kind: 'operation_start',
    key: step.key,
    namespace,
    operation: name,
    tree: before.hash,
    external,
  });
  const startedAt = Date.now();
  const value = await work(workspace).catch(async (error: unknown) => {
    await undoInterrupted(services, namespace, workspace);
    throw error;
  });
  const after = await workspace.snapshot('command');
  const bound = sideEffect === undefined ? { ...operation, grant: { ...grant, writes: [[]] } } : operation;
  return [value, await settle(bound, workspace, { rules, before, after, fenced: [], startedAt })];
}
