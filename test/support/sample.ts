/** Long families of cases are sampled. TEST_SEED chooses the sample, and TEST_FULL=1 takes every case. */
import fc from 'fast-check';

export const FULL = process.env.TEST_FULL === '1';
export const SEED = Number(process.env.TEST_SEED || 1);
if (!Number.isSafeInteger(SEED)) throw new Error(`TEST_SEED must be a whole number, not "${process.env.TEST_SEED}".`);

/** For the title of a sampled test, so that every report of it says how to repeat it. */
export const SAMPLING = `${FULL ? 'TEST_FULL=1 ' : ''}TEST_SEED=${SEED}`;

/** `count` of the cases, or all of them in a full run. They keep their order. */
export function sample<Case>(cases: Case[], count: number): Case[] {
  if (FULL || cases.length <= count) return cases;
  const subset = fc.noBias(fc.subarray(cases, { minLength: count, maxLength: count }));
  return fc.sample(subset, { seed: SEED, numRuns: 1 }).flat();
}
