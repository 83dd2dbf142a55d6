/** What a packet with several contenders stores. */

import * as z from 'zod';
import { CHOOSERS, SCREENINGS } from '../events/best-of.ts';
import { orHalt } from './common.ts';
import { endingSchema } from './conversation.ts';

/** How many contenders there are, and the tree that each starts from. */
export const lineupSchema = z.object({ count: z.int(), tree: z.string() });

const handInSchema = z.object({ contender: z.int(), ending: orHalt(endingSchema), tree: z.string() });
export type HandIn = z.infer<typeof handInSchema>;

export const roundSchema = z.object({
  kind: z.literal('round'),
  handIns: z.array(handInSchema).readonly(),
  /** The position in the log of the operator's last word to the packet, as the round ended. */
  said: z.int(),
});
export type Round = z.infer<typeof roundSchema>;

const screenedSchema = z.object({
  contender: z.int(),
  tree: z.string(),
  screening: z.enum(SCREENINGS),
  detail: z.string(),
  /** What its tests and probes showed, for the verifier. */
  findings: z.string(),
  /** Whether the gate could pass it as it stands: a verifier may withdraw a probe, and the operator allow a changed test. */
  mayPass: z.boolean(),
});
export type Screened = z.infer<typeof screenedSchema>;

/** The most promising first. */
export const rankingSchema = z.array(screenedSchema).readonly();

export const choiceSchema = z.object({ contender: z.int(), by: z.enum(CHOOSERS), reason: z.string() });
export type Choice = z.infer<typeof choiceSchema>;
