import fc from 'fast-check';
import { expect, test } from 'vitest';
import { boundOutput } from './bounded-output.ts';

function bound(chunks: string[], limit: number) {
  const output = boundOutput(limit);
  for (const chunk of chunks) output.add(Buffer.from(chunk));
  return output.read();
}

test('head, count and tail account for every byte, however the stream is split', () => {
  const chunks = fc.array(fc.string({ unit: fc.constantFrom('a', 'b', ' ', 'é', '😀') }), { maxLength: 30 });
  const property = fc.property(chunks, fc.integer({ min: 0, max: 120 }), (parts, limit) => {
    const whole = parts.join('');
    const text = bound(parts, limit);
    if (Buffer.byteLength(whole) <= limit) return text === whole;
    const [head, dropped, tail] = text.split(/\n\[clipped: (\d+) of \d+ bytes left out here\]\n/);
    const kept = Buffer.byteLength(head + tail);
    return (
      whole.startsWith(head) &&
      whole.endsWith(tail) &&
      kept <= limit &&
      kept + Number(dropped) === Buffer.byteLength(whole)
    );
  });
  fc.assert(property, { seed: 7, numRuns: 500 });
});

test('a cut leaves no half word', () => {
  expect(bound(['one secretsecret and secretsecret two'], 20)).toMatch(/^one \n\[clipped.*\]\n two$/);
});
