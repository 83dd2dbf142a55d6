import { createHash } from 'node:crypto';
import fs from 'node:fs';
import { dirname, join } from 'node:path';
import { sha256 } from '../core/hash.ts';
import { OperatorError } from '../core/problem.ts';
import type { Change, Tree } from '../core/tree.ts';
import { isGone, temporaryIn } from './disk.ts';
import { applyChanges, diffTrees, EMPTY_TREE } from './tree.ts';
import type { Objects } from './workspace.ts';

const CHUNK_BYTES = 1 << 20;
const { O_RDONLY, O_NOFOLLOW, O_NONBLOCK, COPYFILE_EXCL, COPYFILE_FICLONE } = fs.constants;

type Content = ReturnType<Objects['storeFile']>;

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
  return JSON.parse(fs.readFileSync(join(folder, 'trees', hash), 'utf8'));
}

/** Opens the store without making or touching its folder, for a caller that only reads. */
export function readObjects(folder: string): Objects {
  const soundTrees = new Set([EMPTY_TREE.hash]);

  function locate(kind: 'blobs' | 'trees', hash: string): string {
    if (!/^[0-9a-f]{64}$/.test(hash)) throw damaged(hash);
    return join(folder, kind, hash);
  }

  function damaged(hash: string): OperatorError {
    return new OperatorError('workspace.object_damaged', `Snapshot data ${hash} in ${folder} is missing or damaged.`, {
      next: 'Bring that folder back from a backup, or start a new run.',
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

  function storeBytes(bytes: Uint8Array): Content {
    const hash = sha256(bytes);
    if (!holds(hash)) write(locate('blobs', hash), bytes);
    return { hash, size: bytes.length };
  }

  function storeFile(path: string): Content {
    const bytes = withFile(path, (fd) => (fs.fstatSync(fd).size <= CHUNK_BYTES ? fs.readFileSync(fd) : undefined));
    if (bytes) return storeBytes(bytes);
    let content = hashFile(path);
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

  function findTree(hash: string): Tree | undefined {
    const chain = new Map<string, readonly Change[]>();
    try {
      for (let next = hash; next !== EMPTY_TREE.hash; ) {
        if (chain.has(next)) return undefined;
        const delta: Delta = JSON.parse(fs.readFileSync(locate('trees', next), 'utf8'));
        chain.set(next, delta.changes);
        next = delta.parent;
      }
      const tree = applyChanges(EMPTY_TREE, [...chain.values()].reverse().flat());
      if (tree.hash !== hash) return undefined;
      soundTrees.add(hash);
      return tree;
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
    hasBlob: (hash: string): boolean => fs.existsSync(locate('blobs', hash)),
    writeBlob: async (content: Uint8Array): Promise<string> => storeBytes(content).hash,
    async readBlob(hash: string): Promise<Buffer> {
      const bytes = await fs.promises.readFile(locate('blobs', hash)).catch((error: unknown) => {
        throw isGone(error) ? damaged(hash) : error;
      });
      if (sha256(bytes) !== hash) throw damaged(hash);
      return bytes;
    },
    copyBlob(hash: string, path: string): void {
      if (!holds(hash)) throw damaged(hash);
      fs.copyFileSync(locate('blobs', hash), path, COPYFILE_EXCL | COPYFILE_FICLONE);
    },
    async saveTree(tree: Tree, parent: Tree = EMPTY_TREE): Promise<void> {
      if (hasTree(tree.hash)) return;
      const path = locate('trees', tree.hash);
      // A damaged tree is rewritten whole, because `parent` may itself be stored as a delta on it.
      const base = !fs.existsSync(path) && hasTree(parent.hash) ? parent : EMPTY_TREE;
      const changes = diffTrees(base, tree).map(({ path, after }) => ({ path, after }));
      write(path, JSON.stringify({ parent: base.hash, changes } satisfies Delta));
      soundTrees.add(tree.hash);
    },
    async loadTree(hash: string): Promise<Tree> {
      const tree = findTree(hash);
      if (tree) return tree;
      soundTrees.delete(hash);
      throw damaged(hash);
    },
  };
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

export function hashFile(path: string): Content {
  return withFile(path, (fd) => {
    const hash = createHash('sha256');
    let size = 0;
    for (let read = fs.readSync(fd, chunk); read > 0; read = fs.readSync(fd, chunk)) {
      hash.update(chunk.subarray(0, read));
      size += read;
    }
    return { hash: hash.digest('hex'), size };
  });
}
