/** What the steps of an agent's conversation store. */

import * as z from 'zod';
import { adviceSchema } from '../advice.ts';
import { SEALS, type Turn } from '../model.ts';
import { REFUSAL_CODES } from '../refusal.ts';
import { orHalt, packetSchema, texts, verdictSchema } from './common.ts';
import { examSchema } from './exam.ts';

/** Checked and not copied, because a copy would lose a field named `__proto__` and so be another call. */
const argumentsSchema = z.custom<Readonly<Record<string, unknown>>>(
  (value) => typeof value === 'object' && value !== null,
);
const packets = z.array(packetSchema).readonly();

export const proposedCallSchema = z.object({ name: z.string(), args: argumentsSchema });

export const firstPromptSchema = z.object({
  system: z.string(),
  task: z.string(),
  /** Something fenced in it looks like a prompt injection. */
  flagged: z.boolean(),
});
export type FirstPrompt = z.infer<typeof firstPromptSchema>;

const turnSchema: z.ZodType<Turn> = z.object({
  text: z.string(),
  calls: z.array(
    z.object({ id: z.string(), name: z.string(), args: argumentsSchema, malformed: z.boolean().optional() }),
  ),
  stop: z.enum(['tool_use', 'end_turn', 'max_tokens', 'refusal', 'pause_turn', 'error']),
  opaque: z.object({ origin: z.string(), data: z.unknown(), seal: z.enum(SEALS).optional() }).optional(),
});

/** What a server counted for a prompt that the next one starts with. */
const measureSchema = z.object({
  model: z.string(),
  bytes: z.number(),
  tokens: z.number(),
  /** The fewest tokens that its text could hold. */
  fewest: z.number(),
});
export type Measure = z.infer<typeof measureSchema>;

export const answerSchema = z.object({
  kind: z.literal('answer'),
  turn: turnSchema,
  /** Which of the tier's endpoints answered: 0 is the primary. */
  alt: z.number(),
  model: z.string(),
  provider: z.string(),
  measure: measureSchema.optional(),
});
export type Answer = z.infer<typeof answerSchema>;

/** How much of a conversation's history its model is shown. */
export const viewSchema = z.object({
  /** Earlier exchanges are left out, and `summary` stands for them. */
  start: z.number(),
  /** Earlier results are masked. */
  masked: z.number(),
  /** Results before `until` that are not masked are clipped to this many characters. */
  clipped: z.object({ until: z.number(), characters: z.number() }).optional(),
  /** Earlier exchanges lose the reasoning that was bound to the history as it stood before this view. */
  unsigned: z.number().optional(),
  summary: z.string().optional(),
});
export type HistoryView = Readonly<z.infer<typeof viewSchema>>;

/** Lines of one version of a file that an agent has been shown, counted from 1 and inclusive. */
const sightingSchema = z.object({
  path: z.string(),
  /** Of the file's bytes. */
  hash: z.string(),
  lines: z.array(z.tuple([z.number(), z.number()]).readonly()).readonly(),
  totalLines: z.number(),
});
export type Sighting = z.infer<typeof sightingSchema>;

/** How a call steers its conversation. */
const controlSchema = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('accept'), note: z.string() }),
  z.object({ kind: z.literal('decline'), reason: z.string(), counter: z.string() }),
  z.object({ kind: z.literal('complete'), report: z.string() }),
  z.object({ kind: z.literal('plan'), packets, unrelated: texts }),
  z.object({ kind: z.literal('answer'), answer: z.string() }),
  z.object({ kind: z.literal('verdict'), verdict: verdictSchema }),
  z.object({ kind: z.literal('exam'), exam: examSchema }),
]);
export type Control = z.infer<typeof controlSchema>;

const dispatched = z.object({
  kind: z.literal('dispatched'),
  ok: z.boolean(),
  content: z.string(),
  error: z.enum(REFUSAL_CODES).optional(),
  control: controlSchema.optional(),
  sighting: sightingSchema.optional(),
  flagged: z.boolean().optional(),
});
export const dispatchedSchema = orHalt(dispatched);
export type Dispatched = z.infer<typeof dispatched>;

export const stallSchema = z.object({
  stop: z.enum(['max_steps', 'stuck', 'no_action', 'refusal', 'model_error']),
  /** Completes "The worker stopped: ". */
  detail: z.string(),
  /** Where the usual advice for the stop would mislead. */
  advice: adviceSchema.optional(),
  /** It was stuck on arguments that did not fit a tool's schema. */
  badArguments: z.boolean().optional(),
});
export type Stall = z.infer<typeof stallSchema>;

export const undoneSchema = z.object({
  /** A sentence for each, up to a limit. */
  reasons: texts,
  /** The paths among them that a wider packet could write. */
  wanted: texts,
});

/** What became of an outside agent's attempt. */
const outsideWorkSchema = z.object({
  /** How many of its changes stay. */
  kept: z.number(),
  undone: undoneSchema,
  /** Completes "The agent ", if it did not end well. */
  cutShort: z.string().optional(),
  ranOutOfTurns: z.boolean(),
});
export type OutsideWork = z.infer<typeof outsideWorkSchema>;

const ended = z.object({
  kind: z.literal('ending'),
  /** The position in the log of the last thing that it heard from the operator. */
  heard: z.int().optional(),
  /** What gave the last turn, after any fallback or reroute. */
  answeredBy: z.object({ model: z.string(), provider: z.string(), baseUrl: z.string() }).optional(),
});
export const endingSchema = z.discriminatedUnion('stop', [
  ended.extend({
    stop: z.literal('complete'),
    report: z.string(),
    verdict: verdictSchema.optional(),
    exam: examSchema.optional(),
    packets: packets.optional(),
    unrelated: texts.optional(),
    /** To a goal that only asked a question. */
    answer: z.string().optional(),
    outside: outsideWorkSchema.optional(),
  }),
  ended.extend({ stop: z.literal('declined'), reason: z.string(), counter: z.string() }),
  ended.extend(stallSchema.shape),
]);
export type Ending = z.infer<typeof endingSchema>;
