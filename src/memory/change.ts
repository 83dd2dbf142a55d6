/**
 * Saving and expiring. Each file is replaced in one step, and a fact is in the archive before its own file changes,
 * so a kill loses nothing and the same call, made again, finishes the job. Nothing here yields, so the calls of
 * parallel phases cannot interleave.
 */
import fs from 'node:fs';
import { join } from 'node:path';
import { type Refusal, refuse } from '../core/refusal.ts';
import { replaceFile } from '../core/replace-file.ts';
import { CONTAINED_AREA, type Filed, listNotes, type MemoryArea, openAreas, type Reader, readNote } from './area.ts';
import { dayOf, differsOnlyInDates, fold, isSameTitle, parseFact, prependFields, renderFact, slugOf } from './fact.ts';
import { withEntry, withoutEntry } from './index-file.ts';

const DAYS_UNTIL_DUE = 30;

export interface Writer extends Reader {
  readonly source: string;
  /** Names the call. It is the same when the call is made again after a kill. */
  readonly call: string;
  readonly now: Date;
}

interface Draft {
  readonly title: string;
  readonly body: string;
  readonly type: string;
  readonly verifyBy?: string;
}

interface Changed {
  readonly kind: 'changed';
  readonly slug: string;
  /** Where the fact that this call displaced now is. */
  readonly archived?: string;
}

export function saveFact(writer: Writer, { title, body, type, verifyBy }: Draft): Changed | Refusal {
  const { root, contained, source, now } = writer;
  const [area] = openAreas(writer);
  const wanted = chooseSlug(area, title);
  const old = findFact(area, wanted) ?? area.facts.find((fact) => isSameTitle(fact.title, title));
  const slug = old?.slug ?? wanted;
  const fault = area.fault ?? area.unread.get(fold(slug));
  if (fault) return refuseFault(fault);
  const dates = { date: dayOf(now), verified: dayOf(now), verify_by: verifyBy ?? dayOf(now, DAYS_UNTIL_DUE) };
  const text = renderFact({ name: slug, type, source, ...dates, contained }, title, body);
  prepare(writer);
  if (old && !differsOnlyInDates(old.text, text)) archive(writer, area, old, `replaced by ${source}`);
  replaceFile(join(root, old?.path ?? `${area.folder}/facts/${slug}.md`), text);
  writeIndex(writer, area, withEntry(area.index, slug, title, type));
  return { kind: 'changed', slug, archived: listArchived(writer, area, slug)[0]?.path };
}

/** `slug` is only ever compared with the names in an area. No path is built from it. */
export function expireFact(writer: Writer, slug: string, reason: string): Changed | Refusal {
  const areas = openAreas(writer);
  const [own] = areas;
  if (own.fault) return refuseFault(own.fault);
  const [earlier] = listArchived(writer, own, slug);
  for (const area of areas) {
    const fact = findFact(area, slug);
    // A repeat must not go on to another area's fact of the same name.
    if (earlier && earlier.fields.get('archived_from') !== fact?.path) continue;
    const fault = area.fault ?? area.unread.get(fold(slug));
    if (fault) return refuseFault(fault);
    if (!fact) continue;
    prepare(writer);
    // In the writer's own area, since the reason is in the writer's words.
    const archived = archive(writer, own, fact, reason);
    writeIndex(writer, area, withoutEntry(area.index, fact.slug));
    fs.rmSync(join(writer.root, fact.path));
    return { kind: 'changed', slug: fact.slug, archived };
  }
  if (earlier) return { kind: 'changed', slug, archived: earlier.path };
  return refuse('tool_exception', 'No fact has that slug. recall_facts shows the slug of each fact.');
}

function refuseFault(fault: string): Refusal {
  return refuse('tool_exception', `Memory was not changed: ${fault}. Only the operator can mend that, so report it.`);
}

function findFact({ facts }: MemoryArea, slug: string): Filed | undefined {
  return facts.find((fact) => fact.slug === slug) ?? facts.find((fact) => fold(fact.slug) === fold(slug));
}

/** Not the writer's to replace are a fact that it may not see, and one whose title only happens to give this slug. */
function chooseSlug(area: MemoryArea, title: string): string {
  const slug = slugOf(title);
  function isTaken(name: string): boolean {
    const holder = findFact(area, name);
    if (!holder || isSameTitle(holder.title, title)) return area.hidden.has(name);
    // A title may also name a fact by its slug, or by a file name that was chosen by hand.
    return name !== slug || (slugOf(holder.title) === slug && fold(title) !== slug);
  }
  let free = slug;
  for (let number = 2; isTaken(free); number++) free = `${slug}-${number}`;
  return free;
}

/** The contained area is owner-only, and keeps itself out of git. */
function prepare({ root, contained }: Writer): void {
  const folder = join(root, CONTAINED_AREA);
  if (contained === undefined || fs.existsSync(join(folder, '.gitignore'))) return;
  replaceFile(join(folder, '.gitignore'), '*\n');
  fs.chmodSync(folder, 0o700);
}

function writeIndex({ root }: Writer, { folder, index }: MemoryArea, text: string): void {
  if (text !== index) replaceFile(join(root, folder, 'MEMORY.md'), text);
}

/** What this very call has archived already. */
function listArchived({ root, call }: Writer, area: MemoryArea, slug: string): Filed[] {
  return listNotes(join(root, area.folder, 'archive'))
    .filter((name) => fold(name).startsWith(`${fold(slug)}.`))
    .map((name) => {
      const path = `${area.folder}/archive/${name}`;
      const { text } = readNote(root, path);
      return { ...parseFact(slug, text), path, text };
    })
    .filter(({ fields }) => fields.get('archive_call') === call);
}

function archive(writer: Writer, area: MemoryArea, fact: Filed, reason: string): string {
  const { root, call, now } = writer;
  const content = prependFields({}, fact.text).slice('---'.length);
  const earlier = listArchived(writer, area, fact.slug).find(({ text }) => text.endsWith(content));
  if (earlier) return earlier.path;
  const taken = new Set(listNotes(join(root, area.folder, 'archive')).map(fold));
  let name = `${fact.slug}.md`;
  for (let number = 2; taken.has(fold(name)); number++) name = `${fact.slug}.${number}.md`;
  const path = `${area.folder}/archive/${name}`;
  const stamps = { archived: dayOf(now), archive_reason: reason, archived_from: fact.path, archive_call: call };
  replaceFile(join(root, path), prependFields(stamps, fact.text));
  return path;
}
