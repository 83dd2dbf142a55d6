/** Token counts as both of OpenAI's protocols, and the servers that copy them, report them. */
import type { Usage } from '../core/model.ts';
import { asCount, asFields, type Fields } from './json.ts';

/** A report that lacks either count, or claims an empty prompt, is a placeholder and counts as none. */
export function readUsage(usage: Fields): Usage | undefined {
  const prompt = asCount(usage.prompt_tokens ?? usage.input_tokens);
  if (!prompt) return undefined;
  // Gemini bills thinking but counts it only in the total, and gives no other count for a reply that only thought.
  const beyondPrompt = Math.max(0, (asCount(usage.total_tokens) ?? 0) - prompt);
  const completion = asCount(usage.completion_tokens ?? usage.output_tokens ?? (beyondPrompt || undefined));
  if (completion === undefined) return undefined;
  const details = asFields(usage.prompt_tokens_details ?? usage.input_tokens_details);
  const read = details.cached_tokens ?? usage.prompt_cache_hit_tokens ?? usage.cached_tokens;
  const cacheRead = Math.min(asCount(read) ?? 0, prompt);
  const written = details.cache_write_tokens ?? usage.cache_creation_input_tokens;
  const cacheWrite = Math.min(asCount(written) ?? 0, prompt - cacheRead);
  const reasoning =
    asCount(asFields(usage.completion_tokens_details ?? usage.output_tokens_details).reasoning_tokens) ?? 0;
  // Reasoning is part of the output, unless there is more of it than the output could hold.
  const output = Math.max(completion + (reasoning > completion ? reasoning : 0), beyondPrompt);
  return { input: prompt - cacheRead - cacheWrite, output, cacheRead, cacheWrite };
}

/** OpenRouter's own figure, in dollars: its price depends on the server that it picks. Others' `cost` has no known unit. */
export function readBill({ cost, is_byok: ownKey, cost_details: details }: Fields): number | undefined {
  if (ownKey === undefined && details === undefined) return undefined;
  const bill = Number(cost) + (ownKey === true ? Number(asFields(details).upstream_inference_cost ?? 0) : 0);
  return Number.isFinite(bill) && bill > 0 ? bill : undefined;
}
