/** What a command may see and change. These mounts are the first line; the diff is the second. */

import { basename, dirname } from 'node:path';
import type { Loan, Machine } from '../core/loan.ts';
import type { ChangeRules } from '../policy/authority/changes.ts';
import type { Grant } from '../policy/authority/grant.ts';
import { onlyJudges } from '../policy/authority/grant.ts';
import { decideWrite, laneSealsFolder } from '../policy/authority/ownership.ts';
import type { Profile, SharedPath } from '../sandbox/sandbox.ts';
import { lendTools } from '../toolchains/ecosystems.ts';
import { lookAt } from '../workspace/disk.ts';
import { selectPaths } from '../workspace/path-index.ts';
import { parentsOf } from '../workspace/tree.ts';
import type { Workspace } from '../workspace/workspace.ts';
import { cacheOf, openBuildCache } from './build-cache.ts';
import { listOutlying, sharedPathsOf } from './dependencies.ts';
import { forksFolder } from './forks.ts';
import { ownGitFolders } from './git-folders.ts';
import type { Operation } from './operation.ts';
import { redirectCopies } from './own-code.ts';
import { within } from './recover.ts';
import type { ChangeServices } from './services.ts';
import { hiddenPaths, revealingRepositories } from './unreadable.ts';

/** Mounts cost quadratic time. Past this many, a command's paths are left to the diff. */
const MAX_COMMAND_MOUNTS = 48;
/** Counts parent folders, which are mounts too. Past this many, a check gets whole folders read-only instead. */
const MAX_CHECK_MOUNTS = 700;

export async function profileFor(
  operation: Omit<Operation, 'step'>,
  rules: ChangeRules,
  workspace: Workspace,
): Promise<Profile> {
  const { services, grant, isCheck } = operation;
  const installs = (path: string): boolean => grant.network !== false && !isSealed(grant, rules, path);
  const shared = await sharedPathsOf(services, workspace, installs);
  const open = await unfencedProfile(services, workspace, { grant, shared, user: isCheck ? 'check' : 'agent' });
  const guarded = onlyJudges(grant) && !isCheck ? [] : readOnlyPaths(operation, rules, workspace);
  // The work's code runs in the commands that judge it, so their cache serves that one tree.
  const { hash } = workspace.tree;
  const owner =
    isCheck || onlyJudges(grant)
      ? [isCheck ? 'check' : 'judge', grant.agent, hash]
      : ['worker', services.contender ?? grant.agent];
  const buildCache = await openBuildCache(services, await cacheOf(services, owner), hash);
  return { ...open, buildCache, readOnly: [...guarded, ...open.readOnly] };
}

/** All of the workspace can be written, except what is hidden or shared. */
export async function unfencedProfile(
  services: ChangeServices,
  workspace: Workspace,
  { grant, shared, user }: { grant: Grant; shared: readonly SharedPath[]; user: 'agent' | 'check' },
): Promise<Profile> {
  const hidden = hiddenPaths(services, workspace);
  const gitFolders = await ownGitFolders(services, workspace, hidden, user);
  const forks = await forksFolder(services);
  const lent = user === 'check' ? (services.checkout?.environmentFiles ?? []) : [];
  // No diff looks into a `.git`, so one with no repository behind it must stay empty.
  const vacant = workspace.sharedPaths.filter(
    (path) => basename(path) === '.git' && ![...shared, ...gitFolders].some((entry) => entry.path === path),
  );
  const { copies, PYTHONPATH } = await redirectCopies(services, workspace, shared);
  return {
    workspace: workspace.root,
    mountAt: workspace.origin,
    readOnly: vacant,
    hidden: [
      ...[...hidden].filter((path) => !lent.includes(path)),
      ...(await revealingRepositories(services, workspace, hidden)),
    ],
    shared,
    gitFolders,
    extraReadOnly: services.project.tools.readOnlyPaths,
    lend: (machine: Machine): Loan[] => [
      ...lendTools(machine),
      { readable: listOutlying(services, workspace), variables: { PYTHONPATH } },
    ],
    forks,
    private: [...services.privateFolders, ...copies, forks],
    network: grant.network === true,
    hosts: typeof grant.network === 'boolean' ? undefined : grant.network,
  };
}

function isSealed({ agent, protect }: Grant, { ledger }: ChangeRules, folder: string): boolean {
  return laneSealsFolder(ledger.lanes, agent, folder) || protect.some((glob) => glob.coversFolder(folder));
}

/** Only what is wholly denied is mounted, so a lane never blocks an unrelated file. */
function readOnlyPaths(
  { grant, isCheck }: Omit<Operation, 'step'>,
  rules: ChangeRules,
  workspace: Workspace,
): string[] {
  const { agent, protect: globs } = grant;
  const { lanes } = rules.ledger;
  const withoutClaims = { lanes, claims: new Map<string, string>() };
  const guarded =
    globs.length === 0
      ? []
      : outermost(workspace, JSON.stringify(['protect', globs.map(({ pattern }) => pattern)]), {
          folder: (path) => globs.some((glob) => glob.coversFolder(path)),
          file: (path) => globs.some((glob) => glob.matches(path)),
        });
  const owned =
    lanes.operator.length === 0 && lanes.agent.size === 0
      ? []
      : outermost(workspace, JSON.stringify(['lanes', agent, lanes.operator, [...lanes.agent]]), {
          folder: (path) => laneSealsFolder(lanes, agent, path),
          file: (path) => !decideWrite(withoutClaims, agent, path).allowed,
        });
  const few = (paths: string[]): string[] => {
    const folders = paths.filter((path) => workspace.tree.get(path)?.kind === 'folder');
    return [paths, folders].find((some) => some.length <= MAX_COMMAND_MOUNTS) ?? [];
  };
  // A check could change a protected file, use it and put it back, and no diff would show that.
  const mounted = isCheck ? widen([...guarded, ...listAliases(workspace, guarded)]) : few(guarded);
  return [...new Set([...mounted, ...few(owned)])];
}

type Tests = Record<'folder' | 'file', (path: string) => boolean>;

function outermost(workspace: Workspace, name: string, denied: Tests): string[] {
  const paths = selectPaths(workspace, name, (path, { kind }) => {
    if (kind !== 'folder' && kind !== 'file') return false;
    return denied[kind](path) && (!path.includes('/') || !denied.folder(dirname(path)));
  });
  return [...paths];
}

/** Other names of the same files: a read-only mount guards one name, and a write through a hard link passes it. */
function listAliases({ root, tree }: Workspace, guarded: readonly string[]): string[] {
  if (guarded.length === 0) return [];
  const roots = new Set(guarded);
  const linked = [...tree.entries()].flatMap(([path, { kind }]) => {
    const stats = kind === 'file' ? lookAt(`${root}/${path}`) : undefined;
    return stats && stats.nlink > 1 ? [{ path, inode: stats.ino, isGuarded: within(roots, path) }] : [];
  });
  const inodes = new Set(linked.filter(({ isGuarded }) => isGuarded).map(({ inode }) => inode));
  return linked.filter(({ inode, isGuarded }) => !isGuarded && inodes.has(inode)).map(({ path }) => path);
}

/** Puts folders in place of their paths until the mounts fit. The fullest go first, so that the fewest are closed. */
function widen(paths: readonly string[]): string[] {
  const held = new Map(paths.flatMap(parentsOf).map((folder) => [folder, 0]));
  for (const folder of paths.map(dirname)) if (held.has(folder)) held.set(folder, (held.get(folder) ?? 0) + 1);
  const fullest = [...held].sort(([a, inA], [b, inB]) => inB - inA || b.length - a.length).map(([folder]) => folder);
  const close = (count: number): string[] => {
    const roots = new Set([...paths, ...fullest.slice(0, count)]);
    return [...roots].filter((path) => !parentsOf(path).some((parent) => roots.has(parent)));
  };
  const fits = (roots: readonly string[]): boolean =>
    new Set([...roots, ...roots.flatMap(parentsOf)]).size <= MAX_CHECK_MOUNTS;
  let [least, most] = [0, fullest.length];
  while (least < most) {
    const middle = Math.floor((least + most) / 2);
    if (fits(close(middle))) most = middle;
    else least = middle + 1;
  }
  const roots = close(least);
  return fits(roots) ? roots : [''];
}
