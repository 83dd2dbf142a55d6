/** What many stored results hold. */

import * as z from 'zod';
import { adviceSchema } from '../advice.ts';
import { migrateHalt } from '../format-1.ts';
import type { Halt } from '../halt.ts';
import { HALT_STATUSES, STOPS } from '../halt.ts';
import type { Packet } from '../plan.ts';
import type { Verdict } from '../verdict.ts';
import { CLAIM_STATUSES } from '../verdict.ts';

const currentHalt = z.object({
  kind: z.literal('halt'),
  stop: z.enum(STOPS),
  status: z.enum(HALT_STATUSES),
  summary: z.string(),
  evidence: z.string().optional(),
  proof: z.string().optional(),
  advice: adviceSchema,
  final: z.boolean(),
});
export const haltSchema: z.ZodType<Halt> = z.preprocess(migrateHalt, currentHalt);

export function orHalt<T>(schema: z.ZodType<T>): z.ZodType<T | Halt> {
  return z.union([schema, haltSchema]);
}

export const texts = z.array(z.string()).readonly();

export const withdrawalsSchema = z.array(z.object({ probe: z.int(), reason: z.string() })).readonly();

export const verdictSchema: z.ZodType<Verdict> = z.discriminatedUnion('form', [
  z.object({
    form: z.literal('claims'),
    claims: z.array(z.object({ claim: z.string(), status: z.enum(CLAIM_STATUSES), evidence: z.string() })),
    withdrawn: withdrawalsSchema.optional(),
    regressions: z.array(z.object({ what: z.string(), evidence: z.string() })).optional(),
  }),
  z.object({ form: z.literal('whole'), passed: z.boolean(), reasons: z.string() }),
  z.object({ form: z.literal('unreadable'), reasons: z.string() }),
]);

export const packetSchema: z.ZodType<Packet> = z.object({
  id: z.string(),
  task: z.string(),
  acceptance: texts,
  out_of_scope: texts,
  writes: texts,
  needs: texts,
  checks: texts,
  agent: z.string().optional(),
});
