/** What `do` and `verify` take from a checkout, what agents may not read of it, and how the operator is told. */

import fs from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { somePaths, within } from '../change/recover.ts';
import { loadUnreadable, parseUnreadable, type Unreadable } from '../config/ignore-file.ts';
import { packagePath } from '../core/package-path.ts';
import type { Tree } from '../core/tree.ts';
import { CREDENTIAL_FILES } from '../policy/secrets/carry.ts';
import { isEnvironmentFile, listSecretValues, readEnvironmentFile } from '../policy/secrets/variables.ts';
import { listFolders } from '../policy/tests/by-path.ts';
import { namePaths } from '../reports/wording.ts';
import { toRecords, tryGit } from '../workspace/git/git.ts';
import type { Imported } from '../workspace/git/import.ts';
import { importCheckout, type LeftBehind } from '../workspace/git/import.ts';
import type { Repository } from '../workspace/git/repository.ts';
import type { Objects } from '../workspace/workspace.ts';

/** Where a project keeps unfiltered turns and real values. No `!` line lets these through. */
const PRIVATE_STORES = '.harnessie/\n.boundary/';

interface Trust {
  /**
   * What git tracks. A key or an environment file among them is a fixture, which the tests may need.
   * Without git nothing tells work from what merely lies there, so every credential file is hidden.
   */
  readonly tracked?: readonly string[];
  /** The text of a .harnessieignore. Its `!` lines let a file through the default list, so no work under test may have written it. */
  readonly rules: string;
}

export function findUnreadable(root: string, { tracked, rules }: Trust): Unreadable {
  const own = loadUnreadable(isProjectWorkspace(root) ? [dirname(root), root] : [root]);
  const list = fs.readFileSync(packagePath('templates/harnessieignore'), 'utf8');
  const defaults = parseUnreadable([...(tracked ? [] : CREDENTIAL_FILES), list, rules].join('\n'));
  const always = parseUnreadable(`${rules}\n${PRIVATE_STORES}`);
  let known: Set<string> | undefined;
  const isTracked = (path: string): boolean => {
    known ??= new Set([...(tracked ?? []), ...listFolders(tracked ?? [])]);
    return known.has(path);
  };
  return {
    patterns: [...defaults.patterns, ...always.patterns, ...own.patterns],
    matches: (path, isFolder) =>
      own.matches(path, isFolder) ||
      always.matches(path, isFolder) ||
      (defaults.matches(path, isFolder) && !isTracked(path)),
  };
}

function isProjectWorkspace(folder: string): boolean {
  return basename(folder) === 'workspace' && fs.existsSync(join(dirname(folder), 'config/models.yaml'));
}

/** The paths below `root` that a commit holds, or without one, that are staged. Empty where git has no answer. */
export async function listTracked(root: string, commit?: string): Promise<string[]> {
  const args = commit === undefined ? ['ls-files', '-z'] : ['ls-tree', '-r', '-z', '--name-only', commit];
  return toRecords((await tryGit(root, args)).stdout);
}

export async function readCommittedRules(root: string, commit: string): Promise<string> {
  return new TextDecoder().decode((await tryGit(root, ['cat-file', 'blob', `${commit}:./.harnessieignore`])).stdout);
}

/** Takes the checkout below `root` as it stands, by the rule of policy/secrets/carry.ts. */
export async function takeCheckout(
  root: string,
  objects: Objects,
  options: {
    readonly repository?: Repository;
    readonly commit?: string;
    readonly trusted: string;
    readonly uncommitted: 'include' | 'ignore';
    readonly includeIgnored: readonly string[];
  },
): ReturnType<typeof importCheckout> {
  const trust = { tracked: await listTracked(root), rules: await readCommittedRules(root, options.trusted) };
  return importCheckout(root, objects, { ...options, isUnreadable: findUnreadable(root, trust).matches });
}

/** The environment files that `--include-ignored` brought into a tree: for checks, and for no agent. */
export async function lendEnvironmentFiles(
  objects: Objects,
  tree: Tree,
  {
    included = [],
    tracked,
    unreadable,
  }: Pick<Imported, 'included'> & { tracked: readonly string[]; unreadable: Unreadable },
): Promise<{ environmentFiles: string[]; secrets: string[]; unreadable: Unreadable }> {
  const committed = new Set(tracked);
  const files = new Set<string>();
  const secrets: string[] = [];
  for (const [path, entry] of tree.entries()) {
    if (entry.kind !== 'file' || !isEnvironmentFile(path) || committed.has(path)) continue;
    if (!within(new Set(included), path)) continue;
    files.add(path);
    secrets.push(
      ...listSecretValues(readEnvironmentFile(new TextDecoder().decode(await objects.readBlob(entry.hash)))),
    );
  }
  return {
    environmentFiles: [...files],
    secrets,
    unreadable: {
      patterns: [...unreadable.patterns, ...[...files].map((path) => `/${path.replace(/[\\*?[\]]/g, '\\$&')}`)],
      matches: (path, isFolder) => files.has(path) || unreadable.matches(path, isFolder),
    },
  };
}

export function describeLeftBehind({ untracked, privateEdits, unconverted, keptEncrypted }: LeftBehind): string[] {
  const lines: string[] = [];
  if (untracked.length > 0) {
    lines.push(`Untracked files are left out: ${namePaths(somePaths(untracked))}. To bring one in: git add FILE`);
  }
  if (privateEdits.length > 0) {
    const paths = namePaths(somePaths(privateEdits));
    lines.push(
      `Your local edits to ${paths} are left out, because they may hold a password. Commit any that the work needs.`,
    );
  }
  if (keptEncrypted.length > 0) {
    lines.push(
      `Agents and checks get ${namePaths(somePaths(keptEncrypted))} encrypted, as a clone would. To give them one decrypted: --include-ignored FILE`,
    );
  }
  if (unconverted.length > 0) {
    lines.push(
      `The git filter of ${namePaths(somePaths(unconverted))} is not run, so any uncommitted edit there stays out of the result, though the checks may see it.`,
    );
  }
  return lines;
}
