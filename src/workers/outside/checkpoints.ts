/** Saves an agent's copy in the log while it works, so that a kill of the harness loses next to nothing. */

import { join } from 'node:path';
import type { ChangeServices } from '../../change/services.ts';
import type { RunEvent } from '../../core/events.ts';
import type { Tree } from '../../core/tree.ts';
import { lookAt, stampSlack } from '../../workspace/disk.ts';
import { openWorkspace } from '../../workspace/open.ts';
import { countEntries, diffTrees, parentsOf } from '../../workspace/tree.ts';
import type { Workspace } from '../../workspace/workspace.ts';

/** Long enough for the request to leave first, and for the last write's time stamp to be in the past. */
const AFTER_TURN_MS = 30;
const BETWEEN_TURNS_MS = 2000;
/** A walk of fewer entries is too short to delay a request, so it need not wait. */
const SMALL_TREE = 300;
/** A walk holds up the whole process, so a long one is followed by a rest of this many times its length. */
const REST = 10;
const LONG_WALK_MS = 20;

interface Saving {
  withoutLitter(base: Tree, tree: Tree): Tree;
  readonly event: Omit<RunEvent<'outside_edits_saved'>, 'tree'>;
}

export interface Checkpoints {
  /** Asks for one soon. */
  poke(): void;
  /** Once no process is left. It clears the litter from the copy, and gives the event that saves the rest. */
  finish(): Promise<RunEvent>;
  stop(): Promise<void>;
}

export function keepCheckpoints(services: ChangeServices, copy: Workspace, saving: Saving): Checkpoints {
  const { record, objects, project } = services;
  const { root, origin, filling, tree: base } = copy;
  let last = base;
  let timer: NodeJS.Timeout | undefined;
  let restUntil = 0;
  let misses = 0;
  let stopped = false;
  let work = Promise.resolve();
  let live: Workspace | undefined;

  async function save(): Promise<void> {
    const startedAt = Date.now();
    // What a walk of a changing folder remembers must not reach the last one, so it has a view of its own.
    const place = { root, origin, objects, filling, litter: project.tools.litter };
    live ??= await openWorkspace({ ...place, known: base, keepsTemporaries: true });
    const tree = saving.withoutLitter(base, await live.snapshot('command'));
    const length = Date.now() - startedAt;
    if (length > LONG_WALK_MS) restUntil = Date.now() + REST * length;
    if (tree.hash === last.hash) return;
    if (!stoodStill(root, last, tree, startedAt))
      return plan(Math.min(BETWEEN_TURNS_MS, AFTER_TURN_MS * 2 ** misses++));
    misses = 0;
    await objects.saveTree(tree, last);
    await record.emit({ ...saving.event, tree: tree.hash });
    last = tree;
  }

  function plan(delay: number): void {
    clearTimeout(timer);
    if (stopped) return;
    const begin = (): void => {
      plan(BETWEEN_TURNS_MS);
      // A walk can trip over a file that is being written. A lasting fault comes up again in the last one.
      work = work.then(save).catch(() => {});
    };
    timer = setTimeout(begin, Math.max(delay, restUntil - Date.now()));
  }

  async function stop(): Promise<void> {
    stopped = true;
    clearTimeout(timer);
    await work;
    live?.close();
  }

  plan(BETWEEN_TURNS_MS);
  return {
    poke: (): void => plan(countEntries(base) < SMALL_TREE ? 0 : AFTER_TURN_MS),
    stop,
    async finish(): Promise<RunEvent> {
      await stop();
      await copy.restore(saving.withoutLitter(base, await copy.snapshot('command')));
      return { ...saving.event, tree: copy.tree.hash };
    },
  };
}

/**
 * A folder that was swapped for a link during the walk would have led it out of the copy. A swap changes the folder
 * above, so those of each changed path are looked at from the inside out.
 */
function stoodStill(root: string, before: Tree, after: Tree, since: number): boolean {
  const changed = diffTrees(before, after).filter((change) => change.after);
  const folders = new Set(changed.flatMap(({ path }) => ['', ...parentsOf(path)]));
  return [...folders]
    .sort((a, b) => b.length - a.length)
    .every((folder) => {
      const stats = lookAt(join(root, folder));
      return stats?.isDirectory() === true && stats.ctimeMs < since - stampSlack(stats);
    });
}
