/** Readers of files that only grow. Each call reads what was appended since the last. */
import fs from 'node:fs';
import { join } from 'node:path';
import type { LoggedEvent } from '../../core/events.ts';
import { sha256 } from '../../core/hash.ts';
import { parseEvent } from '../../store/chain.ts';
import { GENESIS, type Head } from '../../store/seal.ts';

const HASH_LENGTH = 64;

/** A last line that lacks its newline is still being written, and waits for the next call. */
function followLines(file: string, onLine: (line: Buffer, offset: number) => void): () => Promise<void> {
  let offset = 0;
  return async (): Promise<void> => {
    let held: Buffer = Buffer.alloc(0);
    for await (const chunk of fs.createReadStream(file, { start: offset, highWaterMark: 1 << 20 })) {
      held = Buffer.concat([held, chunk]);
      for (let end = held.indexOf(0x0a); end !== -1; end = held.indexOf(0x0a)) {
        onLine(held.subarray(0, end), offset);
        offset += end + 1;
        held = held.subarray(end + 1);
      }
    }
  };
}

/** Gives the head, or nothing once a line does not follow the one before it. */
export function followLog(file: string, onEvent: (event: LoggedEvent) => void): () => Promise<Head | undefined> {
  let head: Head | undefined = GENESIS;
  let append: LoggedEvent[] = [];
  const advance = followLines(file, (line) => {
    if (!head || line.length === 0) return;
    const event = parseEvent(line.toString());
    head =
      event?.prev === head.sha256 && event.seq === head.seq + 1 ? { seq: event.seq, sha256: sha256(line) } : undefined;
    if (!event || !head) return;
    append.push(event);
    if (event.more) return;
    for (const each of append) onEvent(each);
    append = [];
  });
  return async (): Promise<Head | undefined> => {
    await advance();
    return head;
  };
}

export type Recall = <T>(hash: string | undefined) => T | undefined;

/** A run's step results, opened read-only. They are verbatim: sift them before they are shown. */
export function followResults(folder: string): () => Promise<Recall> {
  const file = join(folder, 'results');
  const index = new Map<string, { offset: number; length: number }>();
  const advance = followLines(file, (line, offset) => {
    const skipped = HASH_LENGTH + 1;
    if (line.length <= skipped) return;
    index.set(line.toString('latin1', 0, HASH_LENGTH), { offset: offset + skipped, length: line.length - skipped });
  });
  function recall<T>(hash: string | undefined): T | undefined {
    const place = index.get(hash ?? '');
    if (!place) return undefined;
    const json = Buffer.alloc(place.length);
    const descriptor = fs.openSync(file, 'r');
    try {
      fs.readSync(descriptor, json, 0, place.length, place.offset);
    } finally {
      fs.closeSync(descriptor);
    }
    return sha256(json) === hash ? JSON.parse(json.toString()).value : undefined;
  }
  return async (): Promise<Recall> => {
    if (!fs.existsSync(file)) return () => undefined;
    await advance();
    return recall;
  };
}
