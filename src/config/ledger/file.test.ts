import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, onTestFinished, test, vi } from 'vitest';
import { parse } from 'yaml';
import { writeConfig } from '../../../test/support/config-files.ts';
import { canClaim } from '../../policy/authority/ownership.ts';
import { readDocument } from '../documents/document.ts';
import { openLedgerFile } from './file.ts';
import { loadLedger, OWNERSHIP } from './ledger.ts';

const LANES = 'lanes:\n  operator: [frozen/*]\n';
const by = (agent: string, ...paths: string[]) => new Map(paths.map((path) => [path, agent]));

function open(text: string | null) {
  const root = writeConfig({ 'OWNERSHIP.yaml': text });
  const path = join(root, 'OWNERSHIP.yaml');
  return { root, path, file: openLedgerFile(root), read: () => fs.readFileSync(path, 'utf8') };
}

const LAYOUTS: [string | null, string][] = [
  [null, 'files:\n  a: al\n  b: al\n'],
  ['# only', '# only\nfiles:\n  a: al\n  b: al\n'],
  ['---\n', '---\nfiles:\n  a: al\n  b: al\n'],
  ['lanes:\n  operator:\n    - x # c\n# end\n', 'lanes:\n  operator:\n    - x # c\nfiles:\n  a: al\n  b: al\n# end\n'],
  ['\ufefffiles: {} # c\r\nlanes: {}\r\n', '\ufefffiles: # c\r\n  a: al\r\n  b: al\r\nlanes: {}\r\n'],
  ['files:\n    z: bo # c\n\nlanes: {}', 'files:\n    z: bo # c\n    a: al\n    b: al\n\nlanes: {}'],
  ['\ufefffiles:\r\n  z: bo\r\n', '\ufefffiles:\r\n  z: bo\r\n  a: al\r\n  b: al\r\n'],
  [' files:\n   z: bo\n...\n', ' files:\n   z: bo\n   a: al\n   b: al\n...\n'],
  ['files: {z: bo} # c\n', 'files: {"a": "al", "b": "al", z: bo} # c\n'],
  ['{}', '{"files": {"a": "al", "b": "al"}}'],
  ['{"lanes": {}}', '{"files": {"a": "al", "b": "al"}, "lanes": {}}'],
  ['{\n  "files": {}\n}\n', '{\n  "files": {\n    "a": "al",\n    "b": "al"\n  }\n}\n'],
];

test.each(LAYOUTS)('claims are spliced into %j, and can be released', (before, after) => {
  const { file, read, root } = open(before);
  expect(file.textWith(by('al', 'a', 'b'))).toBe(after);
  file.claim(by('al', 'a'));
  file.claim(by('al', 'b'));
  file.claim(by('eve', 'a'));
  expect(read()).toBe(after);
  const held = [...file.current().claims];
  expect(held.map(([path]) => file.release(path))).toEqual(held.map(([, agent]) => agent));
  expect(file.release('a')).toBeUndefined();
  expect(loadLedger(root).ledger?.claims.size).toBe(0);
  expect(read().match(/#[ \w]*/g)).toEqual(after.match(/#[ \w]*/g));
});

test('any name is read back the same by this reader, the full one and YAML 1.1', () => {
  const odd = ['no', 'y', '1e3', '010', '2020-01-01', '<<', '~', '.inf', '__proto__', 'a: b', 'a #b', 'a\x85\u2028b'];
  const name = fc.oneof(fc.constantFrom(...odd, 'x'.repeat(1100)), fc.string(), fc.string({ unit: 'binary' }));
  const property = fc.property(fc.constantFrom(...LAYOUTS), fc.array(name, { maxLength: 5 }), ([layout], names) => {
    const { file, read, root, path } = open(layout);
    const wanted = new Map([...file.current().claims, ['first', 'al']]);
    file.claim(by('al', 'first'));
    file.claim(by('on', ...names));
    for (const each of names.filter(canClaim)) if (!wanted.has(each)) wanted.set(each.normalize('NFC'), 'on');
    expect(loadLedger(root).ledger?.claims).toEqual(wanted);
    expect(readDocument(path, OWNERSHIP).value?.files).toEqual(wanted);
    expect(parse(read(), { version: '1.1', mapAsMap: true }).get('files')).toEqual(wanted);
    for (const [each, agent] of wanted) expect(file.release(each)).toBe(agent);
  });
  fc.assert(property, { seed: 11, numRuns: 60 });
});

test('the quick reader takes exactly what the full one takes', () => {
  const line = fc.constantFrom(
    ...['files:', '  a: b', '  a: c', '  c d: e # f', '   g: h', '  i: no', '  ../j: k', '  \'l\': "m"', '  n:', '  o'],
    ...['', '# p', '  # q', 'lanes: {}', 'lanes: {operator: ["r', 'z"]}', '{', '}', '---', '  s: t#u', '  v: 1'],
  );
  const { root, path } = open(null);
  const property = fc.property(fc.array(line, { maxLength: 2 }), fc.array(line, { maxLength: 4 }), (above, below) => {
    fs.writeFileSync(path, [...above, 'files:', '  w: x', ...below].join('\n'));
    const { value, problems } = readDocument(path, OWNERSHIP, { root });
    const loaded = loadLedger(root);
    expect(loaded.problems).toEqual(problems);
    if (loaded.ledger) expect(loaded.ledger.claims).toEqual(value?.files ?? new Map());
  });
  fc.assert(property, { seed: 3, numRuns: 600 });
});

test('a claim holds under either Unicode spelling', () => {
  const { file, read } = open('files:\n  cafe\u0301: bo\n  caf\u00e9: cy\n');
  file.claim(by('al', 'caf\u00e9'));
  expect(file.release('caf\u00e9')).toBe('bo');
  expect(read()).toBe('files: {}\n');
});

test('an edit is seen, and an invalid one is refused with its line and left alone', () => {
  const { file, path, read } = open('files: {}\n');
  fs.writeFileSync(path, LANES);
  expect(file.current().lanes.operator).toEqual(['frozen/*']);
  fs.writeFileSync(path, `${LANES}  nope: 1\n`);
  const problems = [expect.objectContaining({ file: 'OWNERSHIP.yaml', line: 3 })];
  expect(() => file.claim(by('al', 'a'))).toThrow(expect.objectContaining({ problems }));
  expect(read()).toBe(`${LANES}  nope: 1\n`);
});

test('an edit saved while a claim is being flushed survives', () => {
  const { file, path, read } = open('files: {}\n');
  const { chmodSync } = fs;
  const spy = vi.spyOn(fs, 'chmodSync').mockImplementationOnce((...args) => {
    fs.writeFileSync(path, LANES);
    chmodSync(...args);
  });
  onTestFinished(() => spy.mockRestore());
  file.claim(by('al', 'a'));
  expect(read()).toBe(`${LANES}files:\n  a: al\n`);
});

test.each([fs.rmSync, fs.truncateSync])('a claim waits for an editor that is halfway through saving', async (blank) => {
  const { file, path, read } = open(LANES);
  blank(path);
  expect(file.current().lanes.operator).toEqual(['frozen/*']);
  const script = 'setTimeout(() => fs.writeFileSync(...process.argv.slice(1)), 50)';
  const editor = spawn(process.execPath, ['-e', script, path, `${LANES}# saved\n`]);
  file.claim(by('al', 'a'));
  await once(editor, 'exit');
  expect(read()).toBe(`${LANES}files:\n  a: al\n# saved\n`);
});

test('a ledger that stays away is not written over', () => {
  const { file, path } = open(LANES);
  fs.rmSync(path);
  expect(() => file.claim(by('al', 'a'))).toThrow(/emptied or removed/);
  expect(fs.existsSync(path)).toBe(false);
});

test('a linked ledger stays a link, and its target keeps its mode', () => {
  const root = writeConfig({ 'kept/ledger.yaml': LANES });
  const target = join(root, 'kept/ledger.yaml');
  fs.chmodSync(target, 0o640);
  fs.symlinkSync(target, join(root, 'OWNERSHIP.yaml'));
  openLedgerFile(root).claim(by('al', 'a'));
  expect(fs.readFileSync(target, 'utf8')).toContain('a: al');
  expect([fs.statSync(target).mode & 0o777, fs.readdirSync(join(root, 'kept'))]).toEqual([0o640, ['ledger.yaml']]);
});

test('a claim that cannot be spliced out leaves the file alone', () => {
  const { file, read } = open('files:\n  a: &who al\n  b: *who\n');
  expect(() => file.release('a')).toThrow(/cannot be edited in place/);
  expect(read()).toContain('&who');
});

test('claims never make the ledger too large to read', () => {
  const { file, read } = open(LANES);
  file.claim(by('al', 'a'));
  const paths = Array.from({ length: 4200 }, (_, index) => `${index}${'x'.repeat(4000)}`);
  expect(() => file.claim(by('al', ...paths))).toThrow(/16 MiB/);
  expect(read()).toBe(`${LANES}files:\n  a: al\n`);
});
