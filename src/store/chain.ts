import fs from 'node:fs';
import { FORMAT_VERSION, type LoggedEvent, type RunEvent } from '../core/events.ts';
import { sha256 } from '../core/hash.ts';
import { OperatorError } from '../core/problem.ts';
import { escapeCharacter } from '../core/text.ts';
import { readLines } from './lines.ts';
import type { LogPlaces } from './places.ts';
import { GENESIS, type Head, readSeal, type Seal } from './seal.ts';

const MAX_FAULTS = 50;

export interface ChainFault {
  /** Absent when the fault is in the log as a whole. */
  readonly line?: number;
  readonly message: string;
}

export interface Chain {
  /** The last event of the last whole append. */
  readonly head: Head;
  /** Empty when the chain is sound. At most the first 50. */
  readonly faults: readonly ChainFault[];
  /** Absent in a legacy run that was never resumed. */
  readonly seal?: Seal;
  /** An append that a crash cut short. Its events are not reported; resume sets it aside. */
  readonly torn?: { readonly offset: number; readonly line: number };
}

/** Chains one append onto `head`. */
export function chainEvents(
  head: Head,
  events: readonly RunEvent[],
): { head: Head; text: string; logged: LoggedEvent[] } {
  const ts = Date.now() / 1000;
  const logged: LoggedEvent[] = [];
  let last = head;
  let text = '';
  for (const [at, { kind, ...fields }] of events.entries()) {
    const more = at < events.length - 1 ? true : undefined;
    const event = { ts, seq: last.seq + 1, prev: last.sha256, kind, ...fields, more } as LoggedEvent;
    // Readers that split on every Unicode line break must still see one line.
    const line = JSON.stringify(event).replace(/[\u0085\u2028\u2029]/g, escapeCharacter);
    last = { seq: event.seq, sha256: sha256(line) };
    text += `${line}\n`;
    logged.push(event);
  }
  return { head: last, text, logged };
}

/** Streams a run's events, in constant memory, while checking each link and the seal. */
export async function readChain(places: LogPlaces, onEvent: (event: LoggedEvent) => void): Promise<Chain> {
  const found = readSeal(places.seal);
  const seal = typeof found === 'object' ? found : undefined;
  const size = fs.statSync(places.log).size;
  const faults: ChainFault[] = [];
  const fault = (message: string, line?: number): void => {
    if (faults.length < MAX_FAULTS) faults.push({ line, message });
  };
  let append: LoggedEvent[] = [];
  let last = GENESIS;
  let whole = { head: GENESIS, offset: 0, line: 0 };
  let line = 0;
  let fragment = false;
  let ours = false;

  const bounded = await readLines(places.log, (bytes, end) => {
    line++;
    const text = bytes.toString();
    if (fragment) fault('is not a JSON event', line - 1);
    fragment = false;
    if (text.trim() === '') return;
    const event = parseEvent(text);
    if (!event) {
      // Only a last line without its newline can be a crash's doing.
      fragment = end >= size && !endsLine(places.log, end);
      if (!fragment) fault('is not a JSON event', line);
      return;
    }
    if (event.prev !== last.sha256) fault('does not follow the line before it: one of them was changed', line);
    else if (event.seq !== last.seq + 1) fault(`is numbered ${event.seq}, not ${last.seq + 1}`, line);
    last = { seq: Number.isSafeInteger(event.seq) ? event.seq : last.seq + 1, sha256: sha256(bytes) };
    if (last.seq === seal?.seq && last.sha256 !== seal.sha256) fault('is not the line that was sealed', line);
    if (event.kind === 'run_configured') ours = requireKnownFormat(event.format_version);
    append.push(event);
    if (event.more && append.length < 100_000) return;
    for (const each of append) onEvent(each);
    append = [];
    whole = { head: last, offset: end, line };
  });

  if (!bounded) fault('is too long to be an event', line + 1);
  if (found === 'damaged') fault('seal.json is damaged');
  else if (found === 'missing' && ours) fault('seal.json is missing, so the end of the log cannot be trusted');
  else if (!seal && last.seq === 0) fault('the log is empty');
  else if (seal && whole.head.seq < seal.seq)
    fault(`the log ends at event ${whole.head.seq} of the ${seal.seq} sealed`);
  else if (seal?.closed && last.seq > seal.seq) fault(`${last.seq - seal.seq} events were added after it was sealed`);
  const torn = fragment || append.length > 0 ? { offset: whole.offset, line: whole.line + 1 } : undefined;
  return { head: whole.head, faults, seal, torn };
}

export function describeFault({ line, message }: ChainFault): string {
  return line === undefined ? message : `events.jsonl line ${line} ${message}`;
}

export function requireSoundChain(runId: string, { faults: [fault] }: Chain): void {
  if (!fault) return;
  throw new OperatorError('run.broken_chain', `The log of run ${runId} cannot be trusted: ${describeFault(fault)}.`, {
    next: `harnessie audit ${runId}`,
  });
}

/** Whether the byte before `end` is a newline. */
export function endsLine(file: string, end: number): boolean {
  const descriptor = fs.openSync(file, 'r');
  const byte = Buffer.alloc(1);
  fs.readSync(descriptor, byte, 0, 1, end - 1);
  fs.closeSync(descriptor);
  return byte[0] === 0x0a;
}

export function parseEvent(text: string): LoggedEvent | undefined {
  try {
    const value = JSON.parse(text);
    return typeof value?.kind === 'string' ? value : undefined;
  } catch {
    return undefined;
  }
}

export function requireKnownFormat(version: number): true {
  if (!(version > FORMAT_VERSION)) return true;
  throw new OperatorError(
    'run.newer_format',
    `This run is stored in format ${version}, and this Harnessie reads up to format ${FORMAT_VERSION}. Upgrade it.`,
  );
}
