import { chmodSync, copyFileSync, lstatSync, mkdirSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { moveAcross } from '../workspace/disk.ts';
import { type Host, withScratch } from './backend.ts';
import { buildEnvironment, GIT_DEFAULTS, listAssignments } from './environment.ts';
import { placeParts, pointTo, type StandIn, writeGitLauncher } from './git-stand-in.ts';
import { furnishHome, placeVariables } from './home.ts';
import { isFolder, isWithin, listFolder, resolveLinks } from './host-paths.ts';
import { planLayout } from './layout.ts';
import {
  borrowMirror,
  keepWrites,
  listTree,
  type Mirror,
  mountOpenings,
  replaceMount,
  returnMirror,
} from './mirror.ts';
import { type Mount, sortMounts } from './mounts.ts';
import { relocate } from './relocate.ts';
import type { Finished, NotStarted, Profile } from './sandbox.ts';
import { withLoans } from './toolchains.ts';

/** A hidden file is unreadable here and not empty, and git complains of attributes that it cannot read. */
const NO_SYSTEM_GIT = { GIT_ATTR_NOSYSTEM: '1' };

/** A layout for a backend that can only allow and deny host paths. */
export interface InPlace {
  /** Parents first. A lent target may be a link to its source; any other is its source. */
  readonly mounts: readonly Mount[];
  /** Mirrors, links and `.git` files that stand where a fork's shared entries would be mounted. */
  readonly links: readonly string[];
  /** Holds the command's home and temporary folders, and is itself out of the command's reach. */
  readonly scratch: string;
  /** Goes in front of the command, and replaces its environment. */
  readonly prefix: readonly string[];
}

/**
 * A fork runs at its own path with the original out of sight, so whatever still leads to the original fails instead of
 * testing old code. Its dependency folders are mirrors, moved in for the length of the command.
 */
export function runInPlace(
  host: Host,
  profile: Profile,
  start: (plan: InPlace) => Promise<Finished | NotStarted>,
): Promise<Finished | NotStarted> {
  const { env, toolchains } = withLoans(host, profile);
  return withScratch(async (scratch) => {
    const { workspace, mountAt } = profile;
    const original = mountAt === workspace ? [] : [mountAt];
    const layout = planLayout(
      { ...profile, mountAt: workspace, private: [...profile.private, ...original] },
      toolchains,
      scratch,
    );
    if (layout.kind === 'not_started') return layout;

    const { standIns } = layout;
    for (const standIn of standIns) placeParts(standIn, 'links');
    // A fork's placeholder can give way to a `.git` file. The user's own entry cannot.
    const covered = standIns.filter(({ replaces }) => replaces.length > 0 && mountAt === workspace);
    const covers = covered.map((standIn) => coverGitEntry(workspace, standIn));
    const homes = [workspace, ...standIns.map(({ source }) => source)];
    const moved = layout.mounts.filter(
      ({ source, target }) => source !== target && homes.some((folder) => isWithin(target, folder)),
    );
    const links = moved.filter(
      (mount) =>
        isWithin(mount.target, workspace) &&
        ![...moved, ...covers].some((other) => other !== mount && isWithin(mount.target, other.target)),
    );
    const mirrored = links.filter(
      ({ access, source }) => access !== 'hide' && isFolder(source) && !standIns.some((each) => each.source === source),
    );
    const place = (mount: Mount): Mount => {
      if (mirrored.some(({ target }) => isWithin(mount.target, target))) return { ...mount, source: mount.target };
      return moved.includes(mount) ? { ...mount, target: mount.source } : mount;
    };
    const home = profile.home?.source ?? join(scratch(), 'home');
    const [temporary, programs] = [join(scratch(), 'tmp'), join(scratch(), 'bin')];
    for (const folder of [home, temporary]) mkdirSync(folder, { recursive: true });
    copyFileSync(GIT_DEFAULTS.source, join(home, GIT_DEFAULTS.name));
    furnishHome(toolchains, home);
    const launchers = covered.length > 0 ? [programs] : [];
    for (const folder of launchers) writeGitLauncher(folder, workspace, covered);
    let mounts = [
      ...layout.mounts.map(place),
      ...covers,
      ...launchers.map((folder): Mount => ({ access: 'read', source: folder, target: folder })),
      ...[home, temporary].map((folder): Mount => ({ access: 'write', source: folder, target: folder })),
    ];
    const places = { workspace, home, temporary, searchPath: [...launchers, ...toolchains.searchPath] };
    const variables = { ...placeVariables(toolchains, home), ...buildEnvironment(env, profile, places) };
    const prefix = ['/usr/bin/env', '-i', ...listAssignments({ ...variables, ...NO_SYSTEM_GIT })];

    const linked: Mount[] = [];
    const moveOuts: (() => Promise<void>)[] = [];
    try {
      for (const link of links.filter(({ access }) => access !== 'hide')) {
        if (!removePlaceholder(link.target)) {
          return { kind: 'not_started', detail: `${link.target} should be an empty placeholder, but has content` };
        }
        linked.push(link);
        const standIn = standIns.find(({ source }) => source === link.source);
        if (standIn) writeFileSync(link.target, pointTo(standIn));
        else if (mirrored.includes(link)) {
          const { mirror, moveOut } = await moveIn(profile, link, scratch);
          moveOuts.push(moveOut);
          const { access, target } = link;
          if (access === 'throwaway') mounts = replaceMount(mounts, target, mountOpenings(mirror, target, target));
        } else symlinkSync(link.source, link.target);
      }
      return await start({
        mounts: sortMounts(mounts),
        links: linked.map(({ target }) => target),
        scratch: scratch(),
        prefix,
      });
    } finally {
      for (const moveOut of moveOuts) await moveOut();
      for (const { source, target } of linked) {
        rmSync(target, { recursive: true, force: true });
        if (isFolder(source)) mkdirSync(target);
        else writeFileSync(target, '');
      }
    }
  });
}

async function moveIn(
  { workspace, mountAt: origin, forks }: Profile,
  { access, source, target }: Mount,
  scratch: () => string,
): Promise<{ mirror: Mirror; moveOut(): Promise<void> }> {
  const mirror = await borrowMirror(forks ?? scratch(), source, access === 'write');
  relocate(mirror, { origin, forks, workspace });
  moveAcross(mirror.folder, target);
  const before = mirror.keepsWrites ? await listTree(target) : undefined;
  const moveOut = async (): Promise<void> => {
    if (resolveLinks(target) !== target) return;
    chmodSync(target, 0o755);
    moveAcross(target, mirror.folder);
    returnMirror(before ? await keepWrites(mirror, before) : mirror);
  };
  return { mirror, moveOut };
}

/** Where the user's own `.git` lies in the workspace. A file names a path and no more, so it may be read. */
function coverGitEntry(workspace: string, { path }: StandIn): Mount {
  const entry = join(workspace, path);
  return { access: isFolder(entry) ? 'hide' : 'read', source: entry, target: entry };
}

/** A link is what a killed harness left here. */
function removePlaceholder(path: string): boolean {
  const stats = lstatSync(path);
  if (stats.isDirectory() ? listFolder(path).length > 0 : stats.isFile() && stats.size > 0) return false;
  rmSync(path, { recursive: true });
  return true;
}
