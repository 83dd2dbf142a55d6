/** What a conversation in plain text stores. */

import * as z from 'zod';
import { firstPromptSchema } from './conversation.ts';

/** A file, or a part of one, as a model was shown it. */
const exhibitSchema = z.object({ path: z.string(), text: z.string(), isTest: z.boolean(), isWhole: z.boolean() });
export type Exhibit = z.infer<typeof exhibitSchema>;

export const textPromptSchema = firstPromptSchema.extend({
  exhibits: z.array(exhibitSchema).readonly(),
  maxOutput: z.int(),
});
export type TextPrompt = z.infer<typeof textPromptSchema>;
