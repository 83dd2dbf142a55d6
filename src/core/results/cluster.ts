/** What a run on many machines stores. */

import * as z from 'zod';
import type { ApprovalPolicy, Ceiling } from '../project.ts';
import type { Workflow } from '../workflow.ts';
import { texts } from './common.ts';
import { launchSchema } from './launch.ts';

/** Settings that the client's loaders have checked. Only workers of the client's own version read them. */
function loaded<T>(): z.ZodType<T> {
  return z.custom<T>((value) => typeof value === 'object' && value !== null);
}

const installation = z.object({ command: z.string(), tree: z.string() });
/** The set-up command, and the tree that it runs on. */
export type Installation = z.infer<typeof installation>;

/** The part of a brief that later sessions read, whatever version wrote it. */
export const pastBriefSchema = z.object({ operatorTree: z.string().optional() });

export const briefSchema = z.object({
  launch: launchSchema,
  workflow: loaded<Workflow>(),
  /** The phases whose jobs are contained. */
  contained: texts,
  containedQueue: z.string().optional(),
  leaseSeconds: z.number(),
  ceiling: loaded<Ceiling>(),
  /** A hash for each part of the settings. */
  config: z.record(z.string(), z.string()),
  policy: z.union([z.literal('invalid'), loaded<ApprovalPolicy>()]).optional(),
  unreadable: texts,
  claims: z.array(z.tuple([z.string(), z.string()])),
  /** The workspace without what agents have written in this run. */
  operatorTree: z.string(),
  setup: installation.optional(),
  /** The trees of the project's memory folder that each kind of job gets. */
  memory: z.object({ ordinary: z.string(), contained: z.string() }).optional(),
  /** The maiden voyages that earlier runs approved. */
  approved: texts,
});
/** What a client leaves for workers. It holds no key. A worker refuses the job unless `config` matches its own. */
export type Brief = z.infer<typeof briefSchema>;

/** A call that changed memory. */
export const queuedMemorySchema = z.object({
  tool: z.string(),
  args: z.unknown(),
  key: z.string(),
  grant: z.object({ agent: z.string(), phase: z.string(), contained: z.string().optional() }),
});
