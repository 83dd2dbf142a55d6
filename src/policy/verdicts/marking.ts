/** What an exam's results mean: which probes are broken, which block the work, and which may be withdrawn. */

import { clip } from '../../core/clip.ts';
import { dropColour, hasColour } from '../../core/colour.ts';
import type { DraftProbe, Exam, ProbeResult, ProbeRun } from '../../core/results/exam.ts';
import type { Withdrawal } from '../../core/verdict.ts';
import { findMissingRunner } from '../tests/missing-runner.ts';

const QUOTED_WORDS = 3;
const SHOWN_CHARACTERS = 600;
/** The shell, Node and Python, when the text of the command itself does not parse. */
const OWN_SYNTAX = [
  /^\S*sh: (?:-c: )?(?:line )?\d+: (?:syntax error|unexpected EOF)/im,
  /^(?:file:\S*)?\[eval\d*\]:\d+\n(?:.*\n){1,8}?SyntaxError: (?!The requested module|Named export|.*JSON)/,
  /^ {2}File "<string>", line \d+\n(?: {4}.*\n)*(?:Syntax|Indentation)Error/,
];

export function normaliseOutput(text: string): string {
  return text.replaceAll('\r\n', '\n').trim();
}

function quoteOutput(output: string): string {
  const quoted = JSON.stringify(clip(dropColour(output), SHOWN_CHARACTERS));
  return hasColour(output) ? `${quoted} with colour codes` : quoted;
}

/** Why a probe proves nothing, from two runs on the old code. To fail there for want of the goal is no fault. */
export function findRunFault(probe: DraftProbe, goal: string, first: ProbeRun, second: ProbeRun): string | undefined {
  const { command, basis } = probe;
  const [printed, again] = [first, second].map(({ output }) => quoteOutput(output));
  if (first.output !== second.output || first.passed !== second.passed)
    return `its output varies: ${printed}, then ${again}`;
  if (first.passed) return undefined;
  const errors = clip(first.errors.trim(), SHOWN_CHARACTERS);
  if (OWN_SYNTAX.some((pattern) => pattern.test(first.errors))) return `its command does not parse: ${errors}`;
  const missing = findMissingRunner({ command, exitCode: first.exitCode, output: first.errors }, '');
  if (missing && !quotes(goal, missing.split('/').at(-1) ?? '')) return `it needs ${missing}, which is not installed`;
  if (basis !== 'old') return undefined;
  const outcome = first.timedOut ? 'ran out of time' : `printed ${printed}`;
  return `its basis is old, but on the old code it ${outcome}${errors && `, with the errors: ${errors}`}`;
}

/** What the operator has `said` since counts as words of the goal. */
export function findWithdrawalFault(
  exam: Exam | undefined,
  { probe, reason }: Withdrawal,
  said: readonly string[] = [],
): string | undefined {
  const found = exam?.probes[probe - 1];
  if (!exam || !found) return `There is no probe ${probe}.`;
  if (found.basis !== 'old' || [exam.goal, ...said].some((words) => quotes(reason, words))) return undefined;
  return (
    `Probe ${probe} guards what the old code did. To withdraw it, quote in the reason at least ${QUOTED_WORDS} ` +
    'running words of the goal, or of a message from the operator, that allow the change. If there are none, let it stand.'
  );
}

/** The numbers of the probes that fail the work. One that has no result has not passed. */
export function findBlocking(exam: Exam, results: readonly ProbeResult[], withdrawn: readonly Withdrawal[]): number[] {
  const cleared = new Set([...results.filter(({ passed }) => passed), ...withdrawn].map(({ probe }) => probe));
  return exam.probes.flatMap(({ basis }, at) => (basis === 'guess' || cleared.has(at + 1) ? [] : [at + 1]));
}

function quotes(text: string, source: string): boolean {
  const words = splitWords(source);
  const length = Math.min(QUOTED_WORDS, words.length);
  const said = ` ${splitWords(text).join(' ')} `;
  return words.some(
    (_, at) => at + length <= words.length && said.includes(` ${words.slice(at, at + length).join(' ')} `),
  );
}

function splitWords(text: string): string[] {
  const segments = new Intl.Segmenter('en', { granularity: 'word' }).segment(text.toLowerCase());
  return [...segments].filter(({ isWordLike }) => isWordLike).map(({ segment }) => segment);
}
