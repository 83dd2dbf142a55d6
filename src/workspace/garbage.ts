/** Finds the stored objects that no named hash leads to. */
import fs from 'node:fs';
import { join } from 'node:path';
import { type Loan, listLent, listLoans } from './borrowed.ts';
import { type Delta, readDelta } from './objects.ts';
import { EMPTY_TREE } from './tree.ts';

/**
 * Files in the order to remove them: a tree before the parent that it is a delta on, and blobs last, so that every
 * tree left by a kill still loads. Throws when a needed tree cannot be read, since what it needs is then unknown.
 */
export function findGarbage(folder: string, named: ReadonlySet<string>): string[] {
  const trees = new Set(listHashes(join(folder, 'trees')));
  const contents = new Set(named);
  const needed = new Set([...trees].filter((hash) => named.has(hash)));
  // A set's iterator also visits what is added meanwhile.
  for (const hash of needed) {
    const { parent, changes } = readDelta(folder, hash);
    if (parent !== EMPTY_TREE.hash) needed.add(parent);
    for (const { after } of changes) if (after?.kind === 'file') contents.add(after.hash);
  }
  const spare = [...trees].filter((hash) => !needed.has(hash));
  const blobs = listHashes(join(folder, 'blobs')).filter((hash) => !contents.has(hash));
  return [
    ...childrenFirst(folder, spare).map((hash) => join(folder, 'trees', hash)),
    ...blobs.map((hash) => join(folder, 'blobs', hash)),
    ...findSpareLoans(folder, contents).map(({ file }) => file),
  ];
}

/** Commits share most of their files, so the loans with the least that nobody needs are kept first. A damaged one stays. */
function findSpareLoans(folder: string, needed: ReadonlySet<string>): Loan[] {
  const countSurplus = (lent: readonly string[]): number => lent.filter((hash) => !needed.has(hash)).length;
  const loans = listLoans(folder).flatMap((loan) => {
    const lent = listLent(loan);
    return lent ? [{ loan, surplus: countSurplus(lent) }] : [];
  });
  const uncovered = new Set(needed);
  const spare: Loan[] = [];
  for (const { loan } of loans.sort((a, b) => a.surplus - b.surplus)) {
    const before = uncovered.size;
    for (const hash of listLent(loan) ?? []) uncovered.delete(hash);
    if (uncovered.size === before) spare.push(loan);
  }
  return spare;
}

function listHashes(folder: string): string[] {
  return fs.existsSync(folder) ? fs.readdirSync(folder).filter((name) => /^[0-9a-f]{64}$/.test(name)) : [];
}

function childrenFirst(folder: string, hashes: readonly string[]): string[] {
  const waiting = new Set(hashes);
  const lines = hashes.map((hash) => {
    const line: string[] = [];
    for (let next: string | undefined = hash; next && waiting.delete(next); next = tryDelta(folder, next)?.parent) {
      line.push(next);
    }
    return line;
  });
  // A later line stops where it meets an earlier one, so it holds only that line's descendants.
  return lines.reverse().flat();
}

function tryDelta(folder: string, hash: string): Delta | undefined {
  try {
    return readDelta(folder, hash);
  } catch {
    return undefined;
  }
}
