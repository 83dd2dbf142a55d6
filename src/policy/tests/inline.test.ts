import { expect, test } from 'vitest';
import { judgeInlineTests } from './inline.ts';
import { protectTests } from './protection.ts';

const TEST = '#[test]\nfn five() {\n    // }\n    if true { println!("}"); }\n    assert_eq!(x(), 5);\n}\n';
const FILE = `/* 🦀 */ const S: &str = "🦀{";\n${TEST}fn x() -> u8 { 0 }\n`;

test.each([
  ['the code changes', FILE.replace('{ 0 }', '{ 5 }')],
  ['a test is added', `#[test]\nfn other() {}\n${FILE}`],
  ['it is reformatted', FILE.replace('x(), 5', '\n  x(),\n  5,\n').replaceAll('\n', '\r\n')],
])('a test stands when %s', (_, after) => {
  expect(judgeInlineTests(FILE, after)).toBeUndefined();
});

test.each([
  ['its assertion changes', FILE.replace(', 5', ', 0')],
  ['it is commented out', FILE.replace(TEST, `/* ${TEST} */`)],
  ['its attribute goes', FILE.replace('#[test]', '')],
  ['its file is deleted', undefined],
])('a test is lost when %s', (_, after) => {
  expect(judgeInlineTests(FILE, after)).toBe('the existing test five');
});

test('a test that the work added can be changed again', () => {
  const { parts } = protectTests({ files: new Map([['src/lib.rs', FILE]]), commands: [], lifted: [] });
  const withOwn = (body: string) => `${FILE}#[test]\nfn own() { ${body} }\n`;
  expect(parts?.judge('src/lib.rs', withOwn('wrong()'), withOwn('right()'))).toBeUndefined();
  expect(parts?.judge('src/lib.rs', FILE, '')).toMatch(/five/);
});
