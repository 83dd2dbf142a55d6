/** What the gate stores. */

import * as z from 'zod';
import { adviceSchema } from '../advice.ts';
import type { Assurance } from '../events/fields.ts';
import type { Part } from '../plan.ts';
import { FAILURE_REASONS } from '../project.ts';
import type { JudgedTree } from '../tree.ts';
import { texts, verdictSchema, withdrawalsSchema } from './common.ts';
import { testReportSchema } from './tests.ts';

/** Reads back from the record a tree that the judge passed. */
export const judgedTree = z.custom<JudgedTree>((hash) => typeof hash === 'string');

export const assuranceSchema: z.ZodType<Assurance> = z.object({
  checks: z.int(),
  verdict: z.enum(['claims', 'whole', 'unreadable']).optional(),
  unverified: z.boolean().optional(),
  attempts: z.int(),
  tree: judgedTree,
});

export const checkResultSchema = z.object({
  kind: z.literal('checked'),
  name: z.string(),
  command: z.string(),
  passed: z.boolean(),
  exitCode: z.int(),
  output: z.string(),
  proof: z.string(),
  /** The trees that it started from and left. */
  before: z.string(),
  after: z.string(),
  /** Absent where no runner is known, so that the exit code decides. */
  report: testReportSchema.optional(),
  /** Test code or runner configuration that was written to while it ran, which makes the run void. */
  voided: texts.optional(),
  /** In a copy: the tree's files whose content had changed by the time that it ended. */
  rewrote: texts.optional(),
});
export type CheckResult = z.infer<typeof checkResultSchema>;

const finding = z.object({
  source: z.enum(['gate', 'consent', 'checks', 'verifier']),
  /** One clause, such as `check "tests" fails`. */
  summary: z.string(),
  evidence: z.string(),
  verdict: verdictSchema.optional(),
  /** The position in the log of the last thing that its verifier heard from the operator. */
  heard: z.int().optional(),
  /** With an exam: every withdrawal that stands, those of earlier attempts included. */
  withdrawn: withdrawalsSchema.optional(),
  /** With an exam: the failing probes that the verifier let stand, counted from 1. */
  blocking: z.array(z.int()).readonly().optional(),
});
export type Finding = z.infer<typeof finding>;
export type Met = Finding & { readonly kind: 'met' };

export const acceptanceSchema = finding.extend({
  kind: z.literal('accepted'),
  tree: judgedTree,
  unverified: z.boolean().optional(),
});
export type Accepted = z.infer<typeof acceptanceSchema>;

export const rejectionSchema = finding.extend({
  kind: z.literal('rejected'),
  /** Why it failed, the most specific first, where another worker could help. */
  reasons: z.array(z.enum(FAILURE_REASONS)).readonly(),
  proof: z.string().optional(),
  tree: z.string().optional(),
  /** Where the usual advice for a failed gate would mislead. */
  advice: adviceSchema.optional(),
  /** Paths outside its writes, at which an outside agent's changes were undone. */
  wanted: z.array(z.string()).readonly().optional(),
});
export type Rejected = z.infer<typeof rejectionSchema>;

/** How a phase or a packet ends well. A staged voyage keeps one until it is approved, under any version. */
export const passedSchema = z.object({
  kind: z.literal('passed'),
  report: z.string(),
  assurance: assuranceSchema.optional(),
});
export type Passed = z.infer<typeof passedSchema> & { readonly parts?: readonly Part[] };

/** Work merged onto a workspace as it then was. `steps` is the tree after each piece. */
export const candidateSchema = z.object({ current: z.string(), tree: z.string(), steps: texts });
