import fc from 'fast-check';
import { expect, test } from 'vitest';
import { costOf, reserveWithin } from '../../policy/models/budget.ts';
import { checkEndpoint, inherit, toEndpoint } from './endpoint.ts';
import { listModels, VENDORS } from './known-models.ts';
import { TABLE_DATE } from './model-table.ts';
import { resolveModels } from './user-models.ts';

const NO_HOME = { HOME: '/nonexistent' };
const named = (model, more = {}) => resolveModels({ model, maxUsd: 1, ...more }, NO_HOME).models.tiers.mid[0];
const usage = (input, output = 0, cacheRead = 0, cacheWrite = 0) => ({ input, output, cacheRead, cacheWrite });
const HAIKU = { provider: 'anthropic', model_id: 'claude-haiku-5-5' };
const SOL = { provider: 'openai-responses', model_id: 'gpt-6.1-sol' };
const OWN_PRICE = { cost_per_mtok_in: 4, cost_per_mtok_out: 20 };

test.each(VENDORS)('$keyVariable alone gives priced models at the server of $name', ({ keyVariable, baseUrl }) => {
  const { models, source } = resolveModels({ maxUsd: 1 }, { ...NO_HOME, [keyVariable]: 'made-up' });
  expect(source).toBe(keyVariable);
  for (const endpoint of Object.values(models.tiers).flat()) {
    expect(endpoint).toMatchObject({ apiKeyEnv: keyVariable, baseUrl, priced: true, pricedOn: TABLE_DATE });
    expect(endpoint.price.output).toBeGreaterThan(0);
  }
});

test('a known name needs nothing else, and a like name gets no price', () => {
  expect(named('gpt-6.1-sol')).toMatchObject({ provider: 'openai-responses', apiKeyEnv: 'OPENAI_API_KEY' });
  expect(named('gpt-4o').maxTokens).toBe(16_384);
  expect(named('claude-haiku-5-5').headerEnv).toEqual({ 'anthropic-workspace-id': 'ANTHROPIC_WORKSPACE_ID' });
  expect(() => named('claude-haiku-5-5-1')).toThrow(/has no price/);
  expect(() => named('gpt-6.1-soll')).toThrow(/Did you mean "gpt-6.1-sol"/);
  expect(() => named('constructor')).toThrow(/not in the table/);
});

test("another server gets neither a vendor's key nor its price", () => {
  const own = named('gpt-6.1-sol', { baseUrl: 'http://127.0.0.1:1/v1', maxUsd: undefined });
  expect(own).toMatchObject({ provider: 'openai-compat', apiKeyEnv: '', priced: false });
});

test('OpenRouter is held to the price that is counted', () => {
  const { extra, price } = named('openai/gpt-6.1-sol');
  expect(extra).toEqual({ provider: { max_price: { prompt: price.input, completion: price.output } } });
  const tier = { provider: 'openai-compat', model_id: 'openai/gpt-6.1-sol', base_url: 'https://openrouter.ai/api/v1' };
  const routed = toEndpoint({ ...tier, extra: { provider: { zdr: true, max_price: { prompt: 99, completion: 1 } } } });
  expect(routed.extra).toEqual({ provider: { zdr: true, max_price: { prompt: price.input, completion: 1 } } });
});

test("OpenAI is asked for its standard service, whatever the key's project is set to", () => {
  expect(named('gpt-6.1-sol').extra).toEqual({ service_tier: 'default' });
  expect(toEndpoint({ ...SOL, extra: { service_tier: 'flex' } }).extra).toEqual({ service_tier: 'flex' });
});

test.each([
  [{ ...SOL, extra: { service_tier: 'priority' } }, undefined, ['models.surcharge']],
  [{ ...SOL, extra: { service_tier: null } }, undefined, ['models.surcharge']],
  [{ ...SOL, extra: { service_tier: 'flex' } }, undefined, []],
  [{ ...SOL, ...OWN_PRICE, extra: { service_tier: 'fast' } }, undefined, []],
  [{ ...SOL, ...OWN_PRICE, extra: { service_tier: 'fast' } }, { model_id: 'gpt-6-astra' }, ['models.surcharge']],
  [{ ...HAIKU, extra: { speed: 'fast' } }, undefined, ['models.surcharge']],
  [{ ...HAIKU, extra: { inference_geo: 'us' } }, undefined, ['models.surcharge']],
  [{ ...HAIKU, extra: { service_tier: 'auto' } }, undefined, []],
  [{ ...SOL, extra: { previous_response_id: 'resp_1' } }, undefined, ['models.no_effect']],
])('%j with the fallback %j is reported as %j', (tier, fallback, expected) => {
  const codes = [];
  const note = (_at, code) => codes.push(code);
  checkEndpoint({ error: note, warn: note }, [], fallback ?? tier, tier);
  expect(codes).toEqual(expected);
});

test("a long prompt costs more, cached or not, and so it does at a tier's own price", () => {
  const { price } = toEndpoint(HAIKU);
  expect(costOf(price, usage(100_000, 1000)).usd).toBeCloseTo(0.0105, 9);
  expect(costOf(price, usage(1000, 1000, 100_000)).usd).toBeCloseTo(0.008, 9);
  const own = toEndpoint({ ...HAIKU, cost_per_mtok_in: 1, cost_per_mtok_out: 2 });
  expect(costOf(own.price, usage(200_000, 1000)).usd).toBeCloseTo(1.01, 9);
  expect(own.pricedOn).toBeUndefined();
});

test("a known fallback has its own price and window, and not its tier's", () => {
  const tier = { ...HAIKU, cost_per_mtok_in: 0.1, cost_per_mtok_out: 0.5, context_window: 900_000 };
  const fallback = toEndpoint(inherit(tier, { model_id: 'claude-opus-4-5' }));
  expect(fallback).toMatchObject({ price: { input: 5, output: 25 }, contextWindow: 200_000 });
});

test('no use of a listed model costs more than was reserved for it', () => {
  const count = fc.nat(150_000);
  const drawn = [fc.constantFrom(...listModels().map((id) => named(id))), count, count, count, count] as const;
  fc.assert(
    fc.property(...drawn, fc.double({ min: 0, max: 20, noNaN: true }), (endpoint, input, read, write, spare, usd) => {
      const held = reserveWithin({ usd, tokens: 1e9 }, endpoint, input + read + write + spare);
      if (!held) return;
      expect(held.usd).toBeLessThanOrEqual(usd + 1e-9);
      expect(costOf(endpoint.price, usage(input, held.maxOutput, read, write)).usd).toBeLessThan(held.usd + 1e-9);
    }),
    { seed: 18, numRuns: 3000 },
  );
});
