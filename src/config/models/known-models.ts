/** The hosted services whose key alone is enough to start, and what the table knows of their models. */

import type { Price, Rates } from '../../core/model.ts';
import { type LiveProvider, protocolOf } from '../../core/providers.ts';
import { MODEL_TABLE } from './model-table.ts';
import type { WrittenEndpoint } from './schema.ts';

/** Thinking counts against the cap, and every request reserves all of it. */
const ROOMY_OUTPUT_TOKENS = 32_000;

export interface Vendor {
  /** Its part of the table. */
  readonly name: string;
  readonly provider: LiveProvider;
  readonly baseUrl: string;
  readonly keyVariable: string;
  readonly mid: string;
  /** For work that keeps failing its gate. */
  readonly frontier?: string;
  /** Request fields that hold it to a price. */
  limitTo?(price: Rates): Record<string, unknown>;
}

export interface KnownModel {
  readonly contextWindow: number;
  readonly maxOutput: number;
  readonly price: Price;
}

function atHome(provider: LiveProvider): Pick<Vendor, 'provider' | 'baseUrl' | 'keyVariable'> {
  const { origin = '', keyVariable = '' } = protocolOf(provider)?.home ?? {};
  return { provider, baseUrl: `${origin}/v1`, keyVariable };
}

/** With several keys set, the first decides. */
export const VENDORS: readonly Vendor[] = [
  { name: 'anthropic', ...atHome('anthropic'), mid: 'claude-sonnet-5-5', frontier: 'claude-opus-5-5' },
  {
    name: 'openai',
    ...atHome('openai-responses'),
    mid: 'gpt-6.1-sol',
    frontier: 'gpt-6-astra',
    // A request that names no tier gets its project's, which may be the fast one at twice the price.
    limitTo: () => ({ service_tier: 'default' }),
  },
  {
    name: 'gemini',
    provider: 'openai-compat',
    baseUrl: 'https://generativelanguage.googleapis.com/v1beta/openai',
    keyVariable: 'GEMINI_API_KEY',
    mid: 'gemini-3.8-flash',
  },
  {
    name: 'openrouter',
    provider: 'openai-compat',
    baseUrl: 'https://openrouter.ai/api/v1',
    keyVariable: 'OPENROUTER_API_KEY',
    mid: 'openai/gpt-6.1-sol',
    // It may otherwise route a request to a dearer host of the same model.
    limitTo: ({ input, output }: Rates) => ({ provider: { max_price: { prompt: input, completion: output } } }),
  },
  {
    name: 'deepseek',
    provider: 'openai-compat',
    baseUrl: 'https://api.deepseek.com/v1',
    keyVariable: 'DEEPSEEK_API_KEY',
    mid: 'deepseek-flash',
    frontier: 'deepseek-v4-pro',
  },
];

export function vendorAt(origin: string | undefined): Vendor | undefined {
  return VENDORS.find(({ baseUrl }) => new URL(baseUrl).origin === origin);
}

export function vendorOf(modelId: string): Vendor | undefined {
  return VENDORS.find((vendor) => findModel(vendor, modelId));
}

export function listModels(): string[] {
  return Object.values(MODEL_TABLE).flatMap(Object.keys);
}

/** Only the exact name counts: a newer model with a like name may cost more. */
export function findModel(vendor: Vendor | undefined, modelId: string): KnownModel | undefined {
  const rows = (vendor && MODEL_TABLE[vendor.name]) ?? {};
  const row = Object.hasOwn(rows, modelId) ? rows[modelId] : undefined;
  if (!row) return undefined;
  const [contextWindow, maxOutput, [, input, output, cacheRead, cacheWrite], ...dearer] = row;
  const long = dearer.map(([above, input, output, cacheRead, cacheWrite]) => ({
    above,
    input,
    output,
    cacheRead,
    cacheWrite,
  }));
  return { contextWindow, maxOutput, price: { input, output, cacheRead, cacheWrite, long } };
}

/** A tier for one of a vendor's models, as a user would write it. */
export function hostedTier({ provider, baseUrl, keyVariable }: Vendor, modelId: string): WrittenEndpoint {
  return { provider, model_id: modelId, base_url: baseUrl, api_key_env: keyVariable, max_tokens: ROOMY_OUTPUT_TOKENS };
}
