import fc from 'fast-check';
import { expect, test } from 'vitest';
import { findWeakening } from './weakening.ts';

test.each([
  ['a.test.js', "it.skip('a', f)"],
  ['a.test.js', "describe.concurrent.only('a', f)"],
  ['a.test.ts', "test.todo('a')"],
  ['a.test.js', "xit('a', f)"],
  ['a.test.js', "test('a', { skip: true }, f)"],
  ['a.test.js', "test('a', (t) => t.skip())"],
  ['a.test.js', "const r = /`/; it['skip']('a', f); "],
  ['a.test.js', "const r = /`/; it.only('a', f)"],
  ['test_a.py', '@pytest.mark.xfail'],
  ['test_a.py', '@unittest.skipIf(True, "x")'],
  ['a.py', 'pytest.skip("x")'],
  ['src/lib.rs', '#[ignore = "slow"]'],
  ['a_test.go', '\tt.Skipf("x")'],
  ['a_test.go', '//go:build ignore'],
  ['tests/a.sh', 'exit 77'],
  ['tests/a.c', 'GTEST_SKIP();'],
  ['Makefile.am', 'XFAIL_TESTS = a'],
])('%s: %s is flagged', (path, line) => {
  expect(findWeakening([{ path, after: `\uFEFF\r\n${line}\r\n` }])).toEqual([
    expect.stringContaining(`${path}:2: adds`),
  ]);
});

test.each([
  ['src/lib.rs', 'iter.skip(1); let a = "#[ignore]";'],
  ['a.test.js', "iter.skip(1); find({ skip: 10 }); process.exit(1); model.fit('a'); // it.skip('a')"],
  ['a.test.js', "test('a', { skip: false }, f); const s = `\nit.skip('a')`"],
  ['src/a.js', 'this.skip(); const o = { only: true }'],
  ['test_a.py', 'reader.skip(1)\n"""\n@pytest.mark.skip\n"""'],
  ['a_test.go', 'scanner.Skip(1)'],
  ['README.md', "it.skip('a')"],
])('%s: %s is ordinary', (path, after) => expect(findWeakening([{ path, after }])).toEqual([]));

const rust = (name: string, marker = '') => `#[test]\n${marker}fn ${name}() {}\n`;
const go = (name: string, body = '') => `func Test${name}(t *testing.T) {\n${body}}\n`;

test('a marker put on another test is new', () => {
  const [ignore, skip] = ['#[ignore]\n', '\tt.Skip()\n'];
  expect(
    findWeakening([
      { path: 'a.rs', before: rust('a', ignore) + rust('b'), after: rust('a') + rust('b', ignore) },
      { path: 'a_test.go', before: go('A', skip) + go('B'), after: go('A') + go('B', skip) },
    ]),
  ).toEqual(['a.rs:4: adds the marker #[ignore]', 'a_test.go:4: adds the marker t.Skip']);
});

test('fewer tests are flagged, whether removed, commented out or deleted', () => {
  expect(
    findWeakening([
      { path: 'src/lib.rs', before: rust('a') + rust('b'), after: rust('a') },
      { path: 'a.test.js', before: "it('a', f)", after: "/* it('a', f) */" },
      { path: 'test_a.py', before: 'def test_a(): pass' },
      { path: 'tests/run.sh', before: 'cmp a b' },
      { path: 'b.test.js', before: "it('old name', f)", after: "it('new name', f)" },
    ]),
  ).toEqual([
    'src/lib.rs:3: the number of tests fell from 2 to 1',
    'a.test.js:1: the number of tests fell from 1 to 0',
    'test_a.py: deleted, so the number of tests fell from 1 to 0',
    'tests/run.sh: a test file was deleted',
  ]);
});

test('moving tests within and between files is no finding', () => {
  const blocks = [rust('a'), rust('b', '#[ignore]\n'), rust('c', '#[ignore]\n'), rust('d')];
  fc.assert(
    fc.property(fc.shuffledSubarray(blocks, { minLength: 4 }), fc.nat(4), (order, cut) => {
      const changes = [
        { path: 'a.rs', before: blocks.join(''), after: order.slice(0, cut).join('') },
        { path: 'b.rs', after: order.slice(cut).join('') },
      ];
      expect(findWeakening(changes)).toEqual([]);
    }),
    { seed: 4 },
  );
});
