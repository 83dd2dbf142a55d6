/** What is known of a hosted Chat Completions server beforehand. Any other quirk is learnt from a refusal. */
import type { Effort, Endpoint } from '../core/model.ts';
import type { Fields } from './json.ts';

export interface Dialect {
  /** An unknown server may ignore a rare level without a word, or fail on it, so it is sent none. */
  readonly lacks: readonly Effort[];
  /** `max_tokens` fails loudly where it is wrong, while a server that lacks the newer field ignores it. */
  readonly cap: 'max_tokens' | 'max_completion_tokens';
  /** Top-level fields for every request. */
  readonly fields: Fields;
  /** It may keep a conversation unless it is told not to. */
  readonly stores?: true;
  /** Where a key is checked, if the list of models needs none. */
  readonly keyRoute?: string;
}

/** How a server refuses to be asked for usage, and how it asks for the cap under its newer name. */
export const WANTS_NO_USAGE = /stream_options|include_usage/;
export const WANTS_NEWER_CAP =
  /max_completion_tokens|(unsupported|unknown|unrecognized).{0,40}max_tokens|max_tokens.{0,20}not supported/i;

const PLAIN: Dialect = { lacks: ['xhigh', 'max'], cap: 'max_tokens', fields: {} };

export function dialectOf({ baseUrl, modelId }: Endpoint): Dialect {
  switch (URL.parse(baseUrl)?.hostname) {
    case 'api.openai.com':
      return { ...PLAIN, lacks: [], cap: 'max_completion_tokens', stores: true };
    case 'api.deepseek.com':
      return { ...PLAIN, lacks: ['xhigh'] };
    case 'openrouter.ai': {
      // Claude caches only on request.
      const fields = /^~?anthropic\//.test(modelId) ? { cache_control: { type: 'ephemeral' } } : {};
      return { ...PLAIN, lacks: [], fields, keyRoute: '/key' };
    }
    default:
      return PLAIN;
  }
}
