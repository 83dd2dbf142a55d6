/** Every protocol that a tier can speak. Settings, flags, addresses, prices and traces all read this table. */

/** A maker's own server. Only there are a key and headers read from variables that the tier does not name. */
export interface Home {
  readonly origin: string;
  readonly keyVariable: string;
  readonly headerVariables: Readonly<Record<string, string>>;
}

export interface Protocol {
  readonly home?: Home;
  /** Where requests go under the server's root. A `base_url` may end with it. */
  readonly route: string;
  /** Its SDK appends `/v1` itself, so no other version can stand in an address. */
  readonly fixedVersion: boolean;
  /** The header that carries the key, and what stands before the key in it. */
  readonly auth: readonly [header: string, prefix: string];
  readonly headers: Readonly<Record<string, string>>;
  /** What asks for the whole list of models. */
  readonly listQuery: Readonly<Record<string, string>>;
  readonly contextWindow: number;
  /** As multiples of the input price, for a tier that gives none. */
  readonly cacheRates: { readonly read: number; readonly write: number };
  /** OpenTelemetry's `gen_ai.provider.name`. */
  readonly traceName: string;
}

const OPENAI = {
  fixedVersion: false,
  auth: ['authorization', 'Bearer '],
  headers: {},
  listQuery: {},
  contextWindow: 128_000,
  cacheRates: { read: 1, write: 1 },
  traceName: 'openai',
} as const;

const TABLE = {
  anthropic: {
    home: {
      origin: 'https://api.anthropic.com',
      keyVariable: 'ANTHROPIC_API_KEY',
      headerVariables: { 'anthropic-workspace-id': 'ANTHROPIC_WORKSPACE_ID' },
    },
    route: '/messages',
    fixedVersion: true,
    auth: ['x-api-key', ''],
    // The version whose shapes the pinned SDK describes.
    headers: { 'anthropic-version': '2026-10-21' },
    listQuery: { limit: '1000' },
    contextWindow: 200_000,
    cacheRates: { read: 0.1, write: 1.25 },
    traceName: 'anthropic',
  },
  'openai-responses': {
    ...OPENAI,
    home: { origin: 'https://api.openai.com', keyVariable: 'OPENAI_API_KEY', headerVariables: {} },
    route: '/responses',
    cacheRates: { read: 1, write: 1.25 },
  },
  'openai-compat': { ...OPENAI, route: '/chat/completions' },
} as const satisfies Record<string, Protocol>;

export type LiveProvider = keyof typeof TABLE;
/** `mock` plays a script, and has no server. */
export type Provider = LiveProvider | 'mock';

export const LIVE_PROVIDERS = Object.keys(TABLE) as readonly LiveProvider[];

/** Request fields that a tier's `extra` cannot set: they would change the conversation or the model, or multiply the bill. */
export const FIXED_FIELDS: ReadonlySet<string> = new Set([
  ...['model', 'models', 'fallbacks', 'messages', 'system', 'prompt', 'input', 'instructions', 'tools', 'functions'],
  ...['stream', 'n', 'n_cmpl', 'best_of', 'previous_response_id', 'conversation', 'background'],
]);

export function isLiveProvider(name: string): name is LiveProvider {
  return Object.hasOwn(TABLE, name);
}

export function protocolOf(provider: string): Protocol | undefined {
  return isLiveProvider(provider) ? TABLE[provider] : undefined;
}

/** The address that a tier gives, or else its provider's own. It is empty when there is neither. */
export function serverOf(provider: Provider, baseUrl = ''): string {
  return baseUrl.trim() || (protocolOf(provider)?.home?.origin ?? '');
}
