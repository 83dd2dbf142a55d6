import { existsSync, lstatSync, writeFileSync } from 'node:fs';
import { basename, dirname, join, relative, resolve } from 'node:path';
import { followGitPointer, type GitFolders } from './git-pointer.ts';
import { placeParts, pointTo, type StandIn, viewGitFolder } from './git-stand-in.ts';
import { isFolder, isWithin, resolveLinks } from './host-paths.ts';
import { type Access, hideBelow, listAncestors, type Mount, pinAncestors, sortMounts } from './mounts.ts';
import type { NotStarted, Profile, SharedPath } from './sandbox.ts';
import { findBaseInterpreter, type Toolchains } from './toolchains.ts';

/** Parents come before their children, and a child overrides its parent. */
export interface Layout {
  readonly kind: 'layout';
  readonly mounts: readonly Mount[];
  /** The git folders among them. */
  readonly standIns: readonly StandIn[];
}

/** Each bind rereads the mount table, so the cost is quadratic: a thousand take seconds, and 3,000 cannot be passed. */
const MAX_MOUNTS = 1000;

class Unenforceable extends Error {}

/** Turns a profile into the places that a command sees, whichever backend then enforces them. */
export function planLayout(profile: Profile, toolchains: Toolchains, scratch: () => string): Layout | NotStarted {
  try {
    const shared = profile.shared.filter((entry) => !isGit(entry)).flatMap((entry) => mountShared(profile, entry));
    const standIns = listStandIns(profile, scratch);
    const git = standIns.flatMap((standIn) => mountStandIn(profile, standIn));
    const root: Mount = { access: 'write', source: profile.workspace, target: profile.mountAt };
    const lent = mountLent(profile, toolchains, shared);
    const inside = restrict(profile, root, [...shared, ...git]);
    const own = [profile.scratch, profile.buildCache, profile.home].flatMap((folder): Mount[] =>
      folder ? [{ access: 'write', ...folder }] : [],
    );
    const mounts = [...lent, ...inside, ...own];
    const personal = listPersonal(toolchains).filter((path) => !profile.extraReadOnly.includes(path));
    const secret = new Set([...profile.private, ...standIns.flatMap(({ replaces }) => replaces)]);
    const hidden = [...hideBelow(mounts, [...secret]), ...hideBelow(lent, personal)];
    const all = pinAncestors(sortMounts([...mounts, ...hidden]));
    if (all.length <= MAX_MOUNTS) return { kind: 'layout', mounts: all, standIns };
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
  const unwritten = isFolder(real) ? 'throwaway' : 'read';
  return [
    {
      access: writable ? 'write' : unwritten,
      source: real,
      target: join(profile.mountAt, relative(profile.workspace, found)),
    },
  ];
}

function mountLent(profile: Profile, toolchains: Toolchains, shared: readonly Mount[]): Mount[] {
  const secret = profile.private.map((folder) => resolveLinks(folder) ?? folder);
  const extra = profile.extraReadOnly.map((path) => resolve(path));
  const pythons = shared.flatMap(({ source }) => findBaseInterpreter(source, toolchains.home));
  const isOpen = (path: string): boolean => !secret.some((folder) => isWithin(resolveLinks(path) ?? path, folder));
  const readable = [...toolchains.readable, ...pythons, ...extra].filter(isOpen);
  const lend = (paths: readonly string[], access: Access): Mount[] =>
    paths.flatMap((target) => {
      const source = resolveLinks(target);
      if (source === undefined || paths.some((other) => other !== target && isWithin(target, other))) return [];
      const isOwn = [profile.workspace, profile.mountAt].some((own) => isWithin(source, own) || isWithin(target, own));
      return isOwn ? [] : [{ access, source, target }];
    });
  return [...lend([...new Set(readable)], 'read'), ...lend(toolchains.caches.filter(isOpen), 'throwaway')];
}

function isGit({ path }: SharedPath): boolean {
  return basename(path) === '.git';
}

function listStandIns(profile: Profile, scratch: () => string): StandIn[] {
  const isShown = ({ path }: { readonly path: string }): boolean =>
    !profile.hidden.some((hidden) => isWithin(path, hidden));
  const views = profile.shared
    .filter((entry) => isGit(entry) && isShown(entry))
    .flatMap((entry) =>
      mountShared(profile, entry).map(({ source }) =>
        viewGitFolder(entry.path, findGitFolders(profile, source), scratch()),
      ),
    );
  const own = (profile.gitFolders ?? []).filter(isShown);
  return [...views, ...own.map((folder): StandIn => ({ ...folder, access: 'write', replaces: [] }))];
}

function findGitFolders(profile: Profile, source: string): GitFolders {
  const folders = isFolder(source)
    ? { gitDir: source, common: source }
    : followGitPointer(source, profile.extraReadOnly);
  if (folders !== undefined) return folders;
  throw new Unenforceable(
    `${source} does not lead to a git folder that points back at it. ` +
      'Run `git worktree repair` there, or list that folder among the extra read-only paths',
  );
}

/** A folder cannot be mounted on a `.git` file, so there the stand-in stays where it is, and a file points to it. */
function mountStandIn(profile: Profile, standIn: StandIn): Mount[] {
  const { path, source, parts, access } = standIn;
  const placeholder = placeInside(profile.workspace, path);
  if (resolveLinks(placeholder) !== placeholder) {
    throw new Unenforceable(`${path} is shared, but in the workspace it is missing or has become a link`);
  }
  placeParts(standIn, 'mount points');
  const mountOn = (target: string): Mount[] => [
    { access, source, target },
    ...parts.map((part): Mount => ({ access: 'read', source: part.source, target: join(target, part.name) })),
  ];
  const target = join(profile.mountAt, path);
  if (isFolder(placeholder)) return mountOn(target);
  const pointer = `${source}.pointer`;
  writeFileSync(pointer, pointTo(standIn));
  return [{ access: 'read', source: pointer, target }, ...mountOn(source)];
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
