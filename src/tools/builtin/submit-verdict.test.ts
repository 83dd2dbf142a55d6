import { expect, test } from 'vitest';
import { toolBench } from '../../../test/support/tool-bench.ts';

const claim = (status, evidence = 'seen') => ({ claim: 'c', status, evidence });
const submit = (claims, claimsWanted) => toolBench({}, { claimsWanted }).call('submit_verdict', { claims });

test.each([
  [[claim('met')], undefined],
  [[claim('met'), claim('unverifiable', '')], 2],
  [[claim('unmet')], 3],
])('%j is passed on as given', async (claims, wanted) => {
  expect((await submit(claims, wanted)).control).toEqual({ kind: 'verdict', verdict: { form: 'claims', claims } });
});

test.each([
  [[], undefined, /at least 1/],
  [[claim('met')], 2, /exactly 2/],
  [[claim('met'), claim('met')], 1, /exactly 1/],
  [[claim('met', ' \n')], 1, /needs evidence/],
  [[claim('passed')], 1, /status/],
])('%j is sent back for correction', async (claims, wanted, message) => {
  expect(await submit(claims, wanted)).toEqual({ error: 'bad_arguments', text: expect.stringMatching(message) });
});
