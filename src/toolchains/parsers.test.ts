import fs from 'node:fs';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseCargo } from './cargo.ts';
import { parseGo } from './go.ts';
import { parseJunit } from './junit.ts';
import { numberRepeats } from './report.ts';
import { parseTap } from './tap.ts';

const GO = fs.readFileSync('test/fixtures/runners/go.jsonl', 'utf8');
const CARGO = fs.readFileSync('test/fixtures/runners/cargo.txt', 'utf8');
const TAP = `> tape test.js

TAP version 13
# adds
ok 1 small
not ok 2 large
  ---
    expected: 2
  ...
ok 3 huge # SKIP
not ok 4 complex # TODO
# Subtest: group
    ok 1 - inner
    1..1
ok 5 - group

1..5
# tests 5
`;
const JUNIT = `<?xml version="1.0"?><testsuites><testsuite name="s">
  <testcase classname="A" name="a &amp; b"/><testcase name="bad"><error message="\u001b[31mno">trace</error></testcase>
  <testcase name="off"><skipped/></testcase><testcase name="known"><skipped type="pytest.xfail"/></testcase>
</testsuite></testsuites>`;

const statuses = (tests) => Object.fromEntries(tests.map(({ id, status }) => [id, status]));

test('go', () => {
  const { tests, faults } = parseGo(GO);
  expect(faults).toEqual([]);
  expect(statuses(tests)).toEqual({
    'ex.com/m/a > TestOk': 'passed',
    'ex.com/m/a > TestBad/sub': 'failed',
    'ex.com/m/a > TestS': 'skipped',
    'ex.com/m/b': 'unloaded',
  });
  expect(tests.find(({ status }) => status === 'unloaded').message).toContain('undefined: nope');
  expect(parseGo('FAIL\tex.com/m/b [build failed]\n').tests).toMatchObject([{ id: 'ex.com/m/b', status: 'unloaded' }]);
  const passes = /.*"pass".*TestOk.*\n/;
  expect(parseGo(GO.replace(passes, '$&$&')).faults).toHaveLength(1);
  expect(statuses(parseGo(GO.replace(passes, '')).tests)['ex.com/m/a > TestOk']).toBe('failed');
});

test('cargo', () => {
  const { tests, faults } = parseCargo(CARGO);
  expect(faults).toEqual([]);
  expect(statuses(tests)).toEqual({
    'my_m src/lib.rs > ok': 'passed',
    'my_m src/lib.rs > p': 'passed',
    'my_m src/lib.rs > bad': 'failed',
    'my_m src/lib.rs > ig': 'skipped',
    'it tests/it.rs > it': 'passed',
    'my_m doc-tests > src/lib.rs - f': 'passed',
  });
  expect(tests.find(({ status }) => status === 'failed').message).toContain('left == right');
  expect(parseCargo(CARGO.replace('test ok ... ok', '$&\ntest forged ... ok')).faults).toHaveLength(1);
  expect(parseCargo(CARGO.slice(0, CARGO.indexOf('failures:'))).tests).toMatchObject([{ status: 'unloaded' }]);
  expect(parseCargo('error[E0425]: no f\nerror: could not compile `m`').tests).toMatchObject([{ status: 'unloaded' }]);
});

test.each(['\n', '\r\n'])('TAP with %j', (end) => {
  const { tests, faults } = parseTap(TAP.replaceAll('\n', end));
  expect(faults).toEqual([]);
  expect(statuses(tests)).toEqual({
    'TAP > adds > small': 'passed',
    'TAP > adds > large': 'failed',
    'TAP > adds > huge': 'skipped',
    'TAP > adds > complex': 'expected_failure',
    'TAP > group > inner': 'passed',
  });
});

test('TAP that is cut short is a fault, and other text is no TAP', () => {
  expect(parseTap(TAP.slice(0, TAP.indexOf('ok 3'))).faults).toHaveLength(1);
  expect(parseTap('ok 1 file built\n')).toEqual({ tests: [], faults: [] });
  expect(parseTap('TAP version 13\n1..0 # SKIP\n').faults).toEqual([]);
});

test('JUnit', () => {
  expect(statuses(parseJunit(JUNIT))).toEqual({
    'JUnit > A > a & b': 'passed',
    'JUnit > s > bad': 'failed',
    'JUnit > s > off': 'skipped',
    'JUnit > s > known': 'expected_failure',
  });
  expect(['x', '<project><testcase name="a"/></project>'].flatMap(parseJunit)).toEqual([]);
});

test.each([
  ['go', GO, (text) => parseGo(text).tests],
  ['cargo', CARGO, (text) => parseCargo(text).tests],
  ['TAP', TAP, (text) => parseTap(text).tests],
  ['JUnit', JUNIT, parseJunit],
])('damaged %s output is read without an error, and no failing test passes', (_, sample, parse) => {
  const failing = parse(sample).flatMap(({ id, status }) => (status === 'failed' ? id : []));
  const lines = sample.split('\n');
  const damage = fc.tuple(fc.subarray(lines), fc.nat(lines.length), fc.string({ unit: 'binary' }));
  const holds = fc.property(damage, ([kept, at, noise]) => {
    const tests = parse(kept.toSpliced(at, 0, noise).join('\n'));
    expect(tests.filter(({ id, status }) => failing.includes(id) && status === 'passed')).toEqual([]);
  });
  fc.assert(holds, { seed: 14 });
});

test('numbered ids are unique, whatever the tests are called', () => {
  const holds = fc.property(fc.array(fc.constantFrom('a', 'a #2', 'a #3', 'a #2 #2', 'b')), (ids) => {
    const numbered = numberRepeats(ids.map((id) => ({ id, status: 'passed' })));
    expect(new Set(numbered.map(({ id }) => id)).size).toBe(ids.length);
  });
  fc.assert(holds, { seed: 14 });
});
