/** An exam that is written before the work, and what its probes print. No worker or orchestrator may see either. */

import * as z from 'zod';
import { texts } from './common.ts';

/** What an expectation rests on: the goal's words, behaviour that should stay, or something that the goal leaves open. */
export const BASES = ['goal', 'old', 'guess'] as const;

const draftProbeSchema = z.object({
  /** Counts from 1. */
  claim: z.int(),
  command: z.string(),
  expect: z.string(),
  /** Path to text. They are written into the copy before the command runs. */
  files: z.record(z.string(), z.string()).optional(),
  basis: z.enum(BASES),
});
export type DraftProbe = z.infer<typeof draftProbeSchema>;

/** As the examiner submits it. */
export interface DraftExam {
  readonly claims: readonly string[];
  readonly probes: readonly DraftProbe[];
}

/** The `claim` of a probe from an earlier run's exam, which belongs to none of this one's. */
export const EARLIER_CLAIM = 0;

export const probeSchema = draftProbeSchema.extend({
  passedBefore: z.boolean(),
  /** The earlier run's claim. */
  guards: z.string().optional(),
});
export type Probe = z.infer<typeof probeSchema>;

export const examSchema = z.object({
  kind: z.literal('exam'),
  /** The operator's words, from which it was written. */
  goal: z.string(),
  claims: texts,
  probes: z.array(probeSchema).readonly(),
  /** Probes that were still broken at the last try. */
  dropped: z.array(z.object({ claim: z.int(), command: z.string(), reason: z.string() })).readonly(),
});
export type Exam = z.infer<typeof examSchema>;

export const probeRunSchema = z.object({
  kind: z.literal('probed'),
  passed: z.boolean(),
  exitCode: z.int(),
  timedOut: z.boolean(),
  /** Standard output, trimmed. */
  output: z.string(),
  /** Standard error. Standard output stays in it where the two were interleaved. */
  errors: z.string(),
});
export type ProbeRun = z.infer<typeof probeRunSchema>;

export interface ProbeResult extends ProbeRun {
  /** Its place in the exam, from 1. */
  readonly probe: number;
}
