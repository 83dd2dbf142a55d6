/** Finds and edits the claims in a ledger's text, and leaves every other character as the operator wrote it. */
import { isMap, isScalar, type Pair, type ParsedNode, parseDocument, type YAMLMap } from 'yaml';
import { canClaim } from '../../policy/authority/ownership.ts';
import { resolvePlain } from '../documents/yaml-scalar.ts';

/** Where claims go: the text becomes `head`, the new entries with `gap` between them, and `tail`. */
export interface Slot {
  readonly head: string;
  readonly gap: string;
  readonly tail: string;
  readonly isFlow: boolean;
}

interface ClaimBlock {
  readonly claims: Map<string, string>;
  /** The offset of the `files` key, and the end of the last entry's line, before its line break. */
  readonly start: number;
  readonly end: number;
  readonly indent: string;
}

type Entry = Pair<ParsedNode, ParsedNode | null>;

/** YAML allows a key without `?` 1,024 characters. */
const MAX_KEY = 1000;
const WORD = String.raw`[\p{L}\p{N}_.](?:[\p{L}\p{N}\p{M}_./@+ ()[\]-]*[\p{L}\p{N}\p{M}_)\]])?`;
const SCALAR = String.raw`${WORD}|"(?:[^"\\\p{Cc}]|\\["\\bfnrt]|\\u[\da-f]{4})+"|'[^'\p{Cc}]+'`;
const LINE_END = String.raw`(?: +#[^\r\n]*| *)(?=\r?\n|$)`;
const BLOCK_START = new RegExp(String.raw`(?<=^\ufeff?|\n)files:${LINE_END}`);
const BLOCK_LINE = new RegExp(String.raw`\r?\n(?:( +)(${SCALAR}): +(${SCALAR})|#[^\r\n]*)?${LINE_END}`, 'uy');

/** Reads a `files` block of one plain claim a line, far faster than a YAML parser. Any other form gives nothing. */
export function scanClaims(text: string): ClaimBlock | undefined {
  const opening = BLOCK_START.exec(text);
  if (!opening) return undefined;
  const claims = new Map<string, string>();
  let [at, end, indent] = [opening.index + opening[0].length, 0, ''];
  BLOCK_LINE.lastIndex = at;
  for (let line = BLOCK_LINE.exec(text); line; line = BLOCK_LINE.exec(text)) {
    at = BLOCK_LINE.lastIndex;
    const [, spaces, key, value] = line;
    if (!spaces || !key || !value) continue;
    const path = unquote(key);
    indent ||= spaces;
    if (spaces !== indent || key.length > MAX_KEY || claims.has(path) || !canClaim(path)) return undefined;
    if (typeof resolvePlain(value) !== 'string') return undefined;
    claims.set(path, unquote(value));
    end = at;
  }
  const isWhole = /^(?:$|\r?\n[a-z])/.test(text.slice(at, at + 3));
  return isWhole && claims.size > 0 ? { claims, start: opening.index, end, indent } : undefined;
}

/** The text must be a valid ledger. The result is a proposal, which the caller reads back before writing it. */
export function findSlot(text: string): Slot {
  const eol = /\r\n/.test(text) ? '\r\n' : '\n';
  const block = (head: string, indent: string, tail: string): Slot => {
    const gap = eol + indent;
    return { head: head + gap, gap, tail: tail || eol, isFlow: false };
  };
  const scanned = scanClaims(text);
  if (scanned) return block(text.slice(0, scanned.end), scanned.indent, text.slice(scanned.end));

  const { root, files } = parse(text);
  if (!root) return block(`${text}${/(?:^\ufeff?|\n)$/.test(text) ? '' : eol}files:`, '  ', '');
  if (!files && root.flow) {
    const { head, gap, tail } = openFlow(text, root, eol);
    return { head: `${head}"files": {`, gap: gap === ', ' ? gap : `${gap}  `, tail: `}${tail}`, isFlow: true };
  }
  const margin = indentAt(text, root.range[0]);
  if (!isMap(files?.value)) {
    const end = lineEnd(text, endOf(root.items.at(-1)));
    return block(`${text.slice(0, end)}${eol}${margin}files:`, `${margin}  `, text.slice(end));
  }
  const map = files.value;
  const [start, stop] = map.range;
  if (!map.flow) {
    const end = lineEnd(text, endOf(map.items.at(-1)));
    return block(text.slice(0, end), indentAt(text, start), text.slice(end));
  }
  if (root.flow || !/^\{\s*\}$/.test(text.slice(start, stop))) return openFlow(text, map, eol);
  const end = lineEnd(text, stop);
  return block(text.slice(0, start).replace(/ $/, '') + text.slice(stop, end), `${margin}  `, text.slice(end));
}

/** The text with the claims in it, and the slot for the next ones. */
export function fillSlot(slot: Slot, claims: ReadonlyMap<string, string>): { text: string; slot: Slot } {
  const entries = Array.from(claims, ([path, agent]) => {
    const [key, value] = [writeScalar(path, slot.isFlow), writeScalar(agent, slot.isFlow)];
    return key.length > MAX_KEY && !slot.isFlow ? `? ${key}${slot.gap}: ${value}` : `${key}: ${value}`;
  });
  const filled = slot.head + entries.join(slot.gap);
  return { text: filled + slot.tail, slot: { ...slot, head: filled + slot.gap } };
}

/** The text without any spelling of the claim, whose path is in NFC. A comment on its line stays. */
export function removeClaim(text: string, path: string): string {
  const { files } = parse(text);
  if (!isMap(files?.value)) return text;
  const { items, flow } = files.value;
  const spellings = items.filter(({ key }) => isScalar(key) && key.source.normalize('NFC') === path);
  const [entry] = spellings;
  if (!entry) return text;
  const start = text.slice(0, entry.key.range[0]).replace(/\? +$/, '').length;
  let [head, tail] = [text.slice(0, start), text.slice(endOf(entry))];
  const comma = /^((?:\s|#[^\n]*\n)*), */;
  const previous = items[items.indexOf(entry) - 1];
  if (flow && comma.test(tail)) tail = tail.replace(comma, '$1');
  else if (flow && previous) head = head.slice(0, endOf(previous)) + head.slice(endOf(previous)).replace(comma, '$1');
  if (!flow && items.length === 1) {
    const colon = text.indexOf(':', files.key.range[1]) + 1;
    head = `${head.slice(0, colon)} {}${head.slice(colon)}`;
  }
  const isLineEmpty = /^ *(?:\r?\n|$)/.test(tail) && /\n *$/.test(head);
  const rest = (isLineEmpty ? head.replace(/\r?\n *$/, '') : head) + tail.replace(/^ +/, flow ? '$&' : '');
  return spellings.length > 1 ? removeClaim(rest, path) : rest;
}

function parse(text: string): { root?: YAMLMap.Parsed; files?: Entry } {
  const root = parseDocument(text, { schema: 'failsafe', uniqueKeys: false }).contents;
  return isMap(root) ? { root, files: root.items.findLast(({ key }) => isScalar(key) && key.source === 'files') } : {};
}

/** Entries go first in a flow mapping, so the comma and the comment of its last entry stay as they are. */
function openFlow(text: string, map: YAMLMap.Parsed, eol: string): Slot {
  const at = map.range[0] + 1;
  const [head, tail] = [text.slice(0, at), text.slice(at)];
  const first = map.items[0]?.key.range[0];
  const margin = indentAt(text, at);
  if (first === undefined) {
    const [inner, outer] = text.trim().includes('\n') ? [`${eol}${margin}  `, eol + margin] : ['', ''];
    return { head: head + inner, gap: `,${inner || ' '}`, tail: outer + tail, isFlow: true };
  }
  const inner = text.slice(at, first).includes('\n') ? eol + indentAt(text, first) : '';
  return { head: head + inner, gap: `,${inner || ' '}`, tail: (inner ? ',' : ', ') + tail, isFlow: true };
}

/** A block collection's own range runs on over the comments after it, so this is the end of its last value. */
function endOf(item: Entry | ParsedNode | undefined): number {
  if (!item) return 0;
  if ('key' in item) return endOf(item.value ?? item.key);
  return 'items' in item && !item.flow ? endOf(item.items.at(-1)) : item.range[1];
}

function lineEnd(text: string, from: number): number {
  const start = text[from - 1] === '\n' ? from - 1 : from;
  const end = text.indexOf('\n', start);
  return end < 0 ? text.length : end - (text[end - 1] === '\r' ? 1 : 0);
}

function indentAt(text: string, offset: number): string {
  return /^ */.exec(text.slice(text.lastIndexOf('\n', offset - 1) + 1, offset))?.[0] ?? '';
}

function unquote(scalar: string): string {
  if (scalar.startsWith('"')) return JSON.parse(scalar);
  return scalar.startsWith("'") ? scalar.slice(1, -1) : scalar;
}

/** Quotes whatever some YAML 1.1 reader could take for a number, date, boolean or null. JSON stays JSON. */
function writeScalar(text: string, isFlow: boolean): string {
  const isPlain = /^\.?[a-z][\w./-]*(?<![./-])$/i.test(text) && !/^[yn]$/i.test(text) && resolvePlain(text) === text;
  if (isPlain && !isFlow) return text;
  const escaped = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
  return JSON.stringify(text).replace(/[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]/g, escaped);
}
