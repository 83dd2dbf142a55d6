import { expect, test } from 'vitest';
import { keys } from '../core/steps.ts';
import { type Attempt, retry } from './retry.ts';

const complete = { kind: 'ending', stop: 'complete', report: '' };
const failed = (source: string, evidence: string, ending: object = complete, reasons = ['gate_fail']) => ({
  kind: 'attempted',
  ending,
  report: '',
  judgment: { kind: 'rejected', source, summary: `${source} said no`, evidence, reasons },
});
const passed = {
  kind: 'attempted',
  ending: complete,
  report: 'done',
  judgment: { kind: 'accepted', source: 'checks' },
};
const checks = failed('checks', 'CHECK-OUTPUT');
const stalled = failed('gate', 'STALL', { stop: 'max_steps' });
const declined = (counter: string) => failed('consent', 'OBJECTION', { stop: 'declined', counter }, []);

/** Scripted attempts on the default ladder, which records nothing. */
async function play(results: object[], { maxAttempts = 4, supportsEffort = true } = {}) {
  const tiers = { mid: [{ supportsEffort }], frontier: [{ supportsEffort: true }] };
  const models = { tiers, routing: new Map([['default', { tier: 'mid', effort: 'medium' }]]) };
  const attempts: Attempt[] = [];
  const task = { key: keys.visit('build', 1), task: 'TASK', maxAttempts };
  const ended = await retry({ project: { models } }, task, async (attempt) => results[attempts.push(attempt) - 1]);
  return {
    ended,
    tasks: attempts.map(({ task }) => task),
    rungs: attempts.map(({ route }) => `${route.tier} ${route.effort}`),
  };
}

test.each<[string, object[], string, number]>([
  ['a pass ends it', [checks, passed], 'succeeded', 2],
  ['attempts are bounded', [checks, checks, checks, checks], 'gate_failed', 4],
  ['the last stall names the halt', [checks, checks, checks, stalled], 'max_steps', 4],
  ['a decline without a counter-proposal is final', [declined(' ')], 'declined', 1],
  ['a counter-proposal earns one more offer', [declined('less'), declined('less')], 'declined', 2],
  ['a halt is never retried', [{ kind: 'halt', stop: 'budget' }], 'budget', 1],
])('%s', async (_, results, outcome, attempts) => {
  const { ended, tasks } = await play(results);
  expect([ended.stop ?? ended.kind, tasks.length]).toEqual([outcome, attempts]);
});

test.each([
  [true, ['mid medium', 'mid medium', 'mid high', 'frontier medium']],
  [false, ['mid medium', 'mid medium', 'frontier medium', 'frontier high']],
])('the ladder, where supports_effort is %s', async (supportsEffort, rungs) => {
  expect((await play([checks, checks, checks, checks], { supportsEffort })).rungs).toEqual(rungs);
});

test('a decline, or a verifier that gives no verdict, moves no route', async () => {
  const silent = failed('gate', '', complete, []);
  expect(new Set((await play([declined('less'), silent, silent, passed])).rungs)).toEqual(new Set(['mid medium']));
});

test("a stall keeps the checks' last word before the worker, until a verifier has spoken", async () => {
  const { tasks } = await play([checks, stalled, failed('verifier', 'VERDICT'), stalled, passed], { maxAttempts: 5 });
  expect(tasks[2]).toMatch(/STALL.*CHECK-OUTPUT/s);
  expect(tasks[4]).not.toContain('CHECK-OUTPUT');
});
