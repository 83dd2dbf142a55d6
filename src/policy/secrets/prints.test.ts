import fc from 'fast-check';
import { expect, test } from 'vitest';
import { addPrints } from './prints.ts';
import { makeSieve } from './sieve.ts';

test('a print withholds just what its key does', () => {
  const text = fc.string({ unit: 'binary' });
  const key = fc.string({ unit: 'grapheme', minLength: 16, maxLength: 80 });
  const holds = fc.property(key, text, text, (value, before, after) => {
    const prints = JSON.parse(JSON.stringify(addPrints([], [value])));
    for (const sample of [before + value + after, value, JSON.stringify(before + value), before + value.slice(1)]) {
      expect(makeSieve({ keys: [], prints, allow: [] }).sift(sample)).toEqual(
        makeSieve({ keys: [value], allow: [] }).sift(sample),
      );
    }
  });
  fc.assert(holds, { seed: 1, numRuns: 200 });
});

test('a key is printed once, with a salt of its own, and a dummy is not printed', () => {
  const [first, second] = ['the-first-made-up-key', 'the-second-made-up-key'];
  const prints = addPrints([], [first, 'dummy']);
  expect(addPrints(prints, [first, second])).toEqual([...prints, expect.objectContaining({ length: second.length })]);
  expect(addPrints([], [first])).not.toEqual(prints);
  expect(JSON.stringify(prints)).not.toContain('made-up');
});
