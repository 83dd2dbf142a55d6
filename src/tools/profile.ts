/** What a command may see and change. These mounts are the first line; the diff is the second. */

import { dirname } from 'node:path';
import type { Rules } from '../policy/changes.ts';
import type { Grant } from '../policy/grant.ts';
import { decideWrite, laneSealsFolder } from '../policy/ownership.ts';
import type { Profile } from '../sandbox/sandbox.ts';
import { selectPaths } from '../workspace/path-index.ts';
import type { Workspace } from '../workspace/workspace.ts';
import { sharedPathsOf } from './dependencies.ts';
import type { Operation } from './operate.ts';
import { within } from './recover.ts';
import { hiddenPaths, revealingRepositories } from './unreadable.ts';

/** Mounts cost quadratic time. Past this many, a command's paths are left to the diff. */
const MAX_COMMAND_MOUNTS = 48;
/** Past this many, a check gets whole folders read-only instead. */
const MAX_CHECK_MOUNTS = 300;

export async function profileFor(operation: Operation, rules: Rules, workspace: Workspace): Promise<Profile> {
  const { toolbox, grant } = operation;
  const { root, origin } = workspace;
  const hidden = hiddenPaths(toolbox, workspace);
  const installs = (path: string): boolean => grant.network && !isSealed(grant, rules, path);
  return {
    workspace: root,
    mountAt: origin,
    readOnly: grant.role === 'verifier' && !operation.isCheck ? [] : readOnlyPaths(operation, rules, workspace),
    hidden: [...hidden, ...(await revealingRepositories(toolbox, workspace, hidden))],
    shared: await sharedPathsOf(toolbox, workspace, installs),
    extraReadOnly: toolbox.project.tools.readOnlyPaths,
    private: toolbox.privateFolders,
    network: grant.network,
  };
}

function isSealed({ agent, protect }: Grant, { ledger }: Rules, folder: string): boolean {
  return laneSealsFolder(ledger.lanes, agent, folder) || protect.some((glob) => glob.coversFolder(folder));
}

/** Only what is wholly denied is mounted, so a lane never blocks an unrelated file. */
function readOnlyPaths({ grant, isCheck }: Operation, rules: Rules, workspace: Workspace): string[] {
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
  return [...new Set([...(isCheck ? widen(guarded) : few(guarded)), ...few(owned)])];
}

type Tests = Record<'folder' | 'file', (path: string) => boolean>;

function outermost(workspace: Workspace, name: string, denied: Tests): string[] {
  const paths = selectPaths(workspace, name, (path, { kind }) => {
    if (kind !== 'folder' && kind !== 'file') return false;
    return denied[kind](path) && (!path.includes('/') || !denied.folder(dirname(path)));
  });
  return [...paths];
}

/** Replaces the deepest paths with their folders until few enough are left. */
function widen(paths: readonly string[]): string[] {
  let roots = new Set(paths);
  for (
    let depth = paths.reduce((most, path) => Math.max(most, path.split('/').length), 0);
    roots.size > MAX_CHECK_MOUNTS;
  ) {
    depth--;
    roots = new Set([...roots].map((path) => path.split('/').slice(0, depth).join('/')));
  }
  return [...roots].filter((path) => !path.includes('/') || !within(roots, dirname(path)));
}
