/** A large fork that is done with is put by, and the next one is made out of it. What is put by goes with the forks' folder. */
import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import { basename, dirname, join } from 'node:path';
import type { Tree } from '../core/tree.ts';
import { lookAt, removeMany, removeNow } from '../workspace/disk.ts';
import { isStamped } from '../workspace/fill.ts';
import { forkWorkspace } from '../workspace/open.ts';
import type { Spare } from '../workspace/take-over.ts';
import type { Filling, Workspace } from '../workspace/workspace.ts';
import type { ChangeServices } from './services.ts';

/** ext4, XFS, Btrfs and F2FS. On tmpfs, a write through a memory map can leave the change time as it was. */
const STAMPING_TYPES = new Set([0xef53, 0x58465342, 0x9123683e, 0xf2f52010]);
/** No process outlives its command in these. */
const ENDING_SANDBOXES = new Set(['bubblewrap', 'firejail']);
const CHEAP_CACHES = new Set(['__pycache__', '.pytest_cache']);

/** By the folder that holds them. */
const spares = new Map<string, Spare[]>();
/** The forks in use that can be put by, by their roots. */
const reusable = new Map<string, Filling>();

/** `root` lies directly in the run's folder of forks. */
export async function takeFork(
  services: ChangeServices,
  place: { readonly root: string; readonly origin: string; readonly litter: readonly string[]; readonly tree: Tree },
): Promise<Workspace> {
  const { root, tree } = place;
  reusable.delete(root);
  // A temporary run's folder goes as a whole.
  for (const folder of spares.keys()) if (!fs.existsSync(folder)) spares.delete(folder);
  const spare = isStamped(tree) ? spares.get(dirname(root))?.pop() : undefined;
  const workspace = await forkWorkspace({ ...place, objects: services.objects, spare });
  if (workspace.filling && (await showsEveryChange(services, root))) reusable.set(root, workspace.filling);
  return workspace;
}

async function showsEveryChange(services: ChangeServices, root: string): Promise<boolean> {
  const admission = await services.sandbox();
  const endsAll = admission.kind === 'admitted' && ENDING_SANDBOXES.has(admission.sandbox.name);
  return endsAll && STAMPING_TYPES.has(fs.statfsSync(root).type);
}

/** Whether the next fork could be made out of this one, and nothing would be lost that takes time to make again. */
export function canLend(fork: Workspace): boolean {
  return reusable.has(fork.root) && fork.listUntracked().every((path) => CHEAP_CACHES.has(basename(path)));
}

/** Nothing is at `root` afterwards. */
export function dropFork(root: string): void {
  const [filling, folder] = [reusable.get(root), dirname(root)];
  reusable.delete(root);
  if (filling && lookAt(root)?.isDirectory()) {
    const spare = { root: join(folder, `spare-${randomUUID()}`), filling };
    fs.renameSync(root, spare.root);
    spares.set(folder, [...(spares.get(folder) ?? []), spare]);
  } else removeNow(root);
}

export function removeSpares(folder: string): void {
  for (const { root } of spares.get(folder) ?? []) removeMany(root);
  spares.delete(folder);
  for (const root of reusable.keys()) if (dirname(root) === folder) reusable.delete(root);
}
