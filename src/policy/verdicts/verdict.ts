import type { Claim, Verdict } from '../../core/verdict.ts';
import { countDoubts, readClaims } from './report-claims.ts';
import { type FoundObject, findJsonObjects } from './report-json.ts';

export interface VerdictOutcome {
  readonly outcome: 'met' | 'unmet' | 'unverifiable' | 'incomplete' | 'unreadable';
  readonly reasons: string;
}

const MAX_REASONS = 2000;
const MAX_VERDICTS = 20;
const MAX_COMPARED_VALUES = 20;
const JSON_ANSWER = /"passed"\s*:\s*("[^"]{0,40}"|\w*)/gi;
/** How a verdict looks when it is not valid JSON: other quotes, escaped quotes, or none. */
const LOOSE_ANSWER = /passed(?:\\?["'”’]\s*:\s*\\?["'“‘]?\s*(\w*)|\**\s*[:=][\s*"']*(false|no)\b)/gi;

/**
 * A JSON object with `passed` or with claims, anywhere in the report. `quotable` is text that the verifier saw and did
 * not write. A passing verdict found there may be a quotation, so it proves nothing.
 */
export function readReportVerdict(report: string, quotable: readonly string[]): Verdict {
  const objects = findJsonObjects(report);
  const verdicts = objects
    .map(({ value }) => value)
    .filter((value) => hasAnswer(value) || readClaims(value).length > 0);
  const last = verdicts.at(-1);
  if (!last) return unreadable('The report holds no verdict.');
  if (verdicts.length > MAX_VERDICTS) return unreadable(`The report holds more than ${MAX_VERDICTS} verdicts.`);
  const passed = passes(last);
  const passing = verdicts.filter(passes);
  const conflicts = passed
    ? isContradicted(report, objects, verdicts)
    : passing.length > 0 || (!isTrue(last.passed) && answersBothWays(last, objects));
  if (conflicts) return unreadable('The report holds verdicts that conflict.');
  if (passed && isQuoted(passing, quotable)) {
    return unreadable('The passing verdict also stands in text that the verifier was shown, so it may be a quotation.');
  }
  const claims = listRequired(last);
  if (hasAnswer(last) && claims.every(isMet)) return { form: 'whole', passed, reasons: readReasons(last.reasons) };
  return { form: 'claims', claims };
}

function hasAnswer(verdict: FoundObject['value']): boolean {
  return Object.hasOwn(verdict, 'passed');
}

function listRequired(verdict: FoundObject['value']): Claim[] {
  return readClaims(verdict).flatMap(({ required, ...claim }) => (required ? [claim] : []));
}

function isMet({ status }: Claim): boolean {
  return status === 'met';
}

/** A claim that is not met outweighs `"passed": true`. */
function passes(verdict: FoundObject['value']): boolean {
  return listRequired(verdict).every(isMet) && (!hasAnswer(verdict) || isTrue(verdict.passed));
}

function isContradicted(
  report: string,
  objects: readonly FoundObject[],
  verdicts: readonly FoundObject['value'][],
): boolean {
  if (!verdicts.flatMap(listRequired).every(isMet)) return true;
  const claims = verdicts.flatMap(readClaims);
  if (claims.length > 0 && countDoubts(decodeEscapes(report)) > claims.filter((claim) => !isMet(claim)).length)
    return true;
  // A test runner's count, such as `"passed": 12`, contradicts nothing.
  return listAnswers(report, objects).some((answer) => !isTrue(answer) && !/^[1-9]\d*$/.test(answer));
}

/** With `wanted`, the criteria are a list of that length, and claims answer its items by position. */
export function judgeVerdict(verdict: Verdict, wanted?: number): VerdictOutcome {
  if (verdict.form === 'unreadable') return { outcome: 'unreadable', reasons: verdict.reasons };
  if (verdict.form === 'whole') return { outcome: verdict.passed ? 'met' : 'unmet', reasons: verdict.reasons };
  const { claims, regressions = [] } = verdict;
  const faults = claims.flatMap((claim, index) => (isShown(claim) ? [] : [describeClaim(claim, index)]));
  faults.push(
    ...regressions.map(({ what, evidence }) => `Regression: ${what}: ${evidence.trim() || 'no evidence given'}`),
  );
  const miscounted = wanted ? claims.length !== wanted : claims.length === 0;
  if (miscounted) faults.push(`Answers given: ${claims.length}. Answers needed: ${wanted || 'at least 1'}.`);
  if (faults.length === 0) return { outcome: 'met', reasons: claims.map(describeClaim).join('\n') };
  const reasons = faults.join('\n');
  if (regressions.length > 0 || claims.some(({ status }) => status === 'unmet')) return { outcome: 'unmet', reasons };
  return { outcome: miscounted ? 'incomplete' : 'unverifiable', reasons };
}

function isShown({ status, evidence }: Claim): boolean {
  return status === 'met' && evidence.trim() !== '';
}

function describeClaim({ claim, status, evidence }: Claim, index: number): string {
  return `${index + 1}. [${status}] ${claim}: ${evidence.trim() || 'no evidence given'}`;
}

function unreadable(reasons: string): Verdict {
  return { form: 'unreadable', reasons };
}

function isTrue(value: unknown): boolean {
  return value === true || (typeof value === 'string' && value.trim().toLowerCase() === 'true');
}

function readReasons(value: unknown): string {
  const parts = (Array.isArray(value) ? value : [value]).filter((part) => part !== undefined && part !== null);
  const texts = parts.map((part) => (typeof part === 'string' ? part : listValues(part).join(', ')));
  return texts.join('; ').slice(0, MAX_REASONS).toWellFormed();
}

/** Every value given for `passed`, including those that parsing loses: repeated keys, nested and broken objects. */
function listAnswers(report: string, objects: readonly FoundObject[]): string[] {
  const ends = [0, ...objects.map(({ start, source }) => start + source.length)];
  const prose = ends.map((end, index) => report.slice(end, objects[index]?.start)).join('{}');
  const loose = Array.from(decodeEscapes(prose).matchAll(LOOSE_ANSWER), (match) => match[1] ?? match[2] ?? '');
  return [...objects.flatMap(({ source }) => listJsonAnswers(source)), ...loose];
}

function listJsonAnswers(source: string): string[] {
  return Array.from(decodeEscapes(source).matchAll(JSON_ANSWER), ([, answer = '']) => answer.replaceAll('"', ''));
}

/** Whether a failing verdict repeats its key. Its nested objects may well pass: one check among several. */
function answersBothWays(verdict: FoundObject['value'], objects: readonly FoundObject[]): boolean {
  const source = objects.findLast(({ value }) => value === verdict)?.source ?? '';
  const body = source.slice(1);
  const nested = findJsonObjects(body).flatMap((object) => listJsonAnswers(object.source));
  return listJsonAnswers(body).filter(isTrue).length > nested.filter(isTrue).length;
}

/** Compares value by value, on letters and digits alone, so that no layout, key order or diff marker hides a copy. */
function isQuoted(verdicts: readonly FoundObject['value'][], quotable: readonly string[]): boolean {
  const prints = verdicts.map((verdict) => listValues(verdict).map(squeeze));
  return quotable.map(squeeze).some((text) => prints.some((print) => print.every((part) => text.includes(part))));
}

/** The first plain values as JSON, outermost first, each with its key. There is no recursion for nesting to exhaust. */
function listValues(root: unknown): string[] {
  const values: string[] = [];
  const queue: [label: string, value: unknown][] = [['', root]];
  for (const [label, value] of queue) {
    if (values.length === MAX_COMPARED_VALUES) break;
    if (value === null || typeof value !== 'object') values.push(label + JSON.stringify(value));
    else for (const [key, field] of Object.entries(value)) queue.push([Array.isArray(value) ? '' : `${key}: `, field]);
  }
  return values;
}

function squeeze(text: string): string {
  return decodeEscapes(text)
    .replace(/\\[bfnrt]/g, '')
    .replace(/[^\p{L}\p{N}]/gu, '')
    .toLowerCase();
}

function decodeEscapes(text: string): string {
  return text.replace(/\\u([0-9a-fA-F]{4})/g, (_, hex: string) => String.fromCharCode(Number.parseInt(hex, 16)));
}
