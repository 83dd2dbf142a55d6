/** Finds the changes that could be committed only by going around a filter. */
import { basename } from 'node:path';
import type { Change, Tree } from '../../core/tree.ts';
import { applyChanges } from '../tree.ts';
import type { Objects } from '../workspace.ts';
import { encrypts, explainUnstorable, type Filters } from './filters.ts';
import type { Imported } from './import.ts';
import { type Git, withScratch } from './session.ts';
import { listFiltered, placeRules } from './stage.ts';

const RULES = '.gitattributes';

interface Proposal {
  readonly objects: Objects;
  readonly imported: Imported;
  /** What the changes are made to. */
  readonly tree: Tree;
  readonly changes: readonly Change[];
}

/** Each with the reason. The filters are those of the checkout that will make the commit, which may be elsewhere. */
export async function findUnstorable(git: Git, proposal: Proposal): Promise<Map<Change, string>> {
  const { objects, imported, changes } = proposal;
  const { filters = git.filters, encrypted = [] } = imported;
  const tree = applyChanges(proposal.tree, changes);
  const rules = changes.filter(({ path }) => basename(path) === RULES);
  const written = changes.filter(({ after }) => after?.kind === 'file');
  // New rules can put any file under a filter, or take it out.
  const paths = rules.length > 0 ? listFiles(tree) : written.map(({ path }) => path);
  const found = new Map<Change, string>();
  if (paths.length === 0) return found;
  const base = await objects.loadTree(imported.base);
  const read = (from: Tree, asked: readonly string[]): Promise<Map<string, string>> =>
    withScratch(git, undefined, (scratch) => {
      placeRules(scratch, { objects, tree: from }, RULES, asked);
      return listFiltered(scratch, asked);
    });
  const contents = new Set(written.map(({ path }) => hashAt(tree, path)));
  const twins = [...base.entries()]
    .filter(([path, entry]) => entry.kind === 'file' && contents.has(entry.hash) && !encrypted.includes(path))
    .map(([path]) => path);
  const now = await read(tree, paths);
  const earlier = rules.length + twins.length > 0 ? await read(base, [...new Set([...paths, ...twins])]) : now;
  const secrets = new Set(
    twins.filter((path) => isGuarded(filters, earlier.get(path))).map((path) => hashAt(base, path)),
  );

  function explain(path: string): string | undefined {
    const [filter, was, hash] = [now.get(path), earlier.get(path), hashAt(tree, path)];
    if (filter !== was && isGuarded(filters, was))
      return `it would lose the filter ${JSON.stringify(was)}, and be stored as plain text`;
    if (hash === hashAt(base, path)) return undefined;
    if (encrypted.includes(path)) return 'it is encrypted, and this run was not given its content';
    if (hash && secrets.has(hash) && !encrypts(filter))
      return 'it is a copy of a file that git stores only through a filter';
    return filter === undefined ? undefined : explainUnstorable(filters, filter);
  }
  for (const path of paths) {
    const reason = explain(path);
    if (reason === undefined) continue;
    for (const change of written.filter((each) => each.path === path)) found.set(change, reason);
    if (now.get(path) === earlier.get(path)) continue;
    for (const change of rules) found.set(change, `it changes the filter of ${JSON.stringify(path)}, so ${reason}`);
  }
  return found;
}

/** A filter that does not run may encrypt, whatever its name. */
function isGuarded({ refused }: Filters, filter: string | undefined): boolean {
  return filter !== undefined && (encrypts(filter) || refused.includes(filter));
}

function listFiles(tree: Tree): string[] {
  return [...tree.entries()].filter(([, { kind }]) => kind === 'file').map(([path]) => path);
}

/** Empty for an empty file, which reveals nothing. */
function hashAt(tree: Tree, path: string): string | undefined {
  const entry = tree.get(path);
  if (entry?.kind !== 'file') return undefined;
  return entry.size === 0 ? '' : entry.hash;
}
