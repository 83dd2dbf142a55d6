import fc from 'fast-check';
import { expect, test } from 'vitest';
import { findJsonObjects } from './report-json.ts';

function scanSlowly(text) {
  const sources = [];
  for (let start = 0; start < text.length; start++) {
    for (let end = start + 2; text[start] === '{' && end <= text.length; end++) {
      try {
        JSON.parse(text.slice(start, end));
      } catch {
        continue;
      }
      sources.push(text.slice(start, end));
      start = end - 1;
      break;
    }
  }
  return sources;
}

test('nested objects count only when their parent is broken', () => {
  const found = findJsonObjects('x {"a":{"b":"}"}} {"c": {"d":[1]} oops');
  expect(found.map(({ value }) => value)).toEqual([{ a: { b: '}' } }, { d: [1] }]);
});

test('the scan agrees with trying every slice', () => {
  const pieces = ['{', '}', '{"a":', '"a"', '"', '[', ']', ',', ':', '1', '01', '-', '\\', ' ', '\n', 'null', '{}'];
  const piece = fc.oneof({ arbitrary: fc.constantFrom(...pieces), weight: 9 }, fc.json({ maxDepth: 2 }));
  const property = fc.property(fc.array(piece), (parts) => {
    const text = parts.join('');
    expect(findJsonObjects(text).map(({ source }) => source)).toEqual(scanSlowly(text));
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});

test.each(['{', '{"a":', '{"a":[', '{"', '{"{":'])('a long run of %s is scanned to its end', (piece) => {
  expect(findJsonObjects(`${piece.repeat(200_000)}\n!{"z":1}`).map(({ value }) => value)).toEqual([{ z: 1 }]);
});
