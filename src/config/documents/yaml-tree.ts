/** Turns YAML text into plain values, and remembers where each of them was written. */
import { isDeepStrictEqual } from 'node:util';
import { CST, isAlias, isMap, isScalar, Lexer, type ParsedNode, parseDocument, type Scalar, type YAMLMap } from 'yaml';
import { findValueSlip } from './typing-slips.ts';
import { resolvePlain } from './yaml-scalar.ts';

const MAX_DEPTH = 64;
/** The parser holds some hundred bytes for each token, so the size of a file alone does not bound its memory. */
const MAX_TOKENS = 1_000_000;
const MAX_FAULTS = 20;
/** What aliases may add to a document, in characters. Each value counts as at least VALUE_WEIGHT. */
const MAX_EXPANSION = 32 * 1024 * 1024;
const VALUE_WEIGHT = 32;
const TOO_DEEP = `The document is nested more than ${MAX_DEPTH} levels deep.`;
const CORE_TAG = /^tag:yaml\.org,2002:(?:str|int|float|bool|null|map|seq)$/;

export type Path = readonly (string | number)[];

/** A value with its offsets in the text. The size and height count aliases as written out. */
export interface Placed {
  readonly value: unknown;
  readonly offset: number;
  readonly keyOffset?: number;
  readonly children?: ReadonlyMap<string | number, Placed>;
  readonly size: number;
  readonly height: number;
}

interface Duplicate {
  readonly path: Path;
  readonly offset: number;
  readonly firstOffset: number;
  readonly differs: boolean;
}

interface Fault {
  readonly code: 'document.invalid_yaml' | 'document.too_large';
  readonly offset: number;
  readonly message: string;
}

interface Slip {
  readonly path: Path;
  readonly offset: number;
  readonly message: string;
  /** A name, path or glob, which matches nothing with a stray character in it. Prose loses nothing. */
  readonly isWord: boolean;
}

interface Walk {
  readonly anchors: Map<string, Placed>;
  readonly duplicates: Duplicate[];
  readonly faults: Fault[];
  readonly slips: Slip[];
  expansion: number;
}

const keyOrder = new WeakMap<object, readonly string[]>();

export function isMapping(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** A mapping's entries in file order. An object alone would put keys such as `2` first. */
export function entriesInOrder(mapping: Record<string, unknown>): [string, unknown][] {
  return (keyOrder.get(mapping) ?? Object.keys(mapping)).map((key) => [key, mapping[key]]);
}

/** `root` is meaningless when there are faults. */
export function parseTree(text: string): { root: Placed; duplicates: Duplicate[]; faults: Fault[]; slips: Slip[] } {
  const excess = findExcess(text);
  if (excess) return { root: leaf(null, 0), duplicates: [], faults: [excess], slips: [] };
  // Pretty errors would quote the line, and the line may hold a key.
  const parsed = parseDocument(text, { schema: 'failsafe', uniqueKeys: false, prettyErrors: false });
  const overflow = parsed.errors.find(({ code }) => code === 'RESOURCE_EXHAUSTION');
  const errors = parsed.errors
    .slice(0, MAX_FAULTS)
    .filter(({ code, pos }) => code !== 'MULTIPLE_DOCS' || holdsContent(text.slice(pos[0])));
  const faults = (overflow ? [overflow] : errors).map(({ code, pos: [offset], message }): Fault => {
    if (code === 'RESOURCE_EXHAUSTION') return { code: 'document.too_large', offset, message: TOO_DEEP };
    const cause = code === 'MULTIPLE_DOCS' ? 'A file holds one document; remove this `---`' : message;
    return { code: 'document.invalid_yaml', offset, message: `${cause}.` };
  });
  const walk: Walk = { anchors: new Map(), duplicates: [], faults, slips: [], expansion: 0 };
  const root = place(faults.length > 0 ? null : parsed.contents, [], 0, walk);
  return { root, duplicates: walk.duplicates, faults, slips: walk.slips };
}

/** People close a file with `---`, as they close front matter. */
function holdsContent(text: string): boolean {
  return text.split('\n').some((line) => !/^(?:---|\.\.\.)?[ \t]*(?:#|$)/.test(line));
}

/** Finds a text too big or too deep to parse, without building anything. */
function findExcess(text: string): Fault | undefined {
  // A character makes at most a few tokens, so most files need not be read twice.
  if (text.length < MAX_TOKENS / 10 && text.split(/[[{]/).length <= MAX_DEPTH) return undefined;
  let [tokens, depth, offset] = [0, 0, 0];
  let isScalarNext = false;
  for (const token of new Lexer().lex(text)) {
    if (++tokens > MAX_TOKENS) {
      const message = `The document holds more than ${MAX_TOKENS} values and marks. Split it.`;
      return { code: 'document.too_large', offset: 0, message };
    }
    if (!isScalarNext && (token === '[' || token === '{')) depth++;
    else if (!isScalarNext && (token === ']' || token === '}')) depth = Math.max(0, depth - 1);
    if (depth > MAX_DEPTH + 1) return { code: 'document.too_large', offset, message: TOO_DEEP };
    isScalarNext = token === CST.SCALAR;
    if (!isScalarNext && token !== CST.DOCUMENT && token !== CST.FLOW_END) offset += token.length;
  }
  return undefined;
}

function leaf(value: unknown, offset: number): Placed {
  return { value, offset, size: VALUE_WEIGHT + (typeof value === 'string' ? value.length : 0), height: 0 };
}

function fault(walk: Walk, offset: number, message: string, code: Fault['code'] = 'document.invalid_yaml'): Placed {
  if (code !== 'document.too_large' || walk.faults.at(-1)?.code !== code) walk.faults.push({ code, offset, message });
  return leaf(null, offset);
}

function place(node: ParsedNode | null, path: Path, near: number, walk: Walk): Placed {
  if (node === null) return leaf(null, near);
  const [offset] = node.range;
  if (path.length > MAX_DEPTH) return fault(walk, offset, TOO_DEEP, 'document.too_large');
  if (isAlias(node)) return expandAlias(node.source, path, offset, walk);
  if (node.tag && !CORE_TAG.test(node.tag)) {
    return fault(walk, offset, 'Tags are not supported. Put quotes around text that starts with `!`.');
  }
  let placed: Placed;
  if (isScalar(node)) placed = leaf(readScalar(node), offset);
  else if (isMap(node)) placed = placeMapping(node, path, walk);
  else {
    const items = node.items.map((item, index) => place(item, [...path, index], offset, walk));
    const values = items.map((item) => item.value);
    placed = branch(values, offset, new Map(items.entries()));
  }
  if (isScalar(node) && node.type === 'PLAIN') {
    const message = findValueSlip(node.source);
    if (message) walk.slips.push({ path, offset, message, isWord: !node.source.trim().includes(' ') });
  }
  if (node.anchor) walk.anchors.set(node.anchor, placed);
  return placed;
}

function readScalar(node: Scalar.Parsed): unknown {
  const isText = node.tag ? node.tag.endsWith(':str') : node.type !== 'PLAIN';
  return isText ? node.source : resolvePlain(node.source);
}

/** An anchor is known only once its value is complete, so no value can contain itself. */
function expandAlias(name: string, path: Path, offset: number, walk: Walk): Placed {
  const target = walk.anchors.get(name);
  if (!target)
    return fault(walk, offset, 'No earlier anchor has this name. Put quotes around text that starts with `*`.');
  walk.expansion += target.size;
  if (walk.expansion > MAX_EXPANSION) return fault(walk, offset, 'Aliases repeat too much data.', 'document.too_large');
  if (path.length + target.height > MAX_DEPTH) return fault(walk, offset, TOO_DEEP, 'document.too_large');
  return { ...target, offset };
}

function branch(value: unknown, offset: number, children: ReadonlyMap<string | number, Placed>): Placed {
  let size = VALUE_WEIGHT;
  let height = 0;
  for (const [key, child] of children) {
    size += child.size + String(key).length;
    height = Math.max(height, child.height + 1);
  }
  return { value, offset, children, size, height };
}

function placeMapping(node: YAMLMap.Parsed, path: Path, walk: Walk): Placed {
  const merged = new Map<string, Placed>();
  const own = new Map<string, Placed>();
  for (const { key, value } of node.items) {
    const keyOffset = (key ?? node).range[0];
    if (!isScalar(key)) {
      fault(walk, keyOffset, 'A key must be text. Put quotes around a value that starts with `{` or `[`.');
      continue;
    }
    const name = key.source;
    const child = { ...place(value, [...path, name], keyOffset, walk), keyOffset };
    if (name === '<<' && key.type === 'PLAIN') {
      mergeInto(merged, child, walk);
      continue;
    }
    const first = own.get(name);
    if (first) {
      const differs = !isDeepStrictEqual(first.value, child.value);
      walk.duplicates.push({ path: [...path, name], offset: keyOffset, firstOffset: first.keyOffset ?? 0, differs });
    }
    own.set(name, child);
  }
  const children = merged.size > 0 ? new Map([...merged, ...own]) : own;
  // fromEntries defines properties, so a key named `__proto__` stays data.
  const mapping = Object.fromEntries(Array.from(children, ([name, child]) => [name, child.value]));
  keyOrder.set(mapping, [...children.keys()]);
  return branch(mapping, node.range[0], children);
}

/** In a list of mappings to merge, the earlier one wins. */
function mergeInto(merged: Map<string, Placed>, from: Placed, walk: Walk): void {
  const sources = Array.isArray(from.value) ? [...(from.children?.values() ?? [])].reverse() : [from];
  for (const source of sources) {
    if (!isMapping(source.value)) fault(walk, source.offset, '`<<` takes a mapping or a list of mappings.');
    else for (const [name, child] of source.children ?? []) merged.set(String(name), child);
  }
}
