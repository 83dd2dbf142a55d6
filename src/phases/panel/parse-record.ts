/** Reads a decision record as an editor saved it. Pure, and it never throws: `lintRecord` says what is wrong. */
import type { SectionHashes } from '../../core/events/panel.ts';
import { sha256 } from '../../core/hash.ts';
import type { Arbitration, DecisionRecord, Field, RecordedPosition, Section, SectionName } from './record.ts';

const GUIDANCE = /^<!-- To arbitrate\b.*-->$/;
const KEY_LINE = /^[-*+•–]\s+(decided[\s-]by|\w+)\s*:(.*)$/is;
const QUOTED = /^(?:"(.*)"|'(.*)'|“(.*)”|‘(.*)’)$/;

export function parseRecord(text: string): DecisionRecord {
  const lines = text
    .replace(/^\uFEFF/, '')
    .split(/\r\n?|\n/)
    .map((line) => line.trimEnd());
  const front = readFrontMatter(lines);
  const sections = findSections(lines);
  return {
    lines,
    front,
    sections,
    status: front.get('status')?.value.toLowerCase() ?? '',
    question: unquote(sections.Question?.lines ?? []),
    positions: splitEntries(sections.Positions, /^### Position: (.+)$/).map(readPosition),
    objections: splitEntries(sections.Objections, /^### Objection: (.+) to the record$/).map(({ name, lines }) => ({
      by: name,
      text: unquote(lines),
    })),
    arbitration: readArbitration(sections.Arbitration ?? { line: 1, lines: [] }),
  };
}

export function hashSections({ sections }: DecisionRecord): SectionHashes {
  const hash = (name: SectionName): string => sha256(sections[name]?.lines.filter(Boolean).join('\n') ?? '');
  return {
    question_sha256: hash('Question'),
    positions_sha256: hash('Positions'),
    objections_sha256: hash('Objections'),
  };
}

function readFrontMatter(lines: readonly string[]): Map<string, Field> {
  const front = new Map<string, Field>();
  const start = lines.findIndex(Boolean);
  const end = lines[start] === '---' ? lines.indexOf('---', start + 1) : -1;
  for (let at = start + 1; at < end; at++) {
    const [, key, value = ''] = /^(\w+)\s*:(.*)$/.exec(lines[at] ?? '') ?? [];
    if (key) front.set(key.toLowerCase(), { value: value.trim().replace(QUOTED, '$1$2$3$4'), line: at + 1 });
  }
  return front;
}

/**
 * A question that is not quoted may hold any heading, and the operator's decision may too. So the
 * positions start at the last of their headings that has a position under it, and the rest follow in order.
 */
function findSections(lines: readonly string[]): DecisionRecord['sections'] {
  const lower = lines.map((line) => line.toLowerCase());
  const lastPosition = lines.findLastIndex((line) => line.startsWith('### Position: '));
  const starts: [SectionName, number][] = [];
  let from = 0;
  for (const name of ['Context', 'Question', 'Positions', 'Objections', 'Arbitration'] as const) {
    const heading = `## ${name.toLowerCase()}`;
    const at = name === 'Positions' ? lower.lastIndexOf(heading, lastPosition) : lower.indexOf(heading, from);
    if (at < from) continue;
    starts.push([name, at]);
    from = at + 1;
  }
  const evidence = lower.lastIndexOf('## evidence');
  const end = evidence >= from ? evidence : lines.length;
  return Object.fromEntries(
    starts.map(([name, at], index) => [
      name,
      { line: at + 1, lines: lines.slice(at + 1, starts[index + 1]?.[1] ?? end) },
    ]),
  );
}

interface Entry {
  readonly name: string;
  readonly lines: string[];
}

function splitEntries(section: Section | undefined, heading: RegExp): Entry[] {
  const entries: Entry[] = [];
  for (const line of section?.lines ?? []) {
    const name = heading.exec(line)?.[1];
    if (name) entries.push({ name, lines: [] });
    else entries.at(-1)?.lines.push(line);
  }
  return entries;
}

function readPosition({ name: label, lines }: Entry): RecordedPosition {
  const keys = new Map<string, string>();
  let at = 0;
  // The summary is the last key, so prose that looks like a key is prose.
  for (; at < lines.length && !keys.has('summary'); at++) {
    const [, key, value = ''] = KEY_LINE.exec(lines[at] ?? '') ?? [];
    if (key) keys.set(key, value.trim());
    else if (lines[at]) break;
  }
  const get = (key: string): string => keys.get(key) ?? '';
  return {
    label,
    agent: get('agent'),
    model: get('model'),
    provider: get('provider'),
    endpoint: get('endpoint'),
    stance: get('stance'),
    option: get('option'),
    summary: get('summary'),
    unfinished: get('unfinished'),
    prose: unquote(lines.slice(at)),
  };
}

/** Whatever the section holds besides the name and the date is the decision, so none of the operator's words are lost. */
function readArbitration({ line: heading, lines }: Section): DecisionRecord['arbitration'] {
  const blank = { value: '', line: heading };
  const fields: Record<keyof Arbitration, Field> = { decided_by: blank, date: blank, decision: blank };
  const words: string[] = [];
  let opened: number | undefined;
  for (const [at, text] of lines.entries()) {
    const [, written = '', rest = ''] = KEY_LINE.exec(text) ?? [];
    const [key, value, line] = [written.toLowerCase().replace(/\W/, '_'), rest.trim(), heading + at + 1];
    if (key === 'decision') {
      opened ??= line;
      if (value) words.push(value);
    } else if ((key === 'decided_by' || key === 'date') && !(fields[key].value && value)) {
      if (!fields[key].value) fields[key] = { value, line };
    } else if (!GUIDANCE.test(text)) words.push(text);
  }
  const whole = words.join('\n').trim();
  const decision = /\n(?! {2}|\n)/.test(whole) ? whole : whole.replaceAll('\n  ', '\n');
  return { ...fields, decision: opened === undefined ? blank : { value: decision, line: opened } };
}

function unquote(lines: readonly string[]): string {
  return lines
    .map((line) => line.replace(/^> ?/, ''))
    .join('\n')
    .trim();
}
