/** Where machines that share no disk keep file contents and trees, by hash. Nothing in it is ever changed. */
export interface ObjectServer {
  findMissing(kind: ObjectKind, hashes: readonly string[]): Promise<string[]>;
  put(kind: ObjectKind, objects: ReadonlyMap<string, Uint8Array>): Promise<void>;
  /** Those that it holds. */
  get(kind: ObjectKind, hashes: readonly string[]): Promise<Map<string, Buffer>>;
}

export type ObjectKind = 'blob' | 'tree';
