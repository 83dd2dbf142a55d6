import { expect, test } from 'vitest';
import { halt } from '../../core/halt.ts';
import { type Allowance, decideReplan, failureSignature, type PlanEnd } from './replan.ts';

const setback = (failure?: string): PlanEnd => ({ kind: 'setback', failure });
const rejected: PlanEnd = { kind: 'rejected' };
const breach: PlanEnd = {
  kind: 'stopped',
  halt: halt('blast_radius', { summary: 'too much', advice: { kind: 'mend_cause' } }),
};

/** What follows each plan: another at once, or the halt after which a resume goes on. */
function follow(maxReplans: number, ends: PlanEnd[], baselineFailure?: string) {
  let allowance: Allowance = { replans: maxReplans };
  return ends.map((end, at) => {
    const decision = decideReplan(allowance, end, { maxReplans, plans: at + 1, baselineFailure });
    allowance = decision.allowance;
    return decision.rest;
  });
}

test.each<[string, number, PlanEnd[], (string | undefined)[]]>([
  ['replans are bounded', 1, [setback(), setback()], [undefined, 'gate_failed']],
  ['a resume renews them', 1, [setback(), setback(), setback()], [undefined, 'gate_failed', undefined]],
  ['a rejection uses none', 0, [rejected, rejected, setback()], [undefined, undefined, 'gate_failed']],
  ['one failure twice halts', 5, [setback('a'), rejected, setback('a')], [undefined, undefined, 'same_failure']],
  ['different failures go on', 5, [setback('a'), setback('b'), setback('a')], [undefined, undefined, undefined]],
  ['a breach halts at once', 5, [breach, setback()], ['blast_radius', undefined]],
])('%s', (_, maxReplans, ends, stops) => {
  const rests = follow(maxReplans, ends);
  expect(rests.map((rest) => rest?.stop)).toEqual(stops);
  expect(rests.filter((rest) => rest?.final)).toEqual([]);
});

test('a repeated failure is blamed on the baseline only if that failed alike', () => {
  const [first, second] = ['took 12ms', 'took 3.5 s'].map((text) => setback(failureSignature(text)));
  expect(follow(5, [first, second], failureSignature('took 7ms'))[1]?.summary).toContain('baseline');
  expect(follow(5, [first, second], 'another')[1]?.summary).not.toContain('baseline');
});
