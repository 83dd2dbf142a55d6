import fc from 'fast-check';
import { expect, test } from 'vitest';
import { endpointWith } from '../../../test/fixtures/endpoint.ts';
import { costOf, reserveWithin } from './budget.ts';

test('whatever a reserved request uses, it fits in what was left', () => {
  const rate = fc.nat(10_000).map((cents) => cents / 100);
  const prices = fc.record({ input: rate, output: rate, cacheRead: rate, cacheWrite: rate });
  const amounts = fc.record({ usd: fc.nat(3000).map((mills) => mills / 1000), tokens: fc.nat(40_000) });
  const kinds = fc.constantFrom('input', 'cacheRead', 'cacheWrite');
  const fits = fc.property(prices, amounts, fc.nat(20_000), kinds, (price, left, tokens, kind) => {
    const held = reserveWithin(left, endpointWith({ price }), tokens);
    fc.pre(held !== undefined);
    const cost = costOf(price, { input: 0, cacheRead: 0, cacheWrite: 0, [kind]: tokens, output: held.maxOutput });
    expect(cost.usd).toBeLessThanOrEqual(Math.min(held.usd, left.usd) + 1e-12);
    expect(cost.tokens).toBeLessThanOrEqual(Math.min(held.tokens, left.tokens));
  });
  fc.assert(fits, { seed: 1, numRuns: 500 });
});

test.each([
  [9000, 4000, 4000],
  [1256, 4000, 256],
  [1255, 4000, undefined],
  [1100, 100, 100],
])('with %i tokens left, 1000 of input and a cap of %i, the output is %s', (tokens, maxTokens, output) => {
  expect(reserveWithin({ usd: 0, tokens }, endpointWith({ maxTokens }), 1000)?.maxOutput).toBe(output);
});
