import fc from 'fast-check';
import { expect, test } from 'vitest';
import { clip } from './clip.ts';

test('text within the limit is whole; past it, head, tail and the count of the rest add up', () => {
  const texts = fc.string({ unit: fc.constantFrom('a', 'word', ' ', '\n', 'é', '😀'), maxLength: 200, size: 'max' });
  const holds = fc.property(texts, fc.nat(300), (text, limit) => {
    const clipped = clip(text, limit);
    if (text.length <= limit) return void expect(clipped).toBe(text);
    const [head = '', missing, tail = ''] = clipped.split(/\n\[clipped: (\d+) of .*\]\n/);
    expect(clipped.isWellFormed()).toBe(true);
    expect(head.length + tail.length).toBeLessThanOrEqual(limit);
    expect(head.length + Number(missing) + tail.length).toBe(text.length);
    expect(text.startsWith(head.replace('\ufffd', '')) && text.endsWith(tail.replace('\ufffd', ''))).toBe(true);
  });
  fc.assert(holds, { seed: 1, numRuns: 300 });
});

test('cuts fall between words', () => {
  expect(clip('first second third fourth last', 16)).toMatch(/^first \n\[clipped.*\]\n last$/);
});
