import { createHash, type Hash } from 'node:crypto';
import fs from 'node:fs';
import { dirname, join } from 'node:path';
import { gunzipSync, gzipSync } from 'node:zlib';
import { sha256 } from '../core/hash.ts';
import { OperatorError } from '../core/problem.ts';
import type { Change, Tree } from '../core/tree.ts';
import { encodeLoan, findLender, makeLoanSearch } from './borrowed.ts';
import { isGone, temporaryIn } from './disk.ts';
import { type BlobReader, openBlobReader } from './git/blob-reader.ts';
import { applyChanges, countEntries, diffTrees, EMPTY_TREE } from './tree.ts';
import type { Content, Objects } from './workspace.ts';

const CHUNK_BYTES = 1 << 20;
const MAX_FETCHED_BYTES = 256 << 20;
const MIN_COMPRESSED_LENGTH = 64 << 10;
/** A tree of this many entries is not built and hashed again while a store has it in memory. */
const MIN_REMEMBERED_ENTRIES = 500;
const MAX_REMEMBERED_TREES = 64;
const { O_RDONLY, O_NOFOLLOW, O_NONBLOCK, COPYFILE_EXCL, COPYFILE_FICLONE } = fs.constants;

/** By their files. One run opens its store several times. */
const inMemory = new Map<string, WeakRef<Tree>>();

export interface Delta {
  readonly parent: string;
  readonly changes: readonly Change[];
}

/** Nothing is flushed to disk: every read checks the hash, and a damaged object is replaced when next seen. */
export function openObjects(folder: string): Objects {
  fs.mkdirSync(folder, { recursive: true, mode: 0o700 });
  fs.chmodSync(folder, 0o700);
  return readObjects(folder);
}

export function readDelta(folder: string, hash: string): Delta {
  const bytes = fs.readFileSync(join(folder, 'trees', hash));
  return JSON.parse(String(bytes[0] === '{'.charCodeAt(0) ? bytes : gunzipSync(bytes)));
}

/** Opens the store without making or touching its folder, for a caller that only reads. */
export function readObjects(folder: string): Objects {
  const soundTrees = new Set([EMPTY_TREE.hash]);
  const remembered = new Set<Tree>();
  const { findLoan, recallLoan } = makeLoanSearch(folder);
  let fetched = new Map<string, Buffer | undefined>();
  let reader: BlobReader | undefined;

  function locate(kind: 'blobs' | 'trees', hash: string): string {
    if (!/^[0-9a-f]{64}$/.test(hash)) throw damaged(hash);
    return `${folder}/${kind}/${hash}`;
  }

  /** The git id of a content of which the store has no copy. */
  function findBorrowed(hash: string): string | undefined {
    return fs.existsSync(locate('blobs', hash)) ? undefined : findLoan(hash);
  }

  function lender(): BlobReader {
    reader ??= openBlobReader(findLender(folder) ?? folder);
    return reader;
  }

  function damaged(hash: string): OperatorError {
    return new OperatorError('workspace.object_damaged', `Snapshot data ${hash} in ${folder} is missing or damaged.`, {
      next: 'Bring that folder back from a backup, or start a new run.',
    });
  }

  function lost(hash: string): OperatorError {
    const message = `Git no longer holds the content ${findLoan(hash)}, which a snapshot in ${folder} needs.`;
    return new OperatorError('workspace.object_damaged', message, {
      next: 'Fetch the commit that the run started from, or start a new run.',
    });
  }

  /** `fill` writes a temporary file and says where it belongs. */
  function publish(fill: (temporary: string) => string): void {
    const temporary = temporaryIn(folder);
    try {
      const path = fill(temporary);
      fs.mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
      fs.renameSync(temporary, path);
    } catch (error) {
      fs.rmSync(temporary, { force: true });
      throw error;
    }
  }

  function write(path: string, data: string | Uint8Array): void {
    publish((temporary) => {
      fs.writeFileSync(temporary, data, { flag: 'wx', mode: 0o600 });
      return path;
    });
  }

  function holds(hash: string): boolean {
    const path = locate('blobs', hash);
    return fs.existsSync(path) && hashFile(path).hash === hash;
  }

  function storeBytes(bytes: Uint8Array, hash: string = sha256(bytes)): Content {
    if (!holds(hash)) write(locate('blobs', hash), bytes);
    return { hash, size: bytes.length };
  }

  function storeFile(path: string, known?: string): Content {
    const bytes = readSmall(path);
    let content = bytes ? { hash: sha256(bytes), size: bytes.length } : hashFile(path);
    if (content.hash === known && findBorrowed(known)) return content;
    if (bytes) return storeBytes(bytes, content.hash);
    if (holds(content.hash)) return content;
    publish((temporary) => {
      fs.copyFileSync(path, temporary, COPYFILE_EXCL | COPYFILE_FICLONE);
      fs.chmodSync(temporary, 0o600);
      // The original may have changed since it was hashed.
      content = hashFile(temporary);
      return locate('blobs', content.hash);
    });
    return content;
  }

  function readOwn(hash: string): Buffer {
    const bytes = readIfPresent(locate('blobs', hash));
    if (bytes && sha256(bytes) === hash) return bytes;
    throw damaged(hash);
  }

  function requireLent(hash: string, bytes: Buffer | undefined): Buffer {
    if (bytes && sha256(bytes) === hash) return bytes;
    throw lost(hash);
  }

  function copyBorrowed(hash: string, id: string, path: string): void {
    const fd = fs.openSync(path, 'wx', 0o600);
    try {
      const bytes = fetched.get(id);
      if (bytes) fs.writeFileSync(fd, bytes);
      else lender().writeNow(id, fd);
    } finally {
      fs.closeSync(fd);
    }
    if (hashFile(path).hash === hash) return;
    fs.rmSync(path);
    throw lost(hash);
  }

  function remember(tree: Tree): Tree {
    soundTrees.add(tree.hash);
    if (countEntries(tree) < MIN_REMEMBERED_ENTRIES) return tree;
    remembered.delete(tree);
    remembered.add(tree);
    for (const oldest of remembered) if (remembered.size > MAX_REMEMBERED_TREES) remembered.delete(oldest);
    inMemory.set(locate('trees', tree.hash), new WeakRef(tree));
    return tree;
  }

  function recall(hash: string): Tree | undefined {
    if (hash === EMPTY_TREE.hash) return EMPTY_TREE;
    const file = locate('trees', hash);
    const tree = fs.existsSync(file) ? inMemory.get(file)?.deref() : undefined;
    if (!tree) inMemory.delete(file);
    return tree;
  }

  function findTree(hash: string): Tree | undefined {
    const chain = new Map<string, readonly Change[]>();
    try {
      let start = recall(hash);
      for (let next = hash; !start; start = recall(next)) {
        if (chain.has(next)) return undefined;
        const delta = readDelta(folder, next);
        chain.set(next, delta.changes);
        next = delta.parent;
      }
      const tree = applyChanges(start, [...chain.values()].reverse().flat());
      return tree.hash === hash ? remember(tree) : undefined;
    } catch {
      // The hash is the schema: whatever does not rebuild it is damage.
      return undefined;
    }
  }

  function hasTree(hash: string): boolean {
    return soundTrees.has(hash) || (fs.existsSync(locate('trees', hash)) && findTree(hash) !== undefined);
  }

  return {
    storeFile,
    findLender: (): string | undefined => findLender(folder),
    borrow(commit: string, ids: ReadonlyMap<string, string>): void {
      const { file, bytes } = encodeLoan(folder, commit, ids);
      write(file, bytes);
    },
    withBlobs<T>(contents: readonly Content[], action: () => T): T {
      let room = MAX_FETCHED_BYTES;
      const ids = contents.flatMap(({ hash, size }) => {
        const id = size <= Math.min(room, CHUNK_BYTES) ? findBorrowed(hash) : undefined;
        if (id) room -= size;
        return id ?? [];
      });
      const found = ids.length > 0 ? lender().readNow(ids) : [];
      fetched = new Map(ids.map((id, at) => [id, found[at]]));
      try {
        return action();
      } finally {
        fetched = new Map();
      }
    },
    hasBlob: (hash: string): boolean => fs.existsSync(locate('blobs', hash)) || findLoan(hash) !== undefined,
    writeBlob: async (content: Uint8Array): Promise<string> => storeBytes(content).hash,
    async readBlob(hash: string): Promise<Buffer> {
      const recalled = recallLoan(hash);
      const bytes = recalled && (await lender().read(recalled));
      if (bytes && sha256(bytes) === hash) return bytes;
      const id = findBorrowed(hash);
      return id ? requireLent(hash, await lender().read(id)) : readOwn(hash);
    },
    readBlobNow(hash: string): Buffer {
      const id = findBorrowed(hash);
      return id ? requireLent(hash, fetched.get(id) ?? lender().readNow([id])[0]) : readOwn(hash);
    },
    copyBlob(hash: string, path: string): void {
      const id = findBorrowed(hash);
      if (id) copyBorrowed(hash, id, path);
      else if (holds(hash)) fs.copyFileSync(locate('blobs', hash), path, COPYFILE_EXCL | COPYFILE_FICLONE);
      else throw damaged(hash);
    },
    async saveTree(tree: Tree, parent: Tree = EMPTY_TREE): Promise<void> {
      if (hasTree(tree.hash)) return;
      const path = locate('trees', tree.hash);
      // A damaged tree is rewritten whole, because `parent` may itself be stored as a delta on it.
      const base = !fs.existsSync(path) && hasTree(parent.hash) ? parent : EMPTY_TREE;
      const changes = diffTrees(base, tree).map(({ path, after }) => ({ path, after }));
      const text = JSON.stringify({ parent: base.hash, changes } satisfies Delta);
      write(path, text.length < MIN_COMPRESSED_LENGTH ? text : gzipSync(text, { level: 1 }));
      remember(tree);
    },
    async loadTree(hash: string): Promise<Tree> {
      const tree = findTree(hash);
      if (tree) return tree;
      soundTrees.delete(hash);
      throw damaged(hash);
    },
  };
}

function readIfPresent(path: string): Buffer | undefined {
  try {
    return fs.readFileSync(path);
  } catch (error) {
    if (isGone(error)) return undefined;
    throw error;
  }
}

/** A file swapped for a link is not followed, and one swapped for a pipe does not block. */
function withFile<T>(path: string, use: (fd: number) => T): T {
  const fd = fs.openSync(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK);
  try {
    return use(fd);
  } finally {
    fs.closeSync(fd);
  }
}

const chunk = Buffer.allocUnsafe(CHUNK_BYTES);

/** Undefined for a file that is too large to hold. */
export function readSmall(path: string): Buffer | undefined {
  return withFile(path, (fd) => {
    let size = 0;
    for (let read = -1; read !== 0 && size < CHUNK_BYTES; size += read)
      read = fs.readSync(fd, chunk, size, CHUNK_BYTES - size, null);
    return size < CHUNK_BYTES ? Buffer.from(chunk.subarray(0, size)) : undefined;
  });
}

/** `also` is fed the same bytes. */
export function hashFile(path: string, also?: Hash): Content {
  return withFile(path, (fd) => {
    const hash = createHash('sha256');
    let size = 0;
    for (let read = fs.readSync(fd, chunk); read > 0; read = fs.readSync(fd, chunk)) {
      hash.update(chunk.subarray(0, read));
      also?.update(chunk.subarray(0, read));
      size += read;
    }
    return { hash: hash.digest('hex'), size };
  });
}
