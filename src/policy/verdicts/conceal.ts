/**
 * Takes an exam out of a verifier's words before a worker reads them. A worker who learned a probe's input or its
 * answer could special-case it. This finds copies, not paraphrases, so the verifier is also asked to give none.
 */

import type { Exam, ProbeResult } from '../../core/results/exam.ts';

const MARK = '[hidden]';
/** A shorter line, such as `}`, tells nothing. */
const SHORTEST_LINE = 8;
const LONGEST_LITERAL = 400;
const NUMBER = /(?<![\p{L}\p{N}_.])\d+(?:\.\d+)?/gu;
/** A call or a list that holds a literal, such as `add(1, 1)` or `[3, 1]`. */
const GROUPS = [/[\w$]{0,80}\([^()\n]{0,200}\)/g, /\[[^[\],\n]{0,200},[^[\]\n]{0,200}\]/g];
/** Each kind of quote is read by itself, because one kind stands inside another. */
const STRINGS = [/"([^"\n]{2,})"/g, /'([^'\n]{2,})'/g, /`([^`\n]{2,})`/g, /\\"([^"\n]{2,}?)\\"/g];
const WORD = /[\p{L}\p{N}_][\p{L}\p{N}_@.-]*[\p{L}\p{N}]/gu;
const PLAIN_WORD = /^[a-z]+$|^[\d.]+$/;
const IGNORED = /[\s"'`\\]+/g;
const COMPARED = /[^\s"'`\\]+/g;

type Place = [start: number, end: number];

/** `work` is what the worker already knows: its task, its changes and the names of the files. */
export function concealer(exam: Exam, results: readonly ProbeResult[], work: string): (text: string) => string {
  const sources = exam.probes.flatMap(({ command, expect, files = {} }) => [
    command,
    expect,
    ...Object.entries(files).flat(),
  ]);
  const outputs = results.map(({ output }) => output);
  const errors = results.map((result) => result.errors);
  const all = [...sources, ...outputs, ...errors];
  // Only the goal excuses a value. A worker could list guesses in its work, and see which of them come back.
  const values = [...all.flatMap(listPieces), ...[...sources, ...outputs].flatMap(listValues)];
  const names = [
    ...[...sources, ...outputs].flatMap(listNames),
    ...exam.probes.flatMap(({ command }) => listArguments(command)),
  ];
  const [inGoal, inWork] = [searchIn(exam.goal), searchIn(`${exam.goal}\n${work}`)];
  const secrets = [
    ...[...new Set(values)].filter((value) => inGoal(value).length === 0),
    ...[...new Set(names)].filter((name) => inWork(name.replace(/^\.\//, '')).length === 0),
  ];
  return (text) => cover(text, secrets);
}

function listPieces(text: string): string[] {
  const lines = text.split('\n').map((line) => line.trim());
  return [text.trim(), ...lines.filter((line) => line.length >= SHORTEST_LINE)].filter(Boolean);
}

function listValues(text: string): string[] {
  const numbers = (text.match(NUMBER) ?? []).filter((number) => number.length > 1);
  const grouped = numbers.map((number) => number.replace(/^\d{4,}/, (whole) => BigInt(whole).toLocaleString('en')));
  const groups = GROUPS.flatMap((pattern) => text.match(pattern) ?? []).filter((group) =>
    /[([,]\s*[-\d"'`]/.test(group),
  );
  return [...numbers, ...grouped, ...(text.match(/(?<![\w)-])-\d(?![\w.])/g) ?? []), ...groups];
}

/** Quoted text, and words that would not turn up in a sentence by chance. */
function listNames(text: string): string[] {
  const strings = STRINGS.flatMap((pattern) => Array.from(text.matchAll(pattern), ([, inner = '']) => inner.trim()));
  const words = (text.match(WORD) ?? []).filter((word) => word.length > 2 && !PLAIN_WORD.test(word));
  return [...strings, ...words].filter((name) => name.length > 1 && name.length <= LONGEST_LITERAL);
}

/** A program's inputs need no quotes. */
function listArguments(command: string): string[] {
  const bare = command.replace(/"(?:[^"\\]|\\.)*"|'[^']*'|<<[\s\S]*/g, ' ');
  const words = bare.split(/[|;&\n]+/).flatMap((part) =>
    part
      .trim()
      .split(/[\s=]+/)
      .slice(1),
  );
  return words.filter((word) => word.length > 3 && !word.startsWith('-'));
}

/** Finds where `text` holds a secret, in any spacing and with any quotes, and not within a longer word or number. */
function searchIn(text: string): (secret: string) => Place[] {
  const squeezed = text.replace(IGNORED, '');
  let origins: number[] | undefined;
  return (secret) => {
    const wanted = secret.replace(IGNORED, '');
    const places: Place[] = [];
    if (wanted === '') return places;
    for (let at = squeezed.indexOf(wanted); at !== -1; at = squeezed.indexOf(wanted, at + 1)) {
      origins ??= listOrigins(text);
      const [start, end] = [origins[at] ?? 0, (origins[at + wanted.length - 1] ?? 0) + 1];
      if (!isInsideWord(text, start) && !isInsideWord(text, end)) places.push([start, end]);
    }
    return places;
  };
}

/** Where each character that is compared stands in the text. */
function listOrigins(text: string): number[] {
  const origins: number[] = [];
  for (const { 0: run, index } of text.matchAll(COMPARED))
    for (let at = 0; at < run.length; at++) origins.push(index + at);
  return origins;
}

function isInsideWord(text: string, at: number): boolean {
  return at > 0 && /^(?:[A-Za-z]{2}|\d{2})$/.test(text.slice(at - 1, at + 1));
}

function cover(text: string, secrets: readonly string[]): string {
  const places = secrets.flatMap(searchIn(text)).sort(([a], [b]) => a - b);
  let shown = '';
  let done = 0;
  for (const [start, end] of places) {
    if (start > done || shown === '') shown += text.slice(done, start) + MARK;
    done = Math.max(done, end);
  }
  return shown + text.slice(done);
}
