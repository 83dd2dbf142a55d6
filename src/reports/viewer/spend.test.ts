import fc from 'fast-check';
import { expect, test } from 'vitest';
import type { LoggedEvent } from '../../core/events.ts';
import { sumOf } from '../../core/spend.ts';
import { viewRun } from '../view.ts';
import { listPlans } from './plans.ts';
import { emptyIndex, indexEvent } from './run-index.ts';
import { describeSpend } from './spend.ts';

const phases = ['one', 'two'];
const start = (fields: object = {}) => ({ kind: 'workflow_start', name: 'w', phases, ...fields });
const opened = { kind: 'run_configured', format_version: 2, workflow: 'w', goal: 'g' };

function read(events: object[], holder: 'none' | 'writing' = 'none') {
  const index = emptyIndex();
  for (const [at, fields] of events.entries())
    indexEvent(index, { ts: at, seq: at + 1, prev: '', ...fields } as LoggedEvent);
  const head = { seq: events.length, sha256: '' };
  const view = viewRun({ ...index, runId: 'r', folder: '/r', head, sealed: true, faults: [], holder });
  return { view, spend: describeSpend(index, view), plans: listPlans(index.plans, view) };
}

const request = fc.record({
  phase: fc.constantFrom(...phases),
  tier: fc.constantFrom('mid', 'frontier'),
  role_kind: fc.constantFrom('orchestrator', 'examiner', 'worker', 'verifier'),
  step: fc.constantFrom('turn-1', 'turn-2/view-1/summary'),
  usd: fc.nat(5000).map((amount) => amount / 1e5),
  tokens: fc.nat(9000),
  cost_unknown: fc.boolean(),
  end: fc.constantFrom('model_turn', 'model_failure', 'cut off', 'sent again', 'resumed', 'interrupted'),
});

test('phases, tiers, attempts, plans and the plot each add up to the total, however requests end', () => {
  fc.assert(
    fc.property(fc.array(request, { maxLength: 12 }), fc.constantFrom('none', 'writing'), (requests, holder) => {
      const planned = (phase: string, plan: number) => ({ kind: 'plan_submitted', phase, plan, packets: [], kept: [] });
      const events: object[] = [opened, start(), ...phases.map((phase) => planned(phase, 1))];
      for (const [at, { role_kind, step, end, ...charge }] of requests.entries()) {
        const [key, { phase }] = [`${at}/${step}`, charge];
        const reserved = { kind: 'budget_reserved', key, ...charge, usd: charge.usd * 2, tokens: charge.tokens * 2 };
        events.push({ kind: 'role_start', key: `${at}/opening`, phase, role_kind, attempt: at + 2 }, reserved);
        if (end === 'resumed') events.push(start());
        if (end === 'interrupted') events.push({ kind: 'run_interrupted', cause: 'SIGINT' });
        if (end === 'sent again') events.push(reserved);
        if (end.startsWith('model_')) events.push({ kind: end, key, ...charge });
        if (role_kind === 'orchestrator') events.push(planned(phase, at + 2));
      }
      const { view, spend, plans } = read(events, holder);
      const total = { usd: expect.closeTo(view.spend.usd, 9), tokens: view.spend.tokens };
      for (const shares of [spend.byPhase, spend.byTier]) {
        expect(sumOf(shares.map(([, amount]) => amount))).toEqual(total);
        expect(shares.map(([name]) => name)).not.toContain('(not recorded)');
      }
      expect(sumOf(view.phases)).toEqual(total);
      expect(spend.series.at(-1)).toMatchObject(total);
      for (const parts of [view.attempts, plans])
        expect(parts.reduce((sum, { usd }) => sum + usd, 0)).toEqual(total.usd);
      const spent = (each: (typeof requests)[number]) => each.tokens * (each.end.startsWith('model_') ? 1 : 2);
      const least = requests.reduce((sum, each) => sum + spent(each), 0);
      if (holder === 'none') expect(view.spend.tokens).toBeGreaterThanOrEqual(least);
    }),
    { seed: 17 },
  );
});

test('what a legacy log does not place has a row of its own', () => {
  const { spend } = read([
    start(),
    { kind: 'model_turn', tokens: 70 },
    { kind: 'phase_done', phase: 'one', status: 'passed', phase_spent_usd: 2, phase_spent_tokens: 50 },
  ]);
  expect(spend.byTier).toEqual([['(not recorded)', { usd: 2, tokens: 70 }]]);
  expect(spend.byPhase.at(-1)).toEqual(['(not recorded)', { usd: 0, tokens: 20 }]);
});

const haltedFor = (kind: string) => [
  { kind: 'phase_done', phase: 'one', visit: 1, status: 'needs_human', halt: { stop: 'budget', advice: { kind } } },
  { kind: 'workflow_done', statuses: { one: 'needs_human' } },
];

test.each<[string, object, object[]]>([
  ['usd', { usd: 0, tokens: 0 }, []],
  ['usd', { usd: 0.5, tokens: 100 }, []],
  ['tokens', { usd: 0.1, tokens: 900 }, []],
  ['tokens', { usd: 0, tokens: 1, cost_unknown: true }, []],
  ['usd', { usd: 0.9, tokens: 1, cost_unknown: true }, []],
  ['tokens', { usd: 0.5, tokens: 100 }, haltedFor('raise_tokens')],
  ['usd', { usd: 0.1, tokens: 900 }, haltedFor('raise_usd')],
])('of $1 and 1,000 tokens, the ceiling in %s binds after %j', (binding, charge, end) => {
  const turn = { kind: 'model_turn', phase: 'one', tier: 'mid', ...charge };
  expect(read([opened, start({ max_usd: 1, max_tokens: 1000 }), turn, ...end]).spend.binding).toBe(binding);
});
