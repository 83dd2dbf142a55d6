import * as z from 'zod';
import { refuse } from '../../core/refusal.ts';
import { findSecrets } from '../../policy/secrets/find.ts';
import { defineTool, output } from '../tool.ts';

const texts = (description: string): z.ZodDefault<z.ZodArray<z.ZodString>> =>
  z.array(z.string().max(10_000)).max(200).default([]).describe(description);

/** A missing list is read as empty. `checkPlan` then refuses it with every other fault, or the packet only reads. */
const packet = z
  .strictObject({
    id: z.string().describe('Letters, digits, _ and -.'),
    task: z
      .string()
      .max(50_000)
      .describe('Complete in itself. Its first line, short and imperative, becomes a commit subject.'),
    acceptance: texts('Facts that a verifier can observe, one each.').meta({ minItems: 1 }),
    out_of_scope: texts('What the worker must leave alone.'),
    writes: texts('Every file that it may change, or folders ending in /. No globs. Empty only reads.'),
    needs: texts('Ids of packets whose changes and reports it starts from.'),
    checks: texts('Shell commands that must exit 0 on this packet and its needs alone.'),
    agent: z.string().optional(),
  })
  .meta({ required: ['id', 'task', 'acceptance', 'writes'] });

/**
 * An id becomes part of step keys and of file names under `runs/`, which cannot be filtered. The widest rules apply
 * whatever the settings, because a resume may turn the boundary on.
 */
async function isSensitive(id: string): Promise<boolean> {
  if (findSecrets(id, []).length > 0) return true;
  // The finder is slow to load, and each kind that fits the letters of an id has at least this many digits.
  if (id.replace(/\D/g, '').length < 4) return false;
  const { findPii } = await import('../../policy/pii/find.ts');
  return findPii(id, { contextual: true }).length > 0;
}

export const submitPackets = defineTool({
  name: 'submit_packets',
  description: 'Hand over the plan. Packets that do not need each other run at once, and must not share writes.',
  effect: 'read',
  roles: ['orchestrator'],
  schema: z.strictObject({
    packets: z.array(packet).min(1),
    unrelated_failures: texts('Names of tests that already fail, and have nothing to do with the goal.'),
  }),
  async run({ packets, unrelated_failures: unrelated }, context) {
    for (const [at, { id }] of packets.entries()) {
      if (!(await isSensitive(id))) continue;
      const advice = 'Name it in plain words and submit all of the plan again.';
      return refuse('plan_refused', `The id of packet ${at + 1} looks like personal data or a credential. ${advice}`);
    }
    const faults = (await context.checkPlan?.({ packets, unrelated })) ?? ['This phase takes no plan.'];
    if (faults.length > 0)
      return refuse('plan_refused', `${faults.join(' ')} Correct the plan and submit all of it again.`);
    return output(`${packets.length} packets accepted.`, { control: { kind: 'plan', packets, unrelated } });
  },
});
