/** Finds structured personal data in text. docs/reference/boundary.md says what each kind covers. */
import { findIpv6 } from './addresses.ts';
import { findIbans, findIds } from './codes.ts';
import { findInColumns } from './columns.ts';
import { findEmails } from './emails.ts';
import type { PiiSpan } from './kinds.ts';
import { findNumbers } from './numbers.ts';
import { rewrite, undoEscapes } from './view.ts';

/** Replacing a value can uncover its neighbour. Only a contrived chain needs more rounds; the cap keeps it linear. */
const MAX_ROUNDS = 6;

/** Sorted spans that do not overlap. Once they are replaced by placeholders, a second call finds nothing. */
export function findPii(text: string, options: { contextual: boolean }): PiiSpan[] {
  let spans: PiiSpan[] = [];
  for (let round = 0; round < MAX_ROUNDS; round++) {
    const masked = rewrite(
      text,
      spans.map(({ start, end, kind }) => ({ start, end, text: `[${kind}_1]` })),
    );
    const found = scan(masked.text, options.contextual);
    if (found.length === 0) break;
    spans = settle([...spans, ...found.map(masked.toSource)]);
  }
  return spans;
}

function scan(source: string, contextual: boolean): PiiSpan[] {
  const { text, toSource } = undoEscapes(source);
  return [
    findEmails(text),
    findIbans(text),
    findIpv6(text),
    findNumbers(text, contextual),
    findIds(text),
    findInColumns(text, contextual),
  ]
    .flat()
    .map(toSource);
}

/** Of equal spans the one found first stays. Overlapping spans join, so that no part of either shows. */
function settle(spans: PiiSpan[]): PiiSpan[] {
  const kept: PiiSpan[] = [];
  for (const span of spans.sort((a, b) => a.start - b.start || b.end - a.end)) {
    const last = kept.at(-1);
    if (last === undefined || span.start >= last.end) kept.push(span);
    // A card on a diff's added line also reads as a shorter international phone.
    else if (span.end > last.end && last.kind === 'PHONE' && span.start === last.start + 1) Object.assign(last, span);
    else last.end = Math.max(last.end, span.end);
  }
  return kept;
}
