import { isTestFile } from './files.ts';
import type { TextChange } from './lost-lines.ts';
import { DIALECTS } from './markers.ts';
import { maskSource } from './mask-source.ts';

interface Sighting {
  readonly line: number;
  readonly text: string;
  /** Names the test as well, so a marker that goes with its test has moved, and one put on another test is new. */
  readonly key: string;
}

type Kind = 'tests' | 'markers';
type Scan = Record<Kind, Sighting[]>;

const DECORATOR = /^\s*(?:@(?!test\b)|#\[)/;
const DECLARATION = /\b(?:def|class|fn|mod) \w+/;
const MAX_KEY = 200;

/** Added markers that switch tests off, and files left with fewer tests. For a reader to weigh: each may be right. */
export function findWeakening(changes: readonly TextChange[]): string[] {
  const files = changes.map(({ path, before, after }) => {
    const [old, next] = [scan(path, before), scan(path, after)];
    const compare = (from: Scan, to: Scan): Scan => ({
      tests: from.tests.filter(missingFrom(to.tests)),
      markers: from.markers.filter(missingFrom(to.markers)),
    });
    return { path, before, after, old, next, lost: compare(old, next), gained: compare(next, old) };
  });
  const isNewMarker = missingFrom(files.flatMap(({ lost }) => lost.markers));
  const isGoneTest = missingFrom(files.flatMap(({ gained }) => gained.tests));
  const added = new Set(changes.filter(({ before }) => before === undefined).map(({ after }) => after));
  return files.flatMap(({ path, before, after, old, next, lost, gained }) => {
    const findings = gained.markers.filter(isNewMarker).map(({ line, text }) => `${path}:${line}: adds ${text}`);
    const [gone] = lost.tests.filter(isGoneTest);
    if (gone && next.tests.length < old.tests.length) {
      const fall = `the number of tests fell from ${old.tests.length} to ${next.tests.length}`;
      findings.push(after === undefined ? `${path}: deleted, so ${fall}` : `${path}:${gone.line}: ${fall}`);
    } else if (before !== undefined && after === undefined && old.tests.length === 0 && isTestFile(path)) {
      if (!added.has(before)) findings.push(`${path}: a test file was deleted`);
    }
    return findings;
  });
}

/** A filter in which each of `others` accounts for one sighting only. */
function missingFrom(others: readonly Sighting[]): (sighting: Sighting) => boolean {
  const counts = new Map<string, number>();
  for (const { key } of others) counts.set(key, (counts.get(key) ?? 0) + 1);
  return ({ key }) => {
    const left = counts.get(key) ?? 0;
    counts.set(key, left - 1);
    return left <= 0;
  };
}

function scan(path: string, saved: string | undefined): Scan {
  const found: Scan = { tests: [], markers: [] };
  const dialect = DIALECTS.find((each) => each.path.test(path));
  if (!dialect || saved === undefined) return found;
  const source = saved.replace(/^\uFEFF/, '').replaceAll('\r\n', '\n');
  const written = source.split('\n');
  const lines = maskSource(source, dialect.language).split('\n');
  const declared = listNextDeclarations(lines);
  const inTests = isTestFile(path);
  let current = '';
  for (const [at, code] of lines.entries()) {
    const line = written[at] ?? '';
    const tests = inTests || dialect.language === 'rust' ? (code.match(dialect.test) ?? []) : [];
    const markers = [
      code.match(dialect.marker),
      inTests && dialect.testFileMarker ? code.match(dialect.testFileMarker) : null,
      inTests ? dialect.writtenMarker?.exec(line) : null,
    ].flatMap((matches) => matches ?? []);
    if (tests.length + markers.length === 0) continue;
    const decorated = DECORATOR.test(code) ? declared[at] : undefined;
    const own = squeeze(line.trimEnd().endsWith('(') ? line + (written[at + 1] ?? '') : line);
    if (tests.length > 0) current = decorated ?? own;
    for (const text of tests) found.tests.push({ line: at + 1, text, key: current });
    // A marker that opens a test or a suite carries its name; any other belongs to the test around it.
    const owner = decorated ?? (/\b[xf]?(?:describe|suite)\b|^\S/.test(code) ? '' : current);
    for (const text of markers) found.markers.push({ line: at + 1, text: describe(text), key: `${own} ${owner}` });
  }
  return found;
}

function listNextDeclarations(lines: readonly string[]): (string | undefined)[] {
  let next: string | undefined;
  return lines
    .toReversed()
    .map((code) => {
      next = DECLARATION.exec(code)?.[0].slice(0, MAX_KEY) ?? next;
      return next;
    })
    .reverse();
}

/** A formatter's changes to spacing and quotes leave the key as it was. */
function squeeze(line: string): string {
  return line.replace(/[\s'"`]+/g, '').slice(0, MAX_KEY);
}

function describe(marker: string): string {
  const text = marker
    .trim()
    .slice(0, 60)
    .replace(/[^ -~]/g, '?');
  return `the marker ${/^#\[\s*\w+$/.test(text) ? `${text}]` : text}`;
}
