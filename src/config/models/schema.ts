import * as z from 'zod';
import { EFFORTS, TIERS } from '../../core/model.ts';
import { LIVE_PROVIDERS } from '../../core/providers.ts';
import type { DocumentKind } from '../documents/document.ts';
import { integer, mapOf, nonEmpty, schemaVersion, seconds, text } from '../documents/fields.ts';
import { oneAgent } from '../outside-agent.ts';

const price = z.number().min(0).optional();

/** Defaults are filled in later, because a fallback first inherits from its tier. */
const endpoint = z.strictObject({
  provider: z.enum([...LIVE_PROVIDERS, 'mock']),
  model_id: text,
  base_url: z.string().optional().describe('The address of the server. Required for openai-compat.'),
  api_key_env: z.string().optional().describe('The name of the variable that holds the key, never the key.'),
  headers: z.record(z.string(), z.string()).optional().describe('Headers for every request to this server.'),
  header_env: z
    .record(z.string(), z.string())
    .optional()
    .describe('Header to the name of the variable that holds its secret value. An unset variable sends no header.'),
  max_tokens: integer(1).optional().describe('The most output tokens of one turn. Default 8192.'),
  supports_effort: z.boolean().optional().describe('Whether the model has an effort dial. Default: as supports_tools.'),
  supports_tools: z.boolean().optional().describe('False asks the model for edits in plain text. Default true.'),
  outside_agent: oneAgent.optional().describe("It takes workers' tasks on this tier, unless the phase names another."),
  cost_per_mtok_in: price.describe('Dollars per million input tokens.'),
  cost_per_mtok_out: price.describe('Dollars per million output tokens.'),
  cost_per_mtok_cache_read: price.describe('Default: the input price, times 0.1 for anthropic.'),
  cost_per_mtok_cache_write: price.describe('Default: the input price, times 1.25 for anthropic and openai-responses.'),
  extra: z.record(z.string(), z.unknown()).optional().describe('Overrides of top-level request fields.'),
  timeout_seconds: seconds.positive().optional().describe('How long the server may stay silent. Default 900.'),
  context_window: integer(1024).optional().describe('In tokens. Default 200,000 for anthropic, otherwise 128,000.'),
  retry_seconds: seconds.min(0).optional().describe('How long an outage is retried. Default 30.'),
  script: text.optional().describe('For mock: a file of turns to play, relative to the project root.'),
});

const tier = endpoint
  .extend({ fallbacks: z.array(endpoint.omit({ supports_tools: true, outside_agent: true }).partial()).optional() })
  .optional();

const schema = z.strictObject({
  schema_version: schemaVersion,
  tiers: nonEmpty(z.strictObject({ local: tier, cheap: tier, mid: tier, frontier: tier, sovereign: tier })),
  routing: mapOf(z.strictObject({ tier: z.enum(TIERS), effort: z.enum(EFFORTS) }))
    .optional()
    .describe('Task class to route. A class without a row gets mid at medium effort.'),
  budget: z
    .strictObject({ max_usd: z.number().positive(), max_tokens: integer(1) })
    .optional()
    .describe('The ceiling of one run. Required unless every tier is mock.'),
});

export type WrittenEndpoint = z.output<typeof endpoint>;

export const MODELS: DocumentKind<z.output<typeof schema>> = { schema, isGuard: (path) => path[0] === 'budget' };
