/** Resolves a tier or a fallback into an Endpoint. No key or header is defaulted or inherited across origins. */
import type { Endpoint } from '../../core/model.ts';
import { FIXED_FIELDS, type Home, protocolOf, serverOf } from '../../core/providers.ts';
import type { Reporter } from '../documents/document.ts';
import type { Path } from '../documents/yaml-tree.ts';
import { toAgent } from '../outside-agent.ts';
import { checkHeaders, VARIABLE_NAME } from './headers.ts';
import { findModel, type KnownModel, vendorAt } from './known-models.ts';
import { TABLE_DATE } from './model-table.ts';
import { toPrice } from './price.ts';
import type { WrittenEndpoint } from './schema.ts';
import { findSurcharge, holdToPrice } from './surcharge.ts';

const SCRIPTED_WINDOW = 128_000;
const LOOPBACK = /^(?:localhost|127\.\d+\.\d+\.\d+|\[::1\])$/;

function parseUrl(address: string): URL | undefined {
  return URL.canParse(address) ? new URL(address) : undefined;
}

function findOrigin({ provider, base_url }: WrittenEndpoint): string | undefined {
  return parseUrl(serverOf(provider, base_url))?.origin;
}

/** What its provider reads from the environment unasked, if the endpoint is at that provider's own server. */
function findHome(written: WrittenEndpoint): Home | undefined {
  const home = protocolOf(written.provider)?.home;
  return home?.origin === findOrigin(written) ? home : undefined;
}

function findKeyVariable(written: WrittenEndpoint): string {
  if (written.provider === 'mock') return '';
  return written.api_key_env || (findHome(written)?.keyVariable ?? '');
}

function lowerNames(headers: Readonly<Record<string, string>> = {}): Record<string, string> {
  return Object.fromEntries(Object.entries(headers).map(([name, value]) => [name.toLowerCase(), value]));
}

function findHeaders(written: WrittenEndpoint): Pick<Endpoint, 'headers' | 'headerEnv'> {
  if (written.provider === 'mock') return { headers: {}, headerEnv: {} };
  const headers = lowerNames(written.headers);
  const usual = Object.entries(findHome(written)?.headerVariables ?? {}).filter(([name]) => !(name in headers));
  return { headers, headerEnv: { ...Object.fromEntries(usual), ...lowerNames(written.header_env) } };
}

/** A fallback's own fields over those that it may take from its tier. */
export function inherit(tier: WrittenEndpoint, own: Partial<WrittenEndpoint>): WrittenEndpoint {
  const merged = { ...tier, ...own };
  const sameProvider = merged.provider === tier.provider;
  const placed = sameProvider ? merged : { ...merged, base_url: own.base_url, script: own.script };
  const sameServer = sameProvider && findOrigin(placed) === findOrigin(tier);
  const { api_key_env, headers, header_env } = own;
  const keyed = sameServer ? placed : { ...placed, api_key_env, headers, header_env };
  if (sameServer && keyed.model_id === tier.model_id) return keyed;
  const { cost_per_mtok_in, cost_per_mtok_out, cost_per_mtok_cache_read, cost_per_mtok_cache_write } = own;
  const unpriced = { ...keyed, cost_per_mtok_in, cost_per_mtok_out };
  if (findKnown(keyed))
    return { ...unpriced, cost_per_mtok_cache_read, cost_per_mtok_cache_write, context_window: own.context_window };
  // That one model is free says nothing about another.
  return tier.cost_per_mtok_in === 0 && tier.cost_per_mtok_out === 0 ? unpriced : keyed;
}

/** The table speaks only of a vendor's own server. */
function findKnown(written: WrittenEndpoint): KnownModel | undefined {
  return findModel(vendorAt(findOrigin(written)), written.model_id);
}

export function toEndpoint(written: WrittenEndpoint): Endpoint {
  const { provider } = written;
  const known = findKnown(written);
  const price = toPrice(written, known?.price);
  const hasOwnPrice = written.cost_per_mtok_in !== undefined && written.cost_per_mtok_out !== undefined;
  const limit = known && vendorAt(findOrigin(written))?.limitTo?.(price);
  return {
    provider,
    modelId: written.model_id,
    baseUrl: provider === 'mock' ? '' : (written.base_url?.trim() ?? ''),
    apiKeyEnv: findKeyVariable(written),
    ...findHeaders(written),
    maxTokens: Math.min(written.max_tokens ?? 8192, known?.maxOutput ?? Infinity),
    contextWindow: written.context_window ?? (known ?? protocolOf(provider))?.contextWindow ?? SCRIPTED_WINDOW,
    supportsEffort: written.supports_effort ?? written.supports_tools ?? true,
    supportsTools: written.supports_tools ?? true,
    outside: written.outside_agent === undefined ? undefined : toAgent(written.outside_agent),
    price,
    priced: hasOwnPrice || known !== undefined,
    pricedOn: known && !hasOwnPrice ? TABLE_DATE : undefined,
    extra: holdToPrice(written.extra ?? {}, limit ?? {}),
    timeoutSeconds: written.timeout_seconds ?? 900,
    retrySeconds: written.retry_seconds ?? 30,
  };
}

/** No message repeats the address or the variable's name: either may be a key pasted by mistake. */
function findAddressFault(address: string): string | undefined {
  const url = parseUrl(address);
  if (!url || !/^https?:\/\/\S+$/i.test(address)) return 'Write a full address, such as http://localhost:11434/v1.';
  if (url.username || url.password) return 'An address cannot hold credentials. Name a variable in api_key_env.';
  return undefined;
}

/** Checks the fields in `own`, which are those written at `at`. For a tier itself, `own` is `tier`. */
export function checkEndpoint(report: Reporter, at: Path, own: Partial<WrittenEndpoint>, tier: WrittenEndpoint): void {
  const resolved = inherit(tier, own);
  const { provider, baseUrl, apiKeyEnv, headerEnv, pricedOn } = toEndpoint(resolved);
  const unused =
    provider === 'mock' ? (['base_url', 'api_key_env', 'headers', 'header_env'] as const) : (['script'] as const);
  for (const key of unused) {
    if (own[key]) report.warn([...at, key], 'models.no_effect', `${key} has no effect with provider ${provider}.`);
  }
  if (provider === 'mock') return;

  for (const key of Object.keys(own.extra ?? {}).filter((name) => FIXED_FIELDS.has(name))) {
    report.warn([...at, 'extra', key], 'models.no_effect', `The harness sets ${key} itself, so this has no effect.`);
  }
  const surcharge = pricedOn && findSurcharge(resolved);
  if (surcharge) {
    const message =
      `With this ${surcharge} in extra, ${resolved.model_id} can cost more than its listed price, so the budget would not hold. ` +
      'Give cost_per_mtok_in and cost_per_mtok_out for it.';
    report.error(own.extra ? [...at, 'extra', surcharge] : at, 'models.surcharge', message);
  }
  const fault = own.base_url && baseUrl ? findAddressFault(baseUrl) : undefined;
  if (fault) report.error([...at, 'base_url'], 'models.invalid_base_url', fault);
  if (!serverOf(provider, baseUrl) && (own.provider || own.base_url !== undefined)) {
    const message = `${provider} needs a base_url, such as https://api.openai.com/v1 or http://localhost:11434/v1.`;
    report.error(at, 'models.base_url_required', message);
  }
  if (own.api_key_env && !VARIABLE_NAME.test(own.api_key_env)) {
    const message = 'Give the name of an environment variable, such as MY_API_KEY: no `$`, and never the key itself.';
    report.error([...at, 'api_key_env'], 'models.invalid_key_variable', message);
  }
  checkHeaders(report, at, own);
  const sendsSecret = apiKeyEnv !== '' || Object.keys(headerEnv).length > 0;
  const expectsKey = own === tier ? protocolOf(provider)?.home !== undefined : findKeyVariable(tier) !== '';
  if (expectsKey && !sendsSecret && own.api_key_env === undefined) {
    const message =
      'No key is sent here, because a key is never defaulted or inherited for another provider or address.';
    report.warn(at, 'models.key_not_inherited', `${message} Set api_key_env, to "" if none is needed.`);
  }
  const url = parseUrl(baseUrl);
  if (sendsSecret && own.base_url && url?.protocol === 'http:' && !LOOPBACK.test(url.hostname)) {
    report.warn([...at, 'base_url'], 'models.key_in_clear', 'The key travels unencrypted to this address. Use https.');
  }
}
