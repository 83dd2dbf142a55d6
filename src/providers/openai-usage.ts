/** Token counts as both of OpenAI's protocols, and the servers that copy them, report them. */
import type { Usage } from '../core/model.ts';
import { asCount, asFields, type Fields } from './json.ts';

/** A report that lacks either count, or claims an empty prompt, is a placeholder and counts as none. */
export function readUsage(usage: Fields): Usage | undefined {
  const prompt = asCount(usage.prompt_tokens ?? usage.input_tokens);
  const completion = asCount(usage.completion_tokens ?? usage.output_tokens);
  if (!prompt || completion === undefined) return undefined;
  const details = asFields(usage.prompt_tokens_details ?? usage.input_tokens_details);
  const read = details.cached_tokens ?? usage.prompt_cache_hit_tokens ?? usage.cached_tokens;
  const cacheRead = Math.min(asCount(read) ?? 0, prompt);
  const written = details.cache_write_tokens ?? usage.cache_creation_input_tokens;
  const cacheWrite = Math.min(asCount(written) ?? 0, prompt - cacheRead);
  // Some servers bill reasoning but count it only in the total.
  const output = Math.max(completion, (asCount(usage.total_tokens) ?? 0) - prompt);
  return { input: prompt - cacheRead - cacheWrite, output, cacheRead, cacheWrite };
}
