import { existsSync, lstatSync } from 'node:fs';
import { basename, dirname, join, relative, resolve } from 'node:path';
import { findGitCredentials } from './git-credentials.ts';
import { followGitPointer } from './git-pointer.ts';
import { isFolder, isWithin, resolveLinks } from './host-paths.ts';
import { type Access, hideBelow, listAncestors, type Mount, pinAncestors, sortMounts } from './mounts.ts';
import type { NotStarted, Profile, SharedPath } from './sandbox.ts';
import { findBaseInterpreter, type Toolchains } from './toolchains.ts';

/** Parents come before their children, and a child overrides its parent. */
export interface Layout {
  readonly kind: 'layout';
  readonly mounts: readonly Mount[];
}

/** Each bind rereads the mount table, so the cost is quadratic: a thousand take seconds, and 3,000 cannot be passed. */
const MAX_MOUNTS = 1000;

class Unenforceable extends Error {}

/** Turns a profile into the places that a command sees, whichever backend then enforces them. */
export function planLayout(profile: Profile, toolchains: Toolchains): Layout | NotStarted {
  try {
    const shared = profile.shared.flatMap((entry) => mountShared(profile, entry));
    const root: Mount = { access: 'write', source: profile.workspace, target: profile.mountAt };
    const lent = mountLent(profile, toolchains, shared);
    const inside = restrict(profile, root, shared);
    const mounts = [...lent, ...inside];
    const personal = listPersonal(toolchains).filter((path) => !profile.extraReadOnly.includes(path));
    const tokens = listGitFolders(profile, shared).flatMap((folder) => findGitCredentials(folder));
    const hidden = [...hideBelow(mounts, [...profile.private, ...new Set(tokens)]), ...hideBelow(lent, personal)];
    const all = pinAncestors(sortMounts([...mounts, ...hidden]));
    if (all.length <= MAX_MOUNTS) return { kind: 'layout', mounts: all };
    throw new Unenforceable(
      `the protected paths need ${all.length} mounts and the limit is ${MAX_MOUNTS}: protect whole folders instead`,
    );
  } catch (error) {
    if (error instanceof Unenforceable) return { kind: 'not_started', detail: error.message };
    throw error;
  }
}

function placeInside(folder: string, path: string): string {
  const place = resolve(folder, path);
  if (!isWithin(place, folder)) throw new Unenforceable(`${path} is not inside the workspace`);
  return place;
}

/** A source that is a link out of its own checkout is left unmounted. */
function mountShared(profile: Profile, { path, source, writable }: SharedPath): Mount[] {
  const origin = source.endsWith(`/${path}`) ? source.slice(0, -path.length - 1) : dirname(source);
  const real = resolveLinks(source);
  if (real === undefined || !isWithin(real, resolveLinks(origin) ?? origin)) return [];
  const placeholder = placeInside(profile.workspace, path);
  const found = resolveLinks(placeholder);
  if (found === undefined || (found !== placeholder && found !== real)) {
    throw new Unenforceable(`${path} is shared, but in the workspace it is missing or has become a link`);
  }
  const isFixed = basename(path) === '.git' || (!writable && !isFolder(real));
  const access = isFixed ? 'read' : writable ? 'write' : 'throwaway';
  return [{ access, source: real, target: join(profile.mountAt, relative(profile.workspace, found)) }];
}

function mountLent(profile: Profile, toolchains: Toolchains, shared: readonly Mount[]): Mount[] {
  const secret = profile.private.map((folder) => resolveLinks(folder) ?? folder);
  const extra = profile.extraReadOnly.map((path) => resolve(path));
  const pythons = shared.flatMap(({ source }) => findBaseInterpreter(source, toolchains.home));
  const isOpen = (path: string): boolean => !secret.some((folder) => isWithin(resolveLinks(path) ?? path, folder));
  const repositories = shared.flatMap(({ source }) => findRepository(source, extra));
  const readable = [...[...toolchains.readable, ...pythons, ...extra].filter(isOpen), ...repositories];
  const lend = (paths: readonly string[], access: Access): Mount[] =>
    paths.flatMap((target) => {
      const source = resolveLinks(target);
      if (source === undefined || paths.some((other) => other !== target && isWithin(target, other))) return [];
      const isOwn = [profile.workspace, profile.mountAt].some((own) => isWithin(source, own) || isWithin(target, own));
      return isOwn ? [] : [{ access, source, target }];
    });
  return [...lend([...new Set(readable)], 'read'), ...lend(toolchains.caches.filter(isOpen), 'throwaway')];
}

function listGitFolders(profile: Profile, shared: readonly Mount[]): string[] {
  const extra = profile.extraReadOnly.map((path) => resolve(path));
  return shared
    .filter(({ source }) => basename(source) === '.git')
    .flatMap(({ source }) => [source, ...findRepository(source, extra)]);
}

function findRepository(source: string, extra: readonly string[]): string[] {
  if (basename(source) !== '.git' || isFolder(source)) return [];
  const folders = followGitPointer(source, extra);
  if (folders !== undefined) return folders;
  throw new Unenforceable(
    `${source} does not lead to a git folder that points back at it. ` +
      'Run `git worktree repair` there, or list that folder among the extra read-only paths',
  );
}

/** The workspace with its shared, read-only and hidden paths. */
function restrict(profile: Profile, root: Mount, shared: readonly Mount[]): Mount[] {
  const bases = sortMounts([root, ...shared]);
  const locate = (paths: readonly string[]): Map<string, string> =>
    new Map(paths.flatMap((path) => locateProtected(profile, bases, path)));
  const readOnly = locate(profile.readOnly);
  const hidden = locate(profile.hidden);
  const isBelow = (places: Map<string, string>, target: string): boolean =>
    listAncestors(target).some((ancestor) => places.has(ancestor));

  const mounts = new Map<string, Mount>();
  for (const mount of bases) {
    const isFrozen = mount.access === 'write' && isBelow(readOnly, mount.target);
    mounts.set(mount.target, isFrozen ? { ...mount, access: 'read' } : mount);
  }
  for (const [target, source] of readOnly) {
    if (!isBelow(readOnly, target)) mounts.set(target, { access: 'read', source, target });
  }
  for (const [target, source] of hidden) mounts.set(target, { access: 'hide', source, target });
  return [...mounts.values()].filter(({ target }) => !isBelow(hidden, target));
}

/** A mount follows links, so a link protects what it leads to inside the workspace, and nothing outside. */
function locateProtected(profile: Profile, bases: readonly Mount[], path: string): [target: string, source: string][] {
  const onHost = (target: string): string => {
    const base = bases.findLast((mount) => isWithin(target, mount.target));
    return base ? join(base.source, relative(base.target, target)) : target;
  };
  const named = onHost(placeInside(profile.mountAt, path));
  const real = resolveLinks(named);
  if (real === undefined) {
    if (existsSync(dirname(named)) && lstatSync(named, { throwIfNoEntry: false })?.isSymbolicLink()) return [];
    throw new Unenforceable(`${path} should be protected, but it does not exist`);
  }
  // The innermost source decides: a fork can lie inside the `.git` that it shares.
  const base = bases.toSorted((a, b) => b.source.length - a.source.length).find(({ source }) => isWithin(real, source));
  // In a fork an absolute link names the original, which is where the fork appears.
  const target = base ? join(base.target, relative(base.source, real)) : real;
  const source = onHost(target);
  return isWithin(target, profile.mountAt) && resolveLinks(source) === source ? [[target, source]] : [];
}

/** Some system accounts have a folder of programs as their home. */
function listPersonal({ home, credentials }: Toolchains): readonly string[] {
  return /\/s?bin$/.test(home) ? credentials : [home, ...credentials];
}
