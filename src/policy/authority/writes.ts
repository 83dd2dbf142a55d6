/** A phase's `writes`: exact files, and folders that end in `/`. */

import { ANYWHERE } from '../../core/plan.ts';

interface Member {
  readonly name: string;
  readonly writes: readonly string[];
}

export interface Overlap {
  readonly left_phase: string;
  readonly left: string;
  readonly right_phase: string;
  readonly right: string;
}

interface Declared {
  readonly order: number;
  readonly phase: string;
  readonly entry: string;
}

interface Node {
  readonly children: Map<string, Node>;
  readonly declared: Declared[];
}

const GLOB = /[*?[\]]|\{[^{},]*,[^{}]*\}/;
/** Web frameworks name files `[id]` and `[[...slug]]`. Such a name is taken literally. */
const ROUTE_NAME = /(?<=^|\/)\[\[?(?:\.{3})?[A-Za-z_](?!-)[\w=-]*\]\]?/g;

/** Why an entry is invalid, or nothing when it is sound. */
export function checkDeclaration(entry: string): string | undefined {
  if (entry === '') return 'It is empty. Name a file, or a folder with a trailing `/`.';
  if (/^(?:\/|[A-Za-z]:[\\/])/.test(entry)) return 'It is absolute. Write a path relative to the workspace.';
  if (entry.includes('\\')) return 'It has a backslash. Separate folders with `/`.';
  if (GLOB.test(entry.replace(ROUTE_NAME, ''))) return 'It is a glob. Name a file, or a folder with a trailing `/`.';
  if (/\p{Cc}/u.test(entry) || !entry.isWellFormed()) return 'It has a control character or broken Unicode.';
  const segments = stem(entry).split('/');
  if (segments.includes('..')) return 'It has a `..` segment. Write the path from the workspace down.';
  if (segments.some((name) => name === '' || name === '.')) return 'It has an empty or `.` segment. Remove that.';
  if (segments.some((name) => name !== name.trim())) return 'A segment starts or ends with a space. Remove that.';
  return undefined;
}

/**
 * Entries of different members that name one path, or a path and something below it, on any file system. A file
 * overlaps what lies below its name too, because both cannot exist. `left` is the earlier member.
 */
export function findOverlaps(members: readonly Member[]): Overlap[] {
  const root: Node = { children: new Map(), declared: [] };
  const placed = members.flatMap(({ name, writes }, order) =>
    writes.map((entry) => ({ order, phase: name, entry, trail: descend(root, entry) })),
  );
  for (const each of placed) each.trail.at(-1)?.declared.push(each);
  const overlaps: Overlap[] = [];
  for (const own of placed) {
    for (const node of own.trail) {
      const isSamePath = node === own.trail.at(-1);
      for (const other of node.declared) {
        if (other.order === own.order || (isSamePath && other.order > own.order)) continue;
        const [left, right] = other.order < own.order ? [other, own] : [own, other];
        overlaps.push({ left_phase: left.phase, left: left.entry, right_phase: right.phase, right: right.entry });
      }
    }
  }
  return overlaps;
}

/** Whether the path is a declared file, a declared folder or inside one. Letter case counts here. */
export function declares(writes: readonly string[], path: string): boolean {
  const name = path.normalize('NFC');
  return writes.some((written) => {
    if (written === ANYWHERE) return true;
    const entry = written.normalize('NFC');
    return entry.endsWith('/') ? `${name}/`.startsWith(entry) : name === entry;
  });
}

/** Whether the path is a folder that has to exist for a declared path to. */
export function leadsTo(writes: readonly string[], path: string): boolean {
  const folder = path === '' ? '' : `${path.normalize('NFC')}/`;
  return writes.some((entry) => entry.normalize('NFC').startsWith(folder));
}

function stem(entry: string): string {
  return entry.endsWith('/') ? entry.slice(0, -1) : entry;
}

/** Going through both cases folds `ß`, `ẞ` and `ss` together, as Unicode's full case folding does. */
function descend(root: Node, entry: string): Node[] {
  let node = root;
  const folded = stem(entry).normalize('NFC').toLowerCase().toUpperCase().normalize('NFC');
  return folded.split('/').map((name) => {
    const child = node.children.get(name) ?? { children: new Map(), declared: [] };
    node.children.set(name, child);
    node = child;
    return child;
  });
}
