/**
 * An area is an index, `facts/` and `archive/`. Contained work has an area of its own, which is never opened for an
 * uncontained reader, so not even a clash of names can tell such a reader what is on it.
 */
import { isUtf8 } from 'node:buffer';
import fs from 'node:fs';
import { join } from 'node:path';
import { type Fact, fold, parseFact } from './fact.ts';
import { withoutMentions } from './index-file.ts';

const OPEN_AREA = 'memory';
export const CONTAINED_AREA = 'memory/contained';
const MAX_FILE_BYTES = 4 * 2 ** 20;

export interface Reader {
  /** The project's folder. */
  readonly root: string;
  /** The contained policy that binds the reader, if any does. */
  readonly contained?: string;
}

export interface Filed extends Fact {
  /** From the project's folder. */
  readonly path: string;
  readonly text: string;
}

export interface MemoryArea {
  /** From the project's folder. */
  readonly folder: string;
  /** As it is on disk. A reader is given `showIndex`. */
  readonly index: string;
  /** Those that the reader may see, in order of name. */
  readonly facts: readonly Filed[];
  /** The folded slugs of facts that are marked as contained, where the reader is not. */
  readonly hidden: ReadonlySet<string>;
  /** Why a file in `facts/` was not read, by folded slug. */
  readonly unread: ReadonlyMap<string, string>;
  /** Why nothing may be written here. */
  readonly fault?: string;
}

/** The reader's own area, which it writes to, comes first. */
export function openAreas(reader: Reader): [MemoryArea, ...MemoryArea[]] {
  const open = openArea(reader, OPEN_AREA);
  return reader.contained === undefined ? [open] : [openArea(reader, CONTAINED_AREA), open];
}

export function showIndex(areas: readonly MemoryArea[]): string {
  return areas
    .map(({ index, hidden }) => withoutMentions(index, hidden).replaceAll('\r\n', '\n').trim())
    .filter(Boolean)
    .join('\n\n');
}

/** The names of a folder's Markdown files, in order. */
export function listNotes(folder: string): string[] {
  const names = fs.existsSync(folder) ? fs.readdirSync(folder) : [];
  return names.filter((name) => /^[^.].*\.md$/i.test(name)).sort();
}

/** A missing file is empty. A link is never followed. */
export function readNote(root: string, path: string): { text: string; fault?: string } {
  const refused = (why: string): { text: string; fault: string } => ({ text: '', fault: `${path} ${why}` });
  const stats = fs.lstatSync(join(root, path), { throwIfNoEntry: false });
  if (!stats) return { text: '' };
  if (!stats.isFile()) return refused('is a link, or not a plain file');
  if (stats.size > MAX_FILE_BYTES) return refused(`is larger than ${MAX_FILE_BYTES / 2 ** 20} MiB`);
  const bytes = fs.readFileSync(join(root, path));
  return isUtf8(bytes) ? { text: bytes.toString() } : refused('is not saved as UTF-8');
}

function findStrayFolder(root: string, folder: string): string | undefined {
  return [OPEN_AREA, folder, `${folder}/facts`, `${folder}/archive`].find((path) => {
    // The operator may keep all of memory elsewhere. Nothing inside it may lead out.
    const stats = (path === OPEN_AREA ? fs.statSync : fs.lstatSync)(join(root, path), { throwIfNoEntry: false });
    return stats && !stats.isDirectory();
  });
}

function openArea({ root, contained }: Reader, folder: string): MemoryArea {
  const area = { folder, facts: [] as Filed[], hidden: new Set<string>(), unread: new Map<string, string>() };
  const stray = findStrayFolder(root, folder);
  if (stray) return { ...area, index: '', fault: `${stray} is a link, or not a folder` };
  for (const name of listNotes(join(root, folder, 'facts'))) {
    const [slug, path] = [name.slice(0, -'.md'.length), `${folder}/facts/${name}`];
    const { text, fault } = readNote(root, path);
    const fact = parseFact(slug, text);
    if (fault) area.unread.set(fold(slug), fault);
    else if (contained === undefined && isMarked(fact)) area.hidden.add(fold(slug));
    else area.facts.push({ ...fact, path, text });
  }
  const { text: index, fault } = readNote(root, `${folder}/MEMORY.md`);
  return { ...area, index, fault };
}

/** The mark holds wherever the operator moves the file. */
function isMarked({ fields }: Fact): boolean {
  return fields.has('contained');
}
