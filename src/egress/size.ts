/** Token counts for the budget, where a server has not given its own. */

import type { Reply, Usage } from '../core/model.ts';
import { bytesOf } from '../core/prompt-size.ts';
import type { Measure } from '../core/results/conversation.ts';

/** Covers the tool-use preamble and chat template that a server adds. */
export const SERVER_OVERHEAD_TOKENS = 600;
/** Cautious: English and code run nearer to four bytes a token. */
export const BYTES_PER_TOKEN = 3;

/** A token is at least one byte, so only the part that a server has already counted can be taken for less. */
export function mostInputTokens(bytes: number, model: string, earlier: Measure | undefined): number {
  const usable = earlier?.model === model && earlier.bytes <= bytes;
  return (usable ? earlier.tokens + bytes - earlier.bytes : bytes) + SERVER_OVERHEAD_TOKENS;
}

export function estimatePrompt(bytes: number): Usage {
  return { input: Math.ceil(bytes / BYTES_PER_TOKEN), output: 0, cacheRead: 0, cacheWrite: 0 };
}

export function estimateUsage(bytes: number, { turn, repairs }: Reply, maxOutput: number): Usage {
  // A reply that the server kept to itself may have been of any length.
  const written = repairs.includes('call_unreadable') ? Infinity : bytesOf(turn);
  const output = Math.min(maxOutput, Math.ceil(written / BYTES_PER_TOKEN));
  return { ...estimatePrompt(bytes), output };
}
