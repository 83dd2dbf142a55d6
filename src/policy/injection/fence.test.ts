import fc from 'fast-check';
import { expect, test } from 'vitest';
import { fence } from './fence.ts';

test('no text opens or closes a fence, and nothing else in it changes', () => {
  const piece = fc.constantFrom('<', '</', ' ', '\n', '>', 'untrusted-content', 'UNTRUSTED_CONTENT', fence('a', 'b'));
  const holds = fc.property(fc.string({ unit: piece }), (text) => {
    const fenced = fence('worker', text);
    expect(fenced.match(/<\s*\/?\s*untrusted.content/gi)).toHaveLength(2);
    expect(fenced.split('\n').slice(1, -1).join('\n').replaceAll('&lt;', '<')).toBe(text);
  });
  fc.assert(holds, { seed: 1, numRuns: 300 });
});
