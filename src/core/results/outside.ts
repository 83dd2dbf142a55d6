/** What each start of an outside agent stores. */

import * as z from 'zod';
import { END_CAUSES } from '../events/outside.ts';
import { haltSchema } from './common.ts';
import { stallSchema, undoneSchema } from './conversation.ts';

export const exitSchema = z.object({
  cause: z.enum(END_CAUSES),
  exitCode: z.number().optional(),
  turns: z.number(),
  lastWords: z.string(),
  output: z.string(),
  /** Why the gateway or the sandbox would not let it go on. */
  stop: z.union([haltSchema, stallSchema]).optional(),
  /** The provider failed its last request. */
  unanswered: haltSchema.optional(),
  /** The last request that the gateway turned away, and why. */
  refused: z.string().optional(),
  /** The position in the log of the last thing that it heard from the operator. */
  heard: z.int().optional(),
  endpoint: z.object({ alt: z.number(), model: z.string(), provider: z.string() }),
});
export type Exit = z.infer<typeof exitSchema>;

export const takenSchema = z.object({
  kept: z.number(),
  undone: undoneSchema,
  /** A breach of the blast radius. */
  halt: haltSchema.optional(),
});
export type Taken = z.infer<typeof takenSchema>;
