/** Reads a run's log as it grows, at its reader's pace, and without taking the run. */
import fs from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import type { LoggedEvent } from '../core/events.ts';
import { sha256 } from '../core/hash.ts';
import { OperatorError } from '../core/problem.ts';
import { parseEvent, requireKnownFormat } from '../store/chain.ts';
import { isLeased } from '../store/lease.ts';
import { findRun } from '../store/places.ts';
import { GENESIS } from '../store/seal.ts';

const POLL_MS = 200;

interface Following {
  readonly after?: number;
  /** Ends the waiting. What is already in the log is still given. */
  readonly until?: AbortSignal;
}

/** It checks each link of the chain. Only an audit checks the log's end, and the proofs. */
export async function* followLog(
  home: string,
  runId: string,
  { after = 0, until }: Following,
): AsyncGenerator<LoggedEvent, void, undefined> {
  const { log, folder } = findRun(home, runId);
  // The end of the last whole append: a resume may cut off what follows it, and write there again.
  let whole = { offset: 0, hash: GENESIS.sha256 };
  for (let writing = true; writing; ) {
    // Asked before reading, so that the last events of a run that ends meanwhile are not missed.
    writing = isLeased(folder);
    let { hash } = whole;
    let append: LoggedEvent[] = [];
    for await (const { line, end } of readWholeLines(log, whole.offset)) {
      const text = line.toString();
      if (text.trim() === '') continue;
      const event = parseEvent(text);
      if (event?.prev !== hash) {
        const message = `The log of run ${runId} was changed after it was written.`;
        throw new OperatorError('run.broken_chain', message, { next: `harnessie audit ${runId}` });
      }
      if (event.kind === 'run_configured') requireKnownFormat(event.format_version);
      hash = sha256(line);
      append.push(event);
      if (event.more) continue;
      whole = { offset: end, hash };
      yield* append.filter(({ seq }) => seq > after);
      append = [];
    }
    if (until?.aborted) return;
    if (writing) await sleep(POLL_MS, undefined, { signal: until }).catch(() => undefined);
  }
}

/** A last line without its newline is still being written, or was torn by a crash. */
async function* readWholeLines(file: string, start: number): AsyncGenerator<{ line: Buffer; end: number }> {
  let pieces: Buffer[] = [];
  let offset = start;
  for await (const chunk of fs.createReadStream(file, { start }) as AsyncIterable<Buffer>) {
    let from = 0;
    for (let at = chunk.indexOf(0x0a); at !== -1; at = chunk.indexOf(0x0a, from)) {
      yield { line: Buffer.concat([...pieces, chunk.subarray(from, at)]), end: offset + at + 1 };
      pieces = [];
      from = at + 1;
    }
    pieces.push(chunk.subarray(from));
    offset += chunk.length;
  }
}
