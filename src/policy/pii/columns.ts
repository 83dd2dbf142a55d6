/** In CSV and Markdown tables the keyword is the column's heading, however far above the value it stands. */
import { keepDigits } from './context.ts';
import type { PiiKind, PiiSpan } from './kinds.ts';

type Column = { kind: PiiKind; heading: RegExp; digits: [min: number, max: number] };
type Cell = { start: number; value: string };

function column(kind: PiiKind, words: string, digits: Column['digits']): Column {
  const heading = new RegExp(`^(?:[a-z]+[ _-])?(?:${words})(?:[ _-]?(?:number|num|no|#|\\d))?$`, 'i');
  return { kind, heading, digits };
}

const PLAIN = [
  column('PHONE', '(?:tele|cell|home|work|mobile)?phone|tel|mobile|fax', [6, 15]),
  column('SSN', 'ssn|social[ _-]?security', [9, 9]),
  column('CREDIT_CARD', '(?:credit)?card', [12, 19]),
];
const CONTEXTUAL = [
  column('ROUTING_NUMBER', 'routing', [9, 9]),
  column('DATE_OF_BIRTH', 'dob|birth[ _-]?(?:date|day)|date[ _-]?of[ _-]?birth', [4, 8]),
  column('BANK_ACCOUNT', 'account|acct', [8, 20]),
];

const HINT = /(?:phone|tel|mobile|fax|ssn|security|card|routing|dob|birth|account|acct)[\w #-]{0,8}"? *[,;|\t\r\n]/gi;
const MAX_HEADING_LINE = 4000;
const VALUE = /^[+(]{0,2}\d[\d ()./-]{2,30}\d$/;

export function findInColumns(text: string, contextual: boolean): PiiSpan[] {
  const known = contextual ? [...PLAIN, ...CONTEXTUAL] : PLAIN;
  const spans: PiiSpan[] = [];
  HINT.lastIndex = 0;
  for (let hint = HINT.exec(text); hint; hint = HINT.exec(text)) {
    let end = findLineEnd(text, hint.index);
    const line = text.slice(text.lastIndexOf('\n', hint.index) + 1, end);
    const delimiter = [',', ';', '|', '\t'].find((mark) => line.includes(mark));
    const headings = delimiter && line.length <= MAX_HEADING_LINE ? splitCells(line, delimiter) : [];
    const columns = headings.map(({ value }) => known.find(({ heading }) => heading.test(value)));
    while (delimiter && columns.some(Boolean) && end < text.length) {
      const from = end + 1;
      const row = text.slice(from, findLineEnd(text, from));
      const cells = splitCells(row, delimiter);
      if (cells.length !== columns.length) break;
      for (const [index, { start, value }] of cells.entries()) {
        const found = columns[index];
        if (found === undefined || !fits(found, value)) continue;
        spans.push({ start: from + start, end: from + start + value.length, kind: found.kind });
      }
      end = from + row.length;
    }
    HINT.lastIndex = end;
  }
  return spans;
}

function fits({ digits: [min, max] }: Column, value: string): boolean {
  return VALUE.test(value) && keepDigits(value).length >= min && keepDigits(value).length <= max;
}

function findLineEnd(text: string, from: number): number {
  const end = text.indexOf('\n', from);
  return end < 0 ? text.length : end;
}

function splitCells(line: string, delimiter: string): Cell[] {
  const cells: Cell[] = [];
  let [from, quoted] = [0, false];
  for (let at = 0; at <= line.length; at++) {
    if (line[at] === '"') quoted = !quoted;
    if (at < line.length && (quoted || line[at] !== delimiter)) continue;
    const raw = line.slice(from, at);
    const value = raw.trim().replace(/^\\?"|\\?"$/g, '');
    cells.push({ start: from + raw.indexOf(value), value });
    from = at + 1;
  }
  return cells;
}
