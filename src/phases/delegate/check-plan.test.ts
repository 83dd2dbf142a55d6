import fc from 'fast-check';
import { expect, test } from 'vitest';
import type { Packet } from '../../core/plan.ts';
import { ancestorsOf, findCycle, inOrder } from '../../graph/packets.ts';
import { checkPlan, type PlanLimits } from './check-plan.ts';

const FOLDERS = ['a/', 'a/x/', 'A/y/', 'ab/', 'b/', 'c/'];
const LIMITS = {
  maxPackets: 8,
  grants: [{ agent: 'alice', writes: [], protect: [], deniedTools: [], shell: 'any' }],
  rules: { ledger: { lanes: { operator: [], agent: new Map(), collaborative: [] }, claims: new Map() } },
  isFolder: (path: string) => path === 'src',
  passed: new Set(),
} as unknown as PlanLimits;

const plans = fc
  .array(fc.tuple(fc.uniqueArray(fc.nat(20), { maxLength: 2 }), fc.subarray(FOLDERS, { maxLength: 1 })), {
    minLength: 1,
    maxLength: 6,
  })
  .chain((rows) =>
    fc.boolean().chain((acyclic) => {
      const packets = rows.map(([needs, writes], at): Packet => {
        const range = acyclic ? at : rows.length;
        const named = range === 0 ? [] : needs.map((need) => `p${need % range}`);
        return { id: `p${at}`, task: 't', acceptance: ['c'], out_of_scope: [], checks: [], needs: named, writes };
      });
      return fc.shuffledSubarray(packets, { minLength: packets.length });
    }),
  );

function reach(packets: readonly Packet[], from: Packet): Set<string> {
  const seen = new Set(from.needs);
  for (const id of seen) for (const need of packets.find((each) => each.id === id)?.needs ?? []) seen.add(need);
  return seen;
}

test('a plan is accepted exactly when it has no cycle and all overlapping packets are ordered', () => {
  const inside = (a: Packet, b: Packet) =>
    a.writes.some((x) => b.writes.some((y) => x.toLowerCase().startsWith(y.toLowerCase())));
  const property = fc.property(plans, (packets) => {
    const follows = (a: Packet, b: Packet) => reach(packets, a).has(b.id);
    const cyclic = packets.some((each) => follows(each, each));
    const races = packets.some((a) => packets.some((b) => a !== b && inside(a, b) && !follows(a, b) && !follows(b, a)));
    expect(checkPlan(packets, LIMITS).length === 0).toBe(!cyclic && !races);
    const cycle = findCycle(packets);
    expect(cycle !== undefined).toBe(cyclic);
    if (cycle) {
      expect(cycle.at(-1)).toBe(cycle[0]);
      for (const [at, need] of cycle.slice(1).entries())
        expect(packets.find(({ id }) => id === cycle[at])?.needs).toContain(need);
      return;
    }
    const order = inOrder(packets).map(({ id }) => id);
    for (const each of packets) {
      expect(ancestorsOf(packets).get(each.id)).toEqual(reach(packets, each));
      expect(order.slice(0, order.indexOf(each.id))).toEqual(expect.arrayContaining([...each.needs]));
    }
  });
  fc.assert(property, { seed: 4, numRuns: 400 });
});

test('a folder named as if it were a file is sent back, since its worker could write nothing', () => {
  const packet = { id: 'p', task: 't', acceptance: ['c'], out_of_scope: [], checks: [], needs: [], writes: ['src'] };
  expect(checkPlan([packet], LIMITS)).toEqual([expect.stringContaining('end it with /')]);
});
