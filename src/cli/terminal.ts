/** The only writer of standard output and error. Every line is sanitised here, and coloured afterwards. */
import fs from 'node:fs';
import { isatty } from 'node:tty';
import { errorCode } from '../core/problem.ts';
import { encodeJson, sanitise } from './sanitise.ts';

const COLOURS = { good: 32, bad: 31, warn: 33, quiet: 2, strong: 1 };
const ERASE_LINE = '\r\x1b[2K';

export type Tone = keyof typeof COLOURS;
export type Line = string | { readonly text: string; readonly tone: Tone };

const loss = new AbortController();
/** Aborts, with the system's error, once output can no longer be written. */
export const outputLost = loss.signal;
const closed = new Set<number>();
let liveLine = '';
/** What waits to be printed while a question is open. */
let held: [descriptor: number, lines: readonly Line[]][] | undefined;

export function toned(tone: Tone, text: string): Line {
  return { tone, text };
}

/** Text of several lines. The indent keeps it from passing for the harness's own words. */
export function block(text: string, indent: string): string[] {
  return text
    .trimEnd()
    .split(/\r*\n/)
    .map((line) => (line === '' ? '' : indent + line));
}

export function print(lines: readonly Line[]): void {
  writeLines(1, lines);
}

export function printAside(lines: readonly Line[]): void {
  writeLines(2, lines);
}

export function printJson(value: object): void {
  write(1, `${encodeJson(value)}\n`);
}

/** For text that this program wrote whole, such as its help. */
export function printVerbatim(text: string): void {
  write(1, text);
}

export function hasLiveLine(): boolean {
  return isCapable(2);
}

/** Keeps one line below everything else that is printed. The empty text removes it. */
export function setLiveLine(text: string): void {
  if (!hasLiveLine() || (text === '' && liveLine === '')) return;
  // With wrapping off, a line of any width stays on the one row that is erased.
  liveLine = text && `\x1b[?7l${render(2, toned('quiet', text))}\x1b[?7h`;
  if (!held) write(2, ERASE_LINE + liveLine);
}

/** Shows a question, and keeps all other output back until `answer` settles. One at a time. */
export async function holdForQuestion<T>(lines: readonly Line[], prompt: string, answer: Promise<T>): Promise<T> {
  printAside(lines);
  write(2, (liveLine && ERASE_LINE) + render(2, toned('strong', prompt)));
  held = [];
  try {
    return await answer;
  } finally {
    const waiting = held;
    held = undefined;
    write(2, `\n${liveLine}`);
    for (const [descriptor, later] of waiting) writeLines(descriptor, later);
  }
}

function isCapable(descriptor: number): boolean {
  return isatty(descriptor) && process.env.TERM !== 'dumb';
}

function render(descriptor: number, line: Line): string {
  if (typeof line === 'string') return sanitise(line);
  const text = sanitise(line.text);
  return !process.env.NO_COLOR && isCapable(descriptor) ? `\x1b[${COLOURS[line.tone]}m${text}\x1b[0m` : text;
}

function writeLines(descriptor: number, lines: readonly Line[]): void {
  if (lines.length === 0) return;
  if (held) {
    held.push([descriptor, lines]);
    return;
  }
  if (liveLine) write(2, ERASE_LINE);
  write(descriptor, lines.map((line) => `${render(descriptor, line)}\n`).join(''));
  if (liveLine) write(2, liveLine);
}

/** It blocks, so a slow reader cannot make a long audit pile up in memory. */
function write(descriptor: number, text: string): void {
  const bytes = Buffer.from(text);
  for (let sent = 0; sent < bytes.length && !closed.has(descriptor); ) {
    try {
      sent += fs.writeSync(descriptor, bytes, sent);
    } catch (error) {
      if (errorCode(error) === 'EAGAIN') {
        Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 2);
      } else {
        closed.add(descriptor);
        loss.abort(error);
      }
    }
  }
}
