/** Workspace files are stored verbatim, so whoever shows their changes sifts them first. */
import { isUtf8 } from 'node:buffer';
import type { Change } from '../../core/tree.ts';
import { describeChanges, type FileDiff } from '../../workspace/patch.ts';
import type { Objects } from '../../workspace/workspace.ts';

export interface Work {
  readonly objects: Objects;
  readonly changes: readonly Change[];
  readonly caution?: string;
}

interface SiftedChanges {
  readonly files: readonly FileDiff[];
  /** The paths of the files that held something to withhold, in their patch or elsewhere. */
  readonly altered: ReadonlySet<string>;
}

/** Whole files are sifted before they are compared. A hunk alone can lack what gives a value away, such as its column's heading. */
export async function siftChanges({ objects, changes }: Work, sift: (text: string) => string): Promise<SiftedChanges> {
  const blobs = new Map<string, Buffer>();
  async function readBlob(hash: string): Promise<Buffer> {
    const bytes = blobs.get(hash) ?? (await objects.readBlob(hash));
    if (blobs.has(hash) || (bytes.includes(0) && !isUtf8(bytes))) return bytes;
    const text = bytes.toString();
    const sifted = sift(text);
    if (sifted === text) return bytes;
    blobs.set(hash, Buffer.from(sifted));
    return Buffer.from(sifted);
  }
  const files = await describeChanges({ ...objects, readBlob }, changes);
  const touched = changes.filter(({ before, after }) =>
    [before, after].some((entry) => entry?.kind === 'file' && blobs.has(entry.hash)),
  );
  return { files, altered: new Set(touched.map(({ path }) => path)) };
}
