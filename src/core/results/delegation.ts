/** What a delegated phase stores. */

import * as z from 'zod';
import { packetSchema, texts } from './common.ts';
import { acceptanceSchema, assuranceSchema } from './gate.ts';

export const placeSchema = z.object({
  /** The name of its workdir in the log. */
  namespace: z.string(),
  /** The tree that its changes are counted from. */
  base: z.string(),
});
export type WorkPlace = z.infer<typeof placeSchema>;

export const passedPacketSchema = placeSchema.extend({
  kind: z.literal('passed'),
  packet: packetSchema,
  tree: z.string(),
  report: z.string(),
  assurance: assuranceSchema.optional(),
  /** Of a packet that passed the phase's own gate, so that its tree need not be judged again. */
  whole: acceptanceSchema.optional(),
  /** The goal has changed since it passed. */
  forEarlierGoal: z.boolean().optional(),
});
export type PassedPacket = z.infer<typeof passedPacketSchema>;

const proposal = z.object({
  /** Only those still to be done. */
  packets: z.array(packetSchema).readonly(),
  /** The ids of the failing tests that it names as unrelated. */
  unrelated: texts,
  /** The operator approved it in an earlier visit. */
  approved: z.boolean(),
  /** The packets that an earlier visit had begun. */
  begun: z.array(placeSchema.extend({ id: z.string() })).readonly(),
  /** The settings have changed, so a packet's edits are judged before its worker is asked. */
  judgesFirst: z.boolean().optional(),
  /** What an orchestrator would have passed on to the worker, where there is none. */
  told: z.string().optional(),
});
export type ProposedPlan = z.infer<typeof proposal>;

/** A packet's job reads all that it needs from this. */
export const planSchema = proposal.extend({
  kind: z.literal('plan'),
  number: z.int(),
  goal: z.string(),
  /** The phase's base with every packet that passed in earlier plans. */
  base: z.string(),
  /** The reports of the earlier packets that these need. */
  earlier: z.array(z.object({ id: z.string(), report: z.string() })).readonly(),
  proofs: z.string(),
});
export type Plan = z.infer<typeof planSchema>;

const setback = z.object({ summary: z.string(), evidence: z.string(), proof: z.string().optional() });
export type Setback = z.infer<typeof setback>;

/** What the plans so far came to, and so what the next one starts from. */
export const standingSchema = z.object({
  /** The number of the next plan. */
  next: z.int(),
  kept: z.array(passedPacketSchema).readonly(),
  /** The phase's base with the kept packets. */
  tree: z.string(),
  setback: setback.optional(),
  /** The packets of the last plan that were not kept. */
  unfinished: z.array(packetSchema).readonly(),
  /** Those of them that were declined, where nothing has changed since. */
  declined: z
    .array(z.object({ packet: packetSchema, evidence: z.string() }))
    .readonly()
    .optional(),
  /** A plan of an earlier visit that still stands, so that none need be made. */
  inherited: proposal.optional(),
});
export type Standing = z.infer<typeof standingSchema>;
