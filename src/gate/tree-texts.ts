/** A tree's files as the rules about tests see them. A text is read when a rule first asks for it. */
import { isContent, type Tree } from '../core/tree.ts';
import { isRead } from '../policy/tests/sides.ts';
import type { Files } from '../policy/tests/texts.ts';
import { sortEntries } from '../workspace/tree.ts';
import type { Content, Objects } from '../workspace/workspace.ts';

export const MAX_TEXT_BYTES = 16 * 2 ** 20;
/** Each read may start git, so the files that follow come along: more of them each time, up to this. */
const FIRST_READ_BYTES = 256 << 10;
const MAX_READ_BYTES = 16 << 20;

/** By their hashes, so that trees share them. */
const known = new WeakMap<Objects, Map<string, string>>();

export function openFiles(objects: Objects, tree: Tree): Files {
  const texts = known.get(objects) ?? new Map<string, string>();
  known.set(objects, texts);
  const paths = sortEntries(tree)
    .filter((entry) => isContent(entry[1]))
    .map((entry) => entry[0]);
  let allowance = FIRST_READ_BYTES;

  function contentOf(path: string): Content | undefined {
    const entry = tree.get(path);
    return entry?.kind === 'file' && entry.size <= MAX_TEXT_BYTES && isRead(path) ? entry : undefined;
  }

  function readFrom(first: string): void {
    const batch: Content[] = [];
    const start = paths.indexOf(first);
    for (let [at, room] = [0, allowance]; at < paths.length && room > 0; at++) {
      const content = contentOf(paths[(start + at) % paths.length] ?? '');
      if (!content || texts.has(content.hash)) continue;
      batch.push(content);
      room -= content.size;
    }
    allowance = Math.min(allowance * 2, MAX_READ_BYTES);
    objects.withBlobs(batch, () => {
      for (const { hash } of batch) texts.set(hash, toText(objects.readBlobNow(hash)));
    });
  }

  return {
    store: objects,
    keys: (): Iterable<string> => paths,
    has: (path: string): boolean => isContent(tree.get(path)),
    get(path: string): string | undefined {
      const content = contentOf(path);
      if (content && !texts.has(content.hash)) readFrom(path);
      return content && texts.get(content.hash);
    },
  };
}

export function toText(bytes: Buffer): string {
  return bytes
    .toString()
    .replace(/^\uFEFF/, '')
    .replaceAll('\r\n', '\n');
}
