/** What a follow-up has from the runs before it. It is all in its own launch, so those runs may be removed. */

import * as z from 'zod';
import { probeSchema } from './exam.ts';

/** Where a run's commits begin. */
const forkSchema = z.object({
  origin: z.string(),
  /** The child of `origin` that holds what the user had not committed. */
  carried: z.string().optional(),
  /** The top of the checkout that the run started in. */
  checkout: z.string(),
  /** What `--from` named, if that was no run. */
  ref: z.string().optional(),
});
export type Fork = z.infer<typeof forkSchema>;

export const followUpSchema = z.object({
  /** The runs before it, oldest first. The goals and reports of the oldest may be cut or blank. */
  runs: z.array(z.object({ id: z.string(), goal: z.string(), report: z.string() })).readonly(),
  /** Of those that made commits, oldest first. */
  forks: z.array(forkSchema).readonly(),
  /** The branch that the latest of them is on. */
  branch: z.object({ name: z.string(), tip: z.string(), isExtended: z.boolean() }).optional(),
  /** What qualified their work, while it is on that branch. */
  warnings: z.array(z.object({ run: z.string(), text: z.string() })).readonly(),
  /** The starting tree without what agents wrote. */
  usersTree: z.string(),
  /** The files that hold tests which agents wrote, each with its text without them. Null if they wrote the file. */
  ownTests: z.array(z.object({ path: z.string(), without: z.string().nullable() })).readonly(),
  /** From `usersTree`, so that no agent instructs a later one. */
  guidance: z.array(z.object({ folder: z.string(), path: z.string(), text: z.string() })).readonly(),
  /** The probes that the latest exam passed. */
  probes: z.array(probeSchema).readonly(),
});
export type FollowUp = z.infer<typeof followUpSchema>;
