/** What OpenAI's two protocols share. */

import * as z from 'zod';
import type { Fields } from '../../providers/json.ts';
import { allRefused, BILLS, breakpoint, FETCHES, refused, scalars, type WireError } from './wire.ts';

/** Some of these are OpenRouter's, or a local server's. */
export const OPTIONS = {
  ...scalars(
    'model',
    'max_tokens',
    'max_completion_tokens',
    'max_output_tokens',
    'temperature',
    'top_p',
    'top_logprobs',
  ),
  ...scalars('parallel_tool_calls', 'store', 'user', 'safety_identifier', 'prompt_cache_key'),
  stream: z.boolean().nullish(),
  cache_control: breakpoint,
  reasoning: z
    .object({ ...scalars('effort', 'summary', 'context', 'enabled', 'exclude'), mode: refused(BILLS, 'standard') })
    .nullish(),
  service_tier: refused(BILLS, 'auto', 'default', 'flex'),
  n: refused(BILLS, 1),
  best_of: refused(BILLS, 1),
  ...allRefused(BILLS, 'background', 'context_management', 'prediction', 'audio', 'moderation'),
  ...allRefused(BILLS, 'models', 'fallbacks', 'route', 'provider', 'preset'),
  ...allRefused(FETCHES, 'previous_response_id', 'conversation', 'prompt', 'mcp_servers'),
  ...allRefused(FETCHES, 'plugins', 'web_search_options', 'search_parameters'),
};

export function errorBody({ status, message, code }: WireError): Fields {
  return { error: { message, type: status >= 500 ? 'server_error' : 'invalid_request_error', param: null, code } };
}
