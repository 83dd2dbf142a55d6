/** Reads what a branch holds now: who made its commits, and what they change. */
import type { Change, Entry } from '../../core/tree.ts';
import { parseBatch } from './blob-reader.ts';
import { CARRIED_SUBJECT } from './branch.ts';
import { runGit, toLine, toRecords } from './git.ts';
import { readLog } from './log.ts';
import { GIT_MODE } from './status.ts';

/** Nothing larger is ever shown as text. */
const READ_BYTES = 2 * 2 ** 20;
const LINK_MODE = '120000';

/** `other` is whoever committed to the branch without Harnessie. */
export type Maker = { readonly kind: 'run'; readonly id: string } | { readonly kind: 'carried' | 'other' };

/** Commits in a row that have one maker. `from` is the commit before them. */
export interface Stretch {
  readonly maker: Maker;
  readonly from: string;
  readonly to: string;
  readonly commits: number;
}

/** Oldest first, along first parents. */
export async function listStretches(folder: string, origin: string, tip: string): Promise<Stretch[]> {
  const commits = await readLog(folder, ['--first-parent', `${origin}..${tip}`]);
  const stretches: Stretch[] = [];
  for (const { id: to, parent: from = origin, subject, run: id } of commits) {
    const maker: Maker = id ? { kind: 'run', id } : { kind: subject === CARRIED_SUBJECT ? 'carried' : 'other' };
    const last = JSON.stringify(stretches.at(-1)?.maker) === JSON.stringify(maker) ? stretches.pop() : undefined;
    stretches.push({ maker, from: last?.from ?? from, to, commits: (last?.commits ?? 0) + 1 });
  }
  return stretches;
}

/** The changes, and by hash the content of each file in them that is small enough to show. */
export async function readStretch(
  folder: string,
  { from, to }: Stretch,
): Promise<{ changes: Change[]; blobs: Map<string, Buffer> }> {
  const records = toRecords(await runGit(folder, ['diff-tree', '-r', '-z', '--raw', '--no-renames', from, to]));
  const rows = records.flatMap((record, at) => {
    if (at % 2 === 1) return [];
    const [oldMode = '', newMode = '', oldId = '', newId = ''] = record.slice(1).split(' ');
    return { path: records[at + 1] ?? '', old: { mode: oldMode, id: oldId }, now: { mode: newMode, id: newId } };
  });
  const sizes = await measureBlobs(folder, new Set(rows.flatMap(({ old, now }) => [old.id, now.id])));
  const small = [...sizes].filter(([, size]) => size <= READ_BYTES).map(([id]) => id);
  const blobs = await readBlobs(folder, small);
  function toEntry({ mode, id }: { mode: string; id: string }): Entry | undefined {
    if (mode === GIT_MODE.absent) return undefined;
    const size = sizes.get(id);
    if (size === undefined) return { kind: 'special' };
    if (mode === LINK_MODE) return { kind: 'link', target: String(blobs.get(id)) };
    return { kind: 'file', mode: mode === GIT_MODE.program ? 0o755 : 0o644, size, hash: id };
  }
  return { changes: rows.map(({ path, old, now }) => ({ path, before: toEntry(old), after: toEntry(now) })), blobs };
}

/** A submodule's commit, or what a partial clone lacks, has no size. */
async function measureBlobs(folder: string, ids: ReadonlySet<string>): Promise<Map<string, number>> {
  const input = [...ids].map((id) => `${id}\n`).join('');
  const lines = toLine(await runGit(folder, ['cat-file', '--batch-check'], { input })).split('\n');
  const found = lines.map((line) => line.split(' ')).filter(([, type]) => type === 'blob');
  return new Map(found.map(([id = '', , size]) => [id, Number(size)]));
}

async function readBlobs(folder: string, ids: readonly string[]): Promise<Map<string, Buffer>> {
  const input = ids.map((id) => `${id}\n`).join('');
  const contents = parseBatch(await runGit(folder, ['cat-file', '--batch'], { input }));
  return new Map(ids.flatMap((id, at) => (contents[at] ? [[id, contents[at]]] : [])));
}
