import { expect, test } from 'vitest';
import { applyExtra } from './extra.ts';

test.each([
  [32_000, { type: 'enabled', budget_tokens: 10_000 }],
  [10_000, { type: 'enabled', budget_tokens: 5000 }],
  [1500, undefined],
])('a thinking budget fits under an output cap of %i', (cap, thinking) => {
  expect(applyExtra({}, { thinking: { type: 'enabled', budget_tokens: 10_000 } }, cap).thinking).toEqual(thinking);
});
