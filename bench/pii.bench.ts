/** What the PII filter withholds, what it flags in real code, and how fast it reads. */
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import { join } from 'node:path';
import { findPii } from '../src/policy/pii/find.ts';
import { type Row, time } from './support/measure.ts';

const OPTIONS = { contextual: true };
const MB = 1e6;
const LABELS = ['CREDIT_CARD', 'PHONE_NUMBER', 'EMAIL_ADDRESS', 'IBAN_CODE', 'US_SSN', 'IP_ADDRESS'];
const DENSE = ['a.', '7', '1 ', '1.', 'a:', '12:', 'a@', '\\n', '+1 2', 'GB12 ', 'tel 555 0134, ', 'pat@x.example '];

/** Tests, and the libraries about these very formats, hold sample values on purpose. They are counted apart. */
const SAMPLES = /\/(?:tests?|idle_test|stdnum|libphonenumber-js|ibantools)\/|\.(?:test|spec)\./;

type Labelled = { text: string; spans: { kind: string; start: number; end: number }[] };

export async function measure(): Promise<Row[]> {
  reportRecall(process.env.HARNESSIE_PII_DATA ?? '../shared/data/pii.jsonl');
  const python = spawnSync('python3', ['-c', 'import sysconfig; print(sysconfig.get_path("stdlib"))']);
  const stdlib = python.status === 0 ? python.stdout.toString().trim() : undefined;
  if (stdlib === undefined) console.log("  SKIPPED Python's standard library: python3 did not run.");
  const rows = [
    ...scanFolder('node_modules', 'node_modules', /\.[cm]?[jt]s$/),
    ...(stdlib === undefined ? [] : scanFolder("Python's standard library", stdlib, /\.py$/)),
    scanFiles('package-lock.json', ['package-lock.json']),
  ];
  return [...rows, ...DENSE.map(measureGrowth)];
}

function reportRecall(path: string): void {
  if (!fs.existsSync(path)) {
    console.log(`  SKIPPED recall: there is no ${path}. Set HARNESSIE_PII_DATA to a labelled set.`);
    return;
  }
  const lines = fs.readFileSync(path, 'utf8').trim().split('\n');
  const outcomes = lines.flatMap((line) => judge(JSON.parse(line)));
  for (const label of LABELS) {
    const all = outcomes.filter(({ kind }) => kind === label);
    const withheld = all.filter((outcome) => outcome.withheld).length;
    const met = withheld / all.length >= 0.95;
    if (!met) process.exitCode = 1;
    console.log(`  ${label.padEnd(14)} ${withheld} of ${all.length} withheld, ${met ? 'met' : 'MISSED'} (95%)`);
  }
}

/** A span is withheld only if every character of it is. The labels count in code points. */
function judge({ text, spans }: Labelled): { kind: string; withheld: boolean }[] {
  const found = findPii(text, OPTIONS);
  const toOffset = (points: number): number => [...text].slice(0, points).join('').length;
  return spans.map(({ kind, start, end }) => ({
    kind,
    withheld: found.some((span) => span.start <= toOffset(start) && span.end >= toOffset(end)),
  }));
}

function scanFolder(corpus: string, folder: string, name: RegExp): Row[] {
  const paths = fs
    .readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile() && name.test(entry.name))
    .map((entry) => join(entry.parentPath, entry.name))
    .filter((path) => !path.includes('site-packages'));
  const source = paths.filter((path) => !SAMPLES.test(path.slice(folder.length)));
  const samples = paths.filter((path) => SAMPLES.test(path.slice(folder.length)));
  return [
    scanFiles(`${corpus}, source`, source),
    ...(samples.length > 0 ? [scanFiles(`${corpus}, tests`, samples)] : []),
  ];
}

/** Nothing here is labelled, so every hit is counted, though most emails and IP addresses in code are real ones. */
function scanFiles(corpus: string, paths: string[]): Row {
  let [bytes, measured] = [0, 0];
  const hits = { emails: 0, 'IP addresses': 0, other: 0 };
  for (const path of paths) {
    const text = fs.readFileSync(path, 'utf8');
    bytes += Buffer.byteLength(text);
    measured += time(() => {
      for (const { kind } of findPii(text, OPTIONS))
        hits[kind === 'EMAIL' ? 'emails' : kind === 'IP_ADDRESS' ? 'IP addresses' : 'other']++;
    });
  }
  const size = bytes / MB;
  const rates = Object.entries(hits).map(([group, count]) => `${group} ${count} (${(count / size).toFixed(2)} per MB)`);
  console.log(`  ${corpus}, ${size.toFixed(1)} MB: ${rates.join(', ')}`);
  const speed = ((size * 1000) / measured).toFixed(0);
  return { work: `${corpus} at ${speed} MB/s / at 20 MB/s`, measured, baseline: (size * 1000) / 20, target: 1 };
}

/** Linear growth gives 4 and quadratic gives 16. */
function measureGrowth(unit: string): Row {
  function measureBest(size: number): number {
    const text = unit.repeat(size / unit.length);
    return Math.min(...[1, 2, 3].map(() => time(() => findPii(text, OPTIONS))));
  }
  const [baseline, measured] = [measureBest(MB / 4), measureBest(MB)];
  return { work: `1 MB of ${JSON.stringify(unit)} / a quarter of it`, measured, baseline, target: 8 };
}
