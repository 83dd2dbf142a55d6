/** The hash of a ledger without its claims. The manifest defines it over PyYAML's block output, byte for byte. */

import { byCodePoint, sha256 } from '../../core/hash.ts';
import { isMapping } from '../documents/yaml-tree.ts';
import { emitString, isSimpleKey } from './policy-scalar.ts';

/** A list that the ledger names twice through an alias is written once, with an anchor. */
interface Anchors {
  readonly names: Map<unknown, string>;
  readonly written: Set<unknown>;
}

function sortedEntries(mapping: Record<string, unknown>): [string, unknown][] {
  return Object.entries(mapping).sort(([a], [b]) => byCodePoint(a, b));
}

function nameAnchors(value: unknown, seen: Set<unknown>, names: Map<unknown, string>): void {
  if (typeof value !== 'object') return;
  if (seen.has(value) && !names.has(value)) names.set(value, `id${String(names.size + 1).padStart(3, '0')}`);
  seen.add(value);
  if (isMapping(value)) for (const [, child] of sortedEntries(value)) nameAnchors(child, seen, names);
}

function emitList(items: readonly string[], indent: number): string {
  const place = { column: indent + 2, indent: indent + 2 };
  return items.map((item) => `- ${emitString(item, place)}`).join(`\n${' '.repeat(indent)}`);
}

/** What follows a key's colon. After a `? ` key, a list starts on the colon's line. */
function emitValue(value: unknown, indent: number, simpleKey: boolean, anchors: Anchors): string {
  if (!isMapping(value) && !Array.isArray(value)) return ` ${value}`;
  const name = anchors.names.get(value);
  if (name && anchors.written.has(value)) return ` *${name}`;
  anchors.written.add(value);
  const anchor = name ? ` &${name}` : '';
  if (Object.keys(value).length === 0) return `${anchor} ${Array.isArray(value) ? '[]' : '{}'}`;
  if (isMapping(value)) return `${anchor}\n${' '.repeat(indent + 2)}${emitMapping(value, indent + 2, anchors)}`;
  if (simpleKey || name) return `${anchor}\n${' '.repeat(indent)}${emitList(value, indent)}`;
  return ` ${emitList(value, indent + 2)}`;
}

function emitMapping(mapping: Record<string, unknown>, indent: number, anchors: Anchors): string {
  const newline = `\n${' '.repeat(indent)}`;
  const entries = sortedEntries(mapping).map(([key, value]) => {
    const simple = isSimpleKey(key);
    const head = simple
      ? emitString(key)
      : `? ${emitString(key, { column: indent + 2, indent: indent + 2 })}${newline}`;
    return `${head}:${emitValue(value, indent, simple, anchors)}`;
  });
  return entries.join(newline);
}

/** `ledger` is as written, without defaults, and fits the ownership schema. */
export function hashPolicy(ledger: Record<string, unknown>): string {
  const { files: _claims, ...policy } = ledger;
  const anchors: Anchors = { names: new Map(), written: new Set() };
  nameAnchors(policy, new Set(), anchors.names);
  return sha256(`${emitMapping(policy, 0, anchors) || '{}'}\n`);
}
