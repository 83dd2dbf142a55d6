/**
 * The contents that a store inside a git folder leaves to git. A loan is a file that lists, for one commit, each
 * content's hash with its git id. A ref keeps that commit from `git gc` for as long as a loan names it.
 */
import fs from 'node:fs';
import { dirname, join } from 'node:path';
import { sha256 } from '../core/hash.ts';

const FOLDER = 'borrowed';
const HASH_BYTES = 32;
/** The commit, and the hash of the file. */
const NAME = /^([0-9a-f]{40}|[0-9a-f]{64})\.([0-9a-f]{64})$/;

export const LOAN_REFS = 'refs/harnessie/files/';

export interface Loan {
  readonly file: string;
  readonly commit: string;
}

/** The git folder that holds a store. */
export function findLender(store: string): string | undefined {
  for (let folder = fs.realpathSync(store); folder !== dirname(folder); folder = dirname(folder)) {
    if (['HEAD', 'objects'].every((name) => fs.existsSync(join(folder, name)))) return folder;
  }
  return undefined;
}

/** `ids` gives each hash its git id. Records are sorted, so a search needs no table in memory. */
export function encodeLoan(
  store: string,
  commit: string,
  ids: ReadonlyMap<string, string>,
): { file: string; bytes: Buffer } {
  const records = Array.from(ids, ([hash, id]) => hash + id).sort();
  const bytes = Buffer.from(records.join(''), 'hex');
  return { file: join(store, FOLDER, `${commit}.${sha256(bytes)}`), bytes };
}

/** Newest first. */
export function listLoans(store: string): Loan[] {
  const folder = join(store, FOLDER);
  const loans = (fs.existsSync(folder) ? fs.readdirSync(folder) : []).flatMap((name) => {
    const [file, commit] = [join(folder, name), NAME.exec(name)?.[1]];
    const stats = fs.statSync(file, { throwIfNoEntry: false });
    return commit && stats ? [{ file, commit, time: stats.mtimeMs }] : [];
  });
  return loans.sort((a, b) => b.time - a.time);
}

interface Records {
  readonly bytes: Buffer;
  readonly width: number;
}

/** Undefined for a damaged loan. The next run from its commit writes it again. */
function readRecords({ file, commit }: Loan): Records | undefined {
  const bytes = fs.readFileSync(file);
  return file.endsWith(sha256(bytes)) ? { bytes, width: HASH_BYTES + commit.length / 2 } : undefined;
}

export function listLent(loan: Loan): string[] | undefined {
  const records = readRecords(loan);
  if (!records) return undefined;
  const { bytes, width } = records;
  return Array.from({ length: bytes.length / width }, (_, n) =>
    bytes.toString('hex', n * width, n * width + HASH_BYTES),
  );
}

/** Each gives the git id of a borrowed content. */
interface LoanSearch {
  /** Loans are read as they are needed, which is mostly the newest alone. */
  findLoan(hash: string): string | undefined;
  /** Only from the loans that were read before, and without asking the disk whether they still stand. */
  recallLoan(hash: string): string | undefined;
}

export function makeLoanSearch(store: string): LoanSearch {
  const read = new Map<string, Records>();

  function recallLoan(hash: string): string | undefined {
    for (const records of read.values()) {
      const id = search(records, hash);
      if (id) return id;
    }
    return undefined;
  }

  function findLoan(hash: string): string | undefined {
    for (const [file, records] of read) {
      const id = search(records, hash);
      // `clean` may have ended the loan since.
      if (id && fs.existsSync(file)) return id;
    }
    for (const loan of listLoans(store).filter(({ file }) => !read.has(file))) {
      const records = readRecords(loan);
      if (!records) continue;
      read.set(loan.file, records);
      const id = search(records, hash);
      if (id) return id;
    }
    return undefined;
  }

  return { findLoan, recallLoan };
}

function search({ bytes, width }: Records, hash: string): string | undefined {
  const lead = Number.parseInt(hash.slice(0, 8), 16);
  let [low, high] = [0, bytes.length / width];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (bytes.readUInt32BE(middle * width) < lead) low = middle + 1;
    else high = middle;
  }
  for (let at = low * width; at < bytes.length && bytes.readUInt32BE(at) === lead; at += width) {
    if (bytes.toString('hex', at, at + HASH_BYTES) === hash) return bytes.toString('hex', at + HASH_BYTES, at + width);
  }
  return undefined;
}
