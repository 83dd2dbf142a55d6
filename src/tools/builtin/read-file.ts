import { createHash } from 'node:crypto';
import type { FileHandle } from 'node:fs/promises';
import * as z from 'zod';
import { hasColour } from '../../core/colour.ts';
import type { Sighting } from '../../core/results/conversation.ts';
import { findPrivateKeys } from '../../policy/secrets/private-keys.ts';
import { defineTool, EVERY_ROLE, output } from '../tool.ts';
import { readBytes, refusePath, withPath, withTextFile } from './file-access.ts';
import { countLines, mergeSightings } from './sightings.ts';

const MAX_FILE_BYTES = 2 ** 30;
const MAX_CHARACTERS = 100_000;
/** Together they leave room for the notices. */
const HEAD_CHARACTERS = 89_000;
const TAIL_CHARACTERS = 10_000;
const MAX_BYTES_PER_CHARACTER = 4;
/** Farther than the first line of any private key is from its last. */
const KEY_REACH_BYTES = 65_536;
const NEWLINE = 0x0a;
const COLOUR_NOTE = '\n[The file holds colour codes, which are left out here. `cat -v` shows them.]';

/** Lines `first` to `last` of a file, which are its bytes from `start` up to `end`. */
interface Span extends Pick<Sighting, 'hash' | 'totalLines'> {
  readonly first: number;
  readonly last: number;
  readonly start: number;
  readonly end: number;
}

export const readFile = defineTool({
  name: 'read_file',
  description: 'Read a text file, or `limit` lines from line `offset`.',
  effect: 'read',
  roles: EVERY_ROLE,
  schema: z.strictObject({
    path: z.string(),
    offset: z.int().min(1).optional(),
    limit: z.int().min(1).optional(),
  }),
  run: ({ path, offset = 1, limit = Number.POSITIVE_INFINITY }, context) =>
    withPath(context, path, (target) =>
      withTextFile(target, MAX_FILE_BYTES, async (file) => {
        const span = await findSpan(file, offset, offset + limit - 1, context.signal);
        const { hash, totalLines } = span;
        if (offset > Math.max(totalLines, 1))
          return refusePath(target, `ends at line ${totalLines}, before that offset.`);
        const { text, lines } = await readSpan(file, { ...span, start: await startOutsideKey(file, span) });
        const seen = { path: target.path, hash, totalLines, lines };
        const sighting = mergeSightings(context.sightings.get(target.path), seen);
        return output(text + describeSpan(span) + (hasColour(text) ? COLOUR_NOTE : ''), { sighting });
      }),
    ),
});

/** One pass in constant memory. */
async function findSpan(file: FileHandle, first: number, last: number, signal: AbortSignal): Promise<Span> {
  const hash = createHash('sha256');
  const buffer = Buffer.allocUnsafe(2 ** 18);
  let [size, newlines, start, end, unended] = [0, 0, 0, 0, false];
  for (;;) {
    signal.throwIfAborted();
    const chunk = buffer.subarray(0, (await file.read(buffer, 0, buffer.length, size)).bytesRead);
    if (chunk.length === 0) break;
    hash.update(chunk);
    for (let at = chunk.indexOf(NEWLINE); at !== -1; at = chunk.indexOf(NEWLINE, at + 1)) {
      newlines++;
      if (newlines === first - 1) start = size + at + 1;
      if (newlines === last) end = size + at + 1;
    }
    size += chunk.length;
    unended = chunk.at(-1) !== NEWLINE;
  }
  const totalLines = newlines + Number(unended);
  return { hash: hash.digest('hex'), totalLines, first, last: Math.min(last, totalLines), start, end: end || size };
}

/** Lines from the middle of a private key match no pattern, so a range that starts there gets the key's header too. */
async function startOutsideKey(file: FileHandle, { start }: Span): Promise<number> {
  if (start === 0) return 0;
  const from = Math.max(0, start - KEY_REACH_BYTES);
  const around = (await readBytes(file, from, start + KEY_REACH_BYTES)).toString('latin1');
  const key = findPrivateKeys(around).find((span) => from + span.start < start && start < from + span.end);
  return key ? from + key.start : start;
}

/** `lines` are those that `text` shows in full. */
async function readSpan(file: FileHandle, span: Span): Promise<{ text: string; lines: Sighting['lines'] }> {
  const { first, last, start, end } = span;
  const front = String(await readBytes(file, start, Math.min(end, start + MAX_CHARACTERS * MAX_BYTES_PER_CHARACTER)));
  if (front.length <= MAX_CHARACTERS) return { text: front, lines: [[first, last]] };
  const back = String(await readBytes(file, end - TAIL_CHARACTERS * MAX_BYTES_PER_CHARACTER, end));
  const [head, tail] = [front.slice(0, HEAD_CHARACTERS), back.slice(-TAIL_CHARACTERS)];
  const headLines = head.slice(0, head.lastIndexOf('\n') + 1);
  const tailLines = tail.includes('\n') ? tail.slice(tail.indexOf('\n') + 1) : '';
  const [from, to] = [first + countLines(headLines), last - countLines(tailLines)];
  const notice = `[clipped: lines ${from}-${to} are left out or cut short here. ${adviseNextRead(span, from)}]`;
  // A cut inside a line drops the broken word: half a secret would not be recognised and redacted.
  const shownHead = headLines || `${head.replace(/\S{1,200}$/, '')}\n`;
  const shownTail = tailLines || tail.replace(/^\S{1,200}/, '');
  return {
    text: `${shownHead}${notice}\n${shownTail}`.toWellFormed(),
    lines: [
      [first, from - 1],
      [to + 1, last],
    ],
  };
}

function adviseNextRead({ first, last }: Span, firstMissing: number): string {
  if (firstMissing > first) return `Read on with offset=${firstMissing}.`;
  if (first === last) return 'This line is too long to show whole.';
  return `Line ${first} is very long: read it alone with limit=1, or read on with offset=${first + 1}.`;
}

function describeSpan({ first, last, totalLines }: Span): string {
  if (totalLines === 0) return '[The file is empty.]';
  if (first === 1 && last === totalLines) return '';
  return `\n[Lines ${first}-${last} of ${totalLines}.${last < totalLines ? ` Read on with offset=${last + 1}.` : ''}]`;
}
