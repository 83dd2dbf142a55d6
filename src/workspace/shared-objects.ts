/** A local object store as a cache of one that many machines share. A tree is shared only after all of its files. */
import type { ObjectServer } from '../core/object-server.ts';
import { OperatorError } from '../core/problem.ts';
import type { Change, Tree } from '../core/tree.ts';
import { applyChanges, diffTrees, EMPTY_TREE } from './tree.ts';
import type { Objects } from './workspace.ts';

const MAX_FILE_BYTES = 128 << 20;
const BATCH_BYTES = 16 << 20;
const BATCH_FILES = 1000;
const KEPT_TREES = 256;

interface File {
  readonly path: string;
  readonly hash: string;
  readonly size: number;
}

export function shareObjects(local: Objects, server: ObjectServer): Objects {
  /** Trees whose files are all here. */
  const complete = new Map([[EMPTY_TREE.hash, EMPTY_TREE]]);

  function remember(tree: Tree): Tree {
    complete.set(tree.hash, tree);
    for (const hash of complete.keys())
      if (complete.size > KEPT_TREES && hash !== EMPTY_TREE.hash) complete.delete(hash);
    return tree;
  }

  async function upload(files: readonly File[]): Promise<void> {
    const large = files.find(({ size }) => size > MAX_FILE_BYTES);
    if (large)
      throw new OperatorError('workspace.too_large', `${large.path} is over 128 MiB, the most that workers can share.`);
    const missing = new Set(
      await server.findMissing(
        'blob',
        files.map(({ hash }) => hash),
      ),
    );
    for (const batch of inBatches(files.filter(({ hash }) => missing.has(hash)))) {
      const contents = new Map<string, Buffer>();
      for (const hash of batch) contents.set(hash, await local.readBlob(hash));
      await server.put('blob', contents);
    }
  }

  async function download(files: readonly File[]): Promise<void> {
    for (const batch of inBatches(files.filter(({ hash }) => !local.hasBlob(hash)))) {
      const found = await server.get('blob', batch);
      for (const hash of batch)
        if ((await local.writeBlob(found.get(hash) ?? Buffer.alloc(0))) !== hash) throw lost(hash);
    }
  }

  async function fetchTree(hash: string): Promise<Tree> {
    const chain = new Map<string, readonly Change[]>();
    let start = complete.get(hash);
    for (let next = hash; !start; start = complete.get(next)) {
      const stored = chain.has(next) ? undefined : (await server.get('tree', [next])).get(next);
      if (!stored) throw lost(hash);
      const { parent, changes } = JSON.parse(stored.toString());
      chain.set(next, changes);
      next = parent;
    }
    const tree = applyChanges(start, [...chain.values()].reverse().flat());
    if (tree.hash !== hash) throw lost(hash);
    await download(filesIn(diffTrees(start, tree)));
    await local.saveTree(tree, start);
    return remember(tree);
  }

  return {
    ...local,
    loadTree: async (hash: string): Promise<Tree> => complete.get(hash) ?? fetchTree(hash),
    async saveTree(tree: Tree, parent: Tree = EMPTY_TREE): Promise<void> {
      await local.saveTree(tree, parent);
      // Asked every time, because `clean` may have removed what this process once sent.
      const missing = await server.findMissing('tree', [tree.hash, parent.hash]);
      if (tree.hash !== EMPTY_TREE.hash && missing.includes(tree.hash)) {
        const base = missing.includes(parent.hash) ? EMPTY_TREE : parent;
        const changes = diffTrees(base, tree).map(({ path, after }) => ({ path, after }));
        await upload(filesIn(changes));
        await server.put('tree', new Map([[tree.hash, Buffer.from(JSON.stringify({ parent: base.hash, changes }))]]));
      }
      remember(tree);
    },
    async writeBlob(content: Uint8Array): Promise<string> {
      const hash = await local.writeBlob(content);
      await upload([{ path: hash, hash, size: content.length }]);
      return hash;
    },
    async readBlob(hash: string): Promise<Buffer> {
      await download([{ path: hash, hash, size: 0 }]);
      return local.readBlob(hash);
    },
  };
}

/** Copies files, and trees with all their files, from one store to another. */
export async function copyObjects(from: Objects, to: Objects, hashes: readonly string[]): Promise<void> {
  let previous = EMPTY_TREE;
  for (const hash of hashes) {
    if (from.hasBlob(hash)) await to.writeBlob(await from.readBlob(hash));
    else {
      const tree = await from.loadTree(hash);
      for (const file of filesIn(diffTrees(previous, tree)))
        if (!to.hasBlob(file.hash)) await to.writeBlob(await from.readBlob(file.hash));
      await to.saveTree(tree, previous);
      previous = tree;
    }
  }
}

function filesIn(changes: readonly Change[]): File[] {
  const files = changes.flatMap(({ path, after }) =>
    after?.kind === 'file' ? [{ path, hash: after.hash, size: after.size }] : [],
  );
  return [...new Map(files.map((file) => [file.hash, file])).values()];
}

function* inBatches(files: readonly File[]): Generator<string[]> {
  let batch: string[] = [];
  let bytes = 0;
  for (const { hash, size } of files) {
    if (batch.length > 0 && (batch.length === BATCH_FILES || bytes + size > BATCH_BYTES)) {
      yield batch;
      [batch, bytes] = [[], 0];
    }
    batch.push(hash);
    bytes += size;
  }
  if (batch.length > 0) yield batch;
}

function lost(hash: string): OperatorError {
  return new OperatorError(
    'workspace.object_damaged',
    `Snapshot data ${hash} in the shared store is missing or damaged.`,
  );
}
