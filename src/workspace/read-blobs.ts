import type { Content, Objects } from './workspace.ts';

const BATCH_FILES = 256;
const BATCH_BYTES = 8 << 20;

/** Reads many contents in order, and asks for the next batch while `use` works on one. An item may have no content. */
export async function readEach<Item>(
  objects: Objects,
  items: readonly Item[],
  contentOf: (item: Item) => Content | undefined,
  use: (item: Item, bytes: Buffer | undefined) => void,
): Promise<void> {
  let next = 0;
  function ask(): Promise<(Buffer | undefined)[]> {
    const reads: (Promise<Buffer> | undefined)[] = [];
    let bytes = 0;
    for (const item of items.slice(next, next + BATCH_FILES)) {
      const content = contentOf(item);
      reads.push(content && objects.readBlob(content.hash));
      bytes += content?.size ?? 0;
      if (bytes >= BATCH_BYTES) break;
    }
    next += reads.length;
    const batch = Promise.all(reads);
    // It is awaited later, unless an earlier batch fails first.
    batch.catch(() => {});
    return batch;
  }
  for (let [done, batch] = [0, ask()]; done < items.length; ) {
    const current = batch;
    batch = ask();
    for (const bytes of await current) use(items[done++] as Item, bytes);
  }
}
