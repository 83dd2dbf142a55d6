import { expect, test, vi } from 'vitest';
import { emptyState } from '../core/state.ts';
import { followProgress } from './progress.ts';
import * as terminal from './terminal.ts';

const phase = 'goal';
const route = { tier: 'mid', effort: 'high' };
const verifier = { kind: 'role_start', phase, agent: 'judge', role_kind: 'verifier', attempt: 1, route };
const verdict = { kind: 'gate_verdict', phase, passed: true, source: 'verifier', attempt: 1 };
const packetVerdict = { ...verdict, packet: 'bill', attempt: 2 };
const probe = { kind: 'probe_run', phase, probe: 1, passed: false, key: 'goal/attempt-1/probe-1' };

function follow(events: object[]) {
  const print = vi.spyOn(terminal, 'printAside').mockReturnValue();
  const listen = followProgress();
  const state = { ...emptyState(), phases: new Map([['goal/bill', {}]]) };
  for (const event of events) listen(event as never, state as never);
  const printed = print.mock.calls.flatMap(([lines]) => lines);
  print.mockRestore();
  return printed.map((line) => (typeof line === 'string' ? line : line.text)).join('\n');
}

test.each([
  ['a sole packet', [verifier, packetVerdict, verdict], ['2']],
  ['a resume after its sole packet', [verdict], []],
  ['a merge with a verifier of its own', [verifier, packetVerdict, verifier, verdict], ['2', '1']],
])('each verdict is told once: %s', (_, events, attempts) => {
  expect(follow(events).match(/(?<=passed attempt )\d/g) ?? []).toEqual(attempts);
});

test('a probe is told when it runs, unless the code was broken on purpose', () => {
  expect(follow([probe, verifier])).toMatch(/probe 1 failed.*\n.*judge/);
  expect(follow([{ ...probe, key: 'goal/attempt-1/blind-spot/probe-1' }])).toBe('');
});
