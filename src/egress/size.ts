/** How large a prompt is, without a tokenizer: every provider has its own. */
import type { Prompt, Turn, Usage } from '../core/model.ts';

/** Covers the tool-use preamble and chat template that a server adds. */
const SERVER_OVERHEAD_TOKENS = 600;
/** Cautious: English and code run nearer to four bytes a token. */
const BYTES_PER_TOKEN = 3;

/** What a server counted for an earlier prompt of the same conversation. */
export interface Measure {
  readonly model: string;
  readonly bytes: number;
  readonly tokens: number;
}

const sizes = new WeakMap<object, number>();

function bytesOf(part: object): number {
  const size = sizes.get(part) ?? Buffer.byteLength(JSON.stringify(part));
  sizes.set(part, size);
  return size;
}

export function promptBytes({ system, tools, task, history }: Prompt): number {
  const fixed = Buffer.byteLength(system) + Buffer.byteLength(task) + bytesOf(tools);
  return history.reduce((sum, exchange) => sum + bytesOf(exchange), fixed);
}

/** A token is at least one byte, so only the part that a server has already counted can be taken for less. */
export function mostInputTokens(bytes: number, model: string, earlier: Measure | undefined): number {
  const usable = earlier?.model === model && earlier.bytes <= bytes;
  return (usable ? earlier.tokens + bytes - earlier.bytes : bytes) + SERVER_OVERHEAD_TOKENS;
}

export function estimateUsage(bytes: number, turn: Turn, maxOutput: number): Usage {
  const output = Math.min(maxOutput, Math.ceil(bytesOf(turn) / BYTES_PER_TOKEN));
  return { input: Math.ceil(bytes / BYTES_PER_TOKEN), output, cacheRead: 0, cacheWrite: 0 };
}
