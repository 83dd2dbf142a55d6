import type { Stats } from 'node:fs';
import type { Change, Entry, Tree } from '../core/tree.ts';

export interface Content {
  readonly hash: string;
  readonly size: number;
}

/** File contents and trees by hash. They can hold anything a workspace holds, so they are owner-only. */
export interface Objects {
  /** Throws when the content is missing or does not match its hash. */
  readBlob(hash: string): Promise<Buffer>;
  /** The same for a caller that cannot wait. Many are best read inside `withBlobs`. */
  readBlobNow(hash: string): Buffer;
  /** Whether it is there, without checking its content. */
  hasBlob(hash: string): boolean;
  writeBlob(content: Uint8Array): Promise<string>;
  /**
   * Stores a regular file without holding a large one in memory. Synchronous, because the walk is.
   * `known` is what a stored tree has at that place, which is not copied if it was borrowed.
   */
  storeFile(path: string, known?: string): Content;
  /** The git folder that holds this store, if one does. */
  findLender(): string | undefined;
  /** Takes contents as stored that the lender keeps for `commit`. `ids` gives each hash its git id. */
  borrow(commit: string, ids: ReadonlyMap<string, string>): void;
  /** For an action that reads or copies many blobs: those that are borrowed are fetched together first. */
  withBlobs<T>(contents: readonly Content[], action: () => T): T;
  /** Copies a blob to a new file. Throws as `readBlob` does. */
  copyBlob(hash: string, path: string): void;
  /** With a stored `parent`, only the difference is written. */
  saveTree(tree: Tree, parent?: Tree): Promise<void>;
  loadTree(hash: string): Promise<Tree>;
}

export type FileStore = Pick<Objects, 'storeFile'>;

/**
 * Whose changes a snapshot is about to see. Only the operator can bring in a `.git`; the operator and a networked
 * command can bring in a dependency folder. Made by anyone else they are ordinary files, judged like any other.
 */
export type Author = 'operator' | 'command' | 'networked_command';

/** A file's metadata when it was last read. */
export interface Reading {
  readonly ino: number;
  readonly ctimeMs: number;
  readonly mtimeMs: number;
  readonly entry: Extract<Entry, { kind: 'file' }>;
}

export interface FileStamp extends Reading {
  readonly atimeMs: number;
}

/** Each file and folder of a fork as it was made. Any later change to one gives it another change time. */
export interface Filling {
  readonly tree: Tree;
  /** The next fork that is made out of this one takes them over. */
  readonly files: Map<string, FileStamp>;
  /** Innermost first. */
  readonly folders: ReadonlyMap<string, Stats>;
}

export interface Workspace {
  /** Absolute, with links resolved. */
  readonly root: string;
  /** The folder that this one was forked from, where its shared entries really are. Otherwise `root`. */
  readonly origin: string;
  /** The state at the last snapshot or restore. It is always stored. */
  readonly tree: Tree;
  /** The paths of the tree's shared entries, without a pass over the tree. */
  readonly sharedPaths: readonly string[];
  /** How a large fork was made. */
  readonly filling?: Filling;
  /** Walks the folder, and reads only files whose metadata changed. */
  snapshot(author: Author): Promise<Tree>;
  /** False only if `tree` holds every change reported since the last walk began. It must not bind a verdict. */
  mayHaveChanged(): Promise<boolean>;
  /** Stops watching the folder. The workspace stays usable. */
  close(): void;
  /** Looks at one path and its parent folders only. A file named here is deliberate, so it is tracked. */
  snapshotPath(path: string): Promise<Tree>;
  /** Makes the folder equal `target`, touching only paths that differ from `tree`. Repeating it finishes it. */
  restore(target: Tree): Promise<readonly Change[]>;
  /** Removes the litter made or changed since a time, in epoch milliseconds. */
  discardLitter(since: number): Promise<void>;
  /** The outermost paths that `tree` lacks. Straight after a snapshot, they are its litter. */
  listUntracked(): string[];
  /** Whether a path lies in a cache that is never tracked, so that a file written there would be lost. */
  isCache(path: string): boolean;
}
