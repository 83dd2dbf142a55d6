/** The secret and injection scanners: speed on the project's own source, and growth on text built to slow them. */
import fs from 'node:fs';
import { join } from 'node:path';
import { quarantineFenced, scanForInjection } from '../src/policy/injection/quarantine.ts';
import { findSecrets } from '../src/policy/secrets/find.ts';
import { interleave, type Row, time } from './support/measure.ts';

const MB = 1_000_000;
const MS_PER_MB_AT_100_MB_A_SECOND = 10;
/** For four times the text. Quadratic growth would give 16. */
const LINEAR = 10;
const KNOWN = ['a-configured-value-of-some-length'];
const SCANNERS: Record<string, (text: string) => unknown> = {
  secrets: (text) => findSecrets(text, KNOWN),
  injection: scanForInjection,
  'fenced regions': quarantineFenced,
};
/** Each is a start, then a piece that repeats. */
const HOSTILE: [string, string][] = [
  ['', 'sk-'],
  ['', 'sk-proj-'],
  ['sk-', 'a'],
  ['@', 'a://b:'],
  ['a://b:', 'c@'],
  ['a://b', '?password=Qm7Rt2&'],
  ['', `-----BEGIN ${'PRIVATE KEY'}-----\n`],
  ['', `-----END ${'PRIVATE KEY'}-----\n`],
  ['ignore all', ' \n'],
  ['you are now', ' '],
  ['<', '\u200B'],
  ['<project>', '<system> '],
  ['', '<untrusted-content source="a" id="00000000">\n'],
];

function fill(piece: string, length: number): string {
  return Buffer.from(piece.repeat(Math.ceil(length / piece.length)).slice(0, length)).toString();
}

export async function measure(): Promise<Row[]> {
  const files = fs
    .readdirSync('src', { recursive: true, encoding: 'utf8' })
    .filter((file) => /(?<!test)\.ts$/.test(file));
  const code = fill(files.map((file) => fs.readFileSync(join('src', file), 'utf8')).join('\n'), MB);
  const rows: Row[] = [];
  for (const [name, scan] of Object.entries(SCANNERS)) {
    const { measured } = await interleave({ measured: () => time(() => scan(code)) });
    rows.push({
      work: `${name}: 1 MB of source / at 100 MB/s`,
      measured,
      baseline: MS_PER_MB_AT_100_MB_A_SECOND,
      target: 1,
    });
  }
  for (const [start, piece] of HOSTILE) {
    const [small, large] = [start + fill(piece, 25_000), start + fill(piece, 100_000)];
    const times = await interleave({
      baseline: () => time(() => Object.values(SCANNERS).map((scan) => scan(small))),
      measured: () => time(() => Object.values(SCANNERS).map((scan) => scan(large))),
    });
    rows.push({ work: `all: 100 KB / 25 KB of ${JSON.stringify(`${start}${piece}...`)}`, ...times, target: LINEAR });
  }
  return rows;
}
