import { isUtf8 } from 'node:buffer';
import { lstatSync, readdirSync, readlinkSync, type Stats } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import type { Workspace } from './workspace.ts';

type Jail = Pick<Workspace, 'root' | 'origin' | 'sharedPaths'>;

export interface Inside {
  readonly kind: 'inside';
  /** Relative to the workspace, with no link in it. The root is the empty path. */
  readonly path: string;
  /** Where the content is on this machine. It is never shown to a model. */
  readonly host: string;
}

const ESCAPE = { kind: 'escape' } as const;
const MAX_PATH_LENGTH = 4096;
const MAX_NAME_BYTES = 255;
const MAX_LINKS = 40;

/**
 * The one name under which rules judge a path. Links are followed a segment at a time, so the answer also holds for
 * a dangling link and for a file that is about to be made. A path that leaves and comes back is an escape.
 */
export function resolveInside(workspace: Jail, path: string): Inside | typeof ESCAPE {
  if (path.length > MAX_PATH_LENGTH || path.includes('\0') || !path.isWellFormed()) return ESCAPE;
  try {
    return walk(workspace, path) ?? ESCAPE;
  } catch (error) {
    // A folder that cannot be looked into may hold a link to anywhere.
    if (error instanceof Error && 'syscall' in error) return ESCAPE;
    throw error;
  }
}

function walk(workspace: Jail, path: string): Inside | undefined {
  const pending = segmentsOf(workspace, path);
  if (!pending) return undefined;
  const root: Inside = { kind: 'inside', path: '', host: workspace.root };
  const trail: Inside[] = [];
  let links = 0;
  for (let name = pending.shift(); name !== undefined; name = pending.shift()) {
    if (name === '..') {
      if (!trail.pop()) return undefined;
      continue;
    }
    if (Buffer.byteLength(name) > MAX_NAME_BYTES) return undefined;
    const parent = trail.at(-1) ?? root;
    const child = childOf(workspace, parent, name);
    const stats = lookAt(child.host);
    if (!stats?.isSymbolicLink()) {
      trail.push(stats ? childOf(workspace, parent, storedName(child.host, stats)) : child);
      continue;
    }
    const bytes = readlinkSync(child.host, 'buffer');
    const target = bytes.toString();
    const segments = segmentsOf(workspace, target);
    if (++links > MAX_LINKS || !isUtf8(bytes) || !segments) return undefined;
    if (target.startsWith('/')) trail.length = 0;
    pending.unshift(...segments);
  }
  return trail.at(-1) ?? root;
}

/** Commands see a fork at its origin's path, so an absolute path under either one means the same file. */
function segmentsOf({ root, origin }: Jail, path: string): string[] | undefined {
  const segments = splitPath(path);
  if (!path.startsWith('/')) return segments;
  const base = [splitPath(root), splitPath(origin)]
    .sort((a, b) => b.length - a.length)
    .find((names) => names.every((name, index) => segments[index] === name));
  return base && segments.slice(base.length);
}

function splitPath(path: string): string[] {
  return path.split('/').filter((name) => name !== '' && name !== '.');
}

function childOf({ origin, sharedPaths }: Jail, parent: Inside, name: string): Inside {
  const path = parent.path === '' ? name : `${parent.path}/${name}`;
  return { kind: 'inside', path, host: sharedPaths.includes(path) ? join(origin, path) : join(parent.host, name) };
}

function lookAt(host: string): Stats | undefined {
  try {
    return lstatSync(host, { throwIfNoEntry: false });
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ENOTDIR') return undefined;
    throw error;
  }
}

/** The spelling that the disk keeps. The folder is listed only when another spelling may reach the same entry. */
function storedName(host: string, { ino }: Stats): string {
  const [folder, name] = [dirname(host), basename(host)];
  const isSameEntry = (other: string): boolean => lookAt(join(folder, other))?.ino === ino;
  const respelt = name === name.toLowerCase() ? name.toUpperCase() : name.toLowerCase();
  if (/^[ -~]*$/.test(name) && (respelt === name || !isSameEntry(respelt))) return name;
  const names = readdirSync(folder);
  if (names.includes(name)) return name;
  const fold = (text: string): string => text.normalize('NFKC').toUpperCase();
  return names.find((other) => fold(other) === fold(name)) ?? names.find(isSameEntry) ?? name;
}
