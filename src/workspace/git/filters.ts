/** Which of git's filters may run, and what can be stored without them. */
import { isAbsolute, relative } from 'node:path';
import { OperatorError } from '../../core/problem.ts';
import type { Setting } from './git.ts';

const STANDARD_LFS = /^git-lfs (clean -- %f|smudge( --skip)? -- %f|filter-process( --skip)?)$/;
/** As `git-crypt init` and `git-crypt unlock` write it. */
const STANDARD_CRYPT = /^("?)((?:\/[\w.+@-]+)*\/git-crypt|git-crypt)\1 (clean|smudge)( --key-name=[\w-]+)?$/;
const FILTER_PROGRAM = /^filter\.(.*)\.(clean|smudge|process)$/s;
const LFS_PROGRAM = /^lfs\.(extension|customtransfer)\./;
const ENCRYPTING = /crypt|sops|secret|vault|strongbox|gpg|(^|[^a-z])r?age(box|nix)?($|[^a-z])/i;

/** By name. */
export interface Filters {
  readonly all: readonly string[];
  /** Those that can turn a file into its stored form. */
  readonly working: readonly string[];
  /** Those that do not run, because the repository's own configuration chooses their program. */
  readonly refused: readonly string[];
}

/** Only its name tells what a filter is for. */
export function encrypts(filter: string | undefined): boolean {
  return filter !== undefined && ENCRYPTING.test(filter);
}

/** Git passes over a filter that is not set up, and would store a secret or a large file as it is. */
export function explainUnstorable({ working, refused }: Filters, filter: string): string | undefined {
  const needs = `it needs the filter ${JSON.stringify(filter)}`;
  if (refused.includes(filter)) return `${needs}, and no program from the repository's own git configuration is run`;
  if (working.includes(filter) || !(encrypts(filter) || filter === 'lfs')) return undefined;
  return `${needs}, which is locked or not set up in this checkout`;
}

export function sortFilters(root: string, settings: readonly Setting[]): Filters {
  const [all, refused] = [new Set<string>(), new Set<string>()];
  const cleaners = new Map<string, string>();
  for (const { key, value, isOwn } of settings) {
    if (isOwn && LFS_PROGRAM.test(key)) refused.add('lfs');
    const [, name, step] = FILTER_PROGRAM.exec(key) ?? [];
    if (name === undefined) continue;
    all.add(name);
    if (step !== 'smudge') cleaners.set(`${step}.${name}`, value);
    if (isOwn && !isStandard(root, name, value)) refused.add(name);
  }
  if (![...refused].every((name) => name.isWellFormed())) {
    throw new OperatorError(
      'git.filter',
      `A filter in the git configuration of ${root} has a name that is not UTF-8.`,
      {
        next: 'Rename it with git config --edit, then run the command again.',
      },
    );
  }
  const cleans = (name: string): boolean => Boolean(cleaners.get(`process.${name}`) || cleaners.get(`clean.${name}`));
  return {
    all: [...all],
    refused: [...refused],
    working: [...all].filter((name) => !refused.has(name) && cleans(name)),
  };
}

/** These tools set themselves up in the repository's configuration, and name a program that the user installed. */
function isStandard(root: string, name: string, command: string): boolean {
  if (name === 'lfs') return STANDARD_LFS.test(command);
  const program = name.startsWith('git-crypt') ? STANDARD_CRYPT.exec(command)?.[2] : undefined;
  if (program === undefined || !isAbsolute(program)) return program !== undefined;
  return relative(root, program).startsWith('../') && !/^\/+(proc|dev)\/|\/\.\.?\//.test(program);
}
