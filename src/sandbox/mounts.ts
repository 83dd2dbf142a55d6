import { dirname, join, relative } from 'node:path';
import { isWithin, resolveLinks } from './host-paths.ts';

/** `throwaway` may take writes that are then discarded; that takes an overlay or a mirror, and with neither it is `read`. */
export type Access = 'write' | 'throwaway' | 'read' | 'hide';

export interface Mount {
  readonly access: Access;
  /** On the host. */
  readonly source: string;
  /** As the command sees it. */
  readonly target: string;
}

/** Hides each folder wherever a mount would show it. A mount from within such a folder is meant to be seen. */
export function hideBelow(mounts: readonly Mount[], folders: readonly string[]): Mount[] {
  const sorted = sortMounts(mounts);
  return folders
    .flatMap((folder) => resolveLinks(folder) ?? [])
    .flatMap((source) =>
      mounts.flatMap((mount): Mount[] => {
        if (mount.access === 'hide' || source === mount.source || !isWithin(source, mount.source)) return [];
        const target = join(mount.target, relative(mount.source, source));
        const shownBy = sorted.findLast((other) => isWithin(target, other.target));
        return shownBy === mount ? [{ access: 'hide', source, target }] : [];
      }),
    );
}

/** A mount point cannot be renamed, but its parent can, unless that is a mount point too. */
export function pinAncestors(sorted: readonly Mount[]): Mount[] {
  const mounts = new Map<string, Mount>();
  for (const mount of sorted) {
    const ancestors = listAncestors(mount.target);
    const parent = mounts.get(ancestors.find((ancestor) => mounts.has(ancestor)) ?? '');
    if (parent?.access === 'hide' && mount.access === 'hide') continue;
    if (parent?.access === 'write') {
      for (const target of ancestors.slice(0, ancestors.indexOf(parent.target))) {
        mounts.set(target, { access: 'write', source: join(parent.source, relative(parent.target, target)), target });
      }
    }
    mounts.set(mount.target, mount);
  }
  return sortMounts([...mounts.values()]);
}

/** Nearest first. */
export function listAncestors(path: string): string[] {
  const parent = dirname(path);
  return parent === path ? [] : [parent, ...listAncestors(parent)];
}

export function sortMounts<T extends { readonly target: string }>(mounts: readonly T[]): T[] {
  return mounts.toSorted((a, b) => a.target.length - b.target.length);
}
