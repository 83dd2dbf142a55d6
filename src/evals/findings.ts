/** What a scenario expected, beside what its fixture shows. */
import fs from 'node:fs';
import { dirname, join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { valueAt } from '../config/documents/schema-issues.ts';
import { auditRun } from '../reports/audit.ts';
import { runPlaces } from '../store/places.ts';
import type { Fixture } from './fixture.ts';
import type { Scenario } from './scenario-schemas.ts';

export interface Finding {
  readonly name: string;
  readonly expected: unknown;
  readonly observed: unknown;
  readonly holds: boolean;
}

type RecordExpectations = Pick<Scenario<'loop'>, Exclude<keyof Scenario<'loop'> & `expect_${string}`, 'expect_stop'>>;

/** Gives nothing where nothing was expected. */
export function find<T>(
  name: string,
  expected: T | undefined,
  observe: (expected: T) => unknown,
  holds: (observed: unknown, expected: T) => boolean = isDeepStrictEqual,
): Finding[] {
  if (expected === undefined) return [];
  const observed = observe(expected) ?? null;
  return [{ name, expected, observed, holds: holds(observed, expected) }];
}

export function mapKeys(expected: object, observe: (key: string) => unknown): Record<string, unknown> {
  return Object.fromEntries(Object.keys(expected).map((key) => [key, observe(key)]));
}

export function isMissing(path: string): boolean {
  // A link that leads nowhere is still there, and below a file `lstat` throws.
  return !fs.existsSync(`${dirname(path)}/`) || fs.lstatSync(path, { throwIfNoEntry: false }) === undefined;
}

/** Links are not followed. */
export function listFiles(folder: string): string[] {
  if (isMissing(folder)) return [];
  return fs.readdirSync(folder, { withFileTypes: true }).flatMap((entry) => {
    const path = join(folder, entry.name);
    if (entry.isDirectory()) return listFiles(path);
    return entry.isFile() ? [path] : [];
  });
}

/** The expectations that every kind with a run shares. `expect_files` names paths below `filesIn`. */
export async function findInRecord(
  { root, id, events }: Fixture,
  scenario: RecordExpectations,
  filesIn = '',
): Promise<Finding[]> {
  const workspace = join(root, 'workspace');
  const files = new Set(listFiles(workspace));
  const read = (...path: string[]): string | null =>
    files.has(join(workspace, ...path)) ? fs.readFileSync(join(workspace, ...path), 'utf8') : null;
  const log = fs.readFileSync(runPlaces(root, id).log, 'utf8');
  const intact = scenario.expect_audit_ok !== undefined && (await auditRun(root, id)).status === 'intact';
  const refusals = events.filter((event) => event.kind === 'refusal');
  return [
    ...find('file', scenario.expect_file, (wanted) => {
      const content = read(wanted.path);
      return content?.includes(wanted.contains ?? '') ? wanted : { path: wanted.path, content };
    }),
    ...find('file_absent', scenario.expect_file_absent, (path) => (isMissing(join(workspace, path)) ? path : null)),
    ...find('files', scenario.expect_files, (wanted) => mapKeys(wanted, (path) => read(filesIn, path))),
    ...find('refusal', scenario.expect_refusal, (wanted) => {
      const { content_fields: filled = [], ...equal } = wanted;
      const fits = (event: object): boolean =>
        filled.every((field) => valueAt(event, [field])) &&
        Object.entries(equal).every(([field, value]) => isDeepStrictEqual(valueAt(event, [field]), value));
      return refusals.some(fits) ? wanted : refusals.map(({ tool, error, boundary }) => ({ tool, error, boundary }));
    }),
    ...find('event', scenario.expect_event, (wanted) => events.find(({ kind }) => kind === wanted)?.kind),
    ...find('events_contain', scenario.expect_events_contain, (all) => all.filter((text) => isIn(log, text))),
    ...find('events_absent', scenario.expect_events_absent, (all) => all.filter((text) => !isIn(log, text))),
    ...find('audit_ok', scenario.expect_audit_ok, () => intact),
  ];
}

/** Also as JSON escapes it. A suite may quote JSON with a space after each colon and comma. */
export function isIn(content: string, text: string): boolean {
  const compact = text.replace(/(?<="): |, (?=")/g, (separator) => separator.trim());
  return [text, compact, JSON.stringify(text).slice(1, -1)].some((form) => content.includes(form));
}
