// Renews src/config/models/model-table.ts. docs/contributing.md says how to run it.
// LiteLLM's table has the output caps and the newest models. genai-prices has OpenRouter, and announced price rises.

import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { fileURLToPath } from 'node:url';
import { findProvider } from '@pydantic/genai-prices';

/** @typedef {[above: number, input: number, output: number, cacheRead: number, cacheWrite: number]} Rates */
/** @typedef {(above: number) => number[]} RatesAt */
/** @typedef {{ starts: number[], at: RatesAt }} Offer */
/** @typedef {[window: number, maxOutput: number, ...rates: Rates[]]} Row */

const TABLE = 'src/config/models/model-table.ts';
/** Our name for a vendor, which is LiteLLM's too, and that of genai-prices. */
const VENDORS = { anthropic: 'anthropic', openai: 'openai', gemini: 'google', deepseek: 'deepseek' };
const LITELLM_RATES = [
  'input_cost_per_token',
  'output_cost_per_token',
  'cache_read_input_token_cost',
  'cache_creation_input_token_cost',
];
const GENAI_RATES = ['input_mtok', 'output_mtok', 'cache_read_mtok', 'cache_write_mtok'];
/** Models for other work or for few customers, those with fees beyond their tokens, and names whose model changes. */
const LEFT_OUT =
  /audio|image|realtime|search|robotics|guard|lyria|sonar|multi-agent|-(?:healthcare|law|cyber|rosalind|exp)\b|latest|[:~]/;
const SMALLEST_WINDOW = 100_000;
const USUAL_OUTPUT_CAP = 8192;

const [file] = process.argv.slice(2);
if (!file) throw new Error('Give the path of model_prices_and_context_window_backup.json from the litellm package.');
const litellm = JSON.parse(fs.readFileSync(file, 'utf8'));
const today = new Date().toISOString().slice(0, 10);
process.chdir(fileURLToPath(new URL('..', import.meta.url)));

const direct = Object.fromEntries(
  Object.entries(VENDORS).map(([vendor, known]) => [vendor, listDirect(vendor, known)]),
);
const table = { ...direct, openrouter: listRouted(Object.values(direct).flat()) };
const vendors = Object.entries(table).map(([vendor, rows]) => {
  const lines = Object.entries(Object.fromEntries(rows)).map(([id, row]) => `'${id}': ${JSON.stringify(row)},`);
  return `${vendor}: {\n${lines.sort().join('\n')}\n},`;
});
fs.writeFileSync(
  TABLE,
  `/** Made by scripts/update-models.mjs from the tables of LiteLLM and genai-prices, both MIT. Do not edit it. */

/** Dollars per million tokens, for a prompt of more than \`above\` tokens. */
type Rates = readonly [above: number, input: number, output: number, cacheRead: number, cacheWrite: number];
type Row = readonly [window: number, maxOutput: number, usual: Rates, ...long: Rates[]];

export const TABLE_DATE = '${today}';

export const MODEL_TABLE: Readonly<Record<string, Readonly<Record<string, Row>>>> = {\n${vendors.join('\n')}\n};\n`,
);
execFileSync('npx', ['biome', 'format', '--write', TABLE], { stdio: 'inherit' });

/**
 * @param {string} vendor
 * @param {string} known
 * @returns {[string, Row][]}
 */
function listDirect(vendor, known) {
  const others = findProvider({ providerId: known })?.models ?? [];
  return Object.entries(litellm).flatMap(([name, model]) => {
    const id = name.replace(`${vendor}/`, '');
    const isCurrent = model.litellm_provider === vendor && (model.deprecation_date ?? '9999') > today;
    const isAgent = ['chat', 'responses'].includes(model.mode) && model.supports_function_calling;
    const isWhole = model.input_cost_per_token > 0 && model.max_input_tokens >= SMALLEST_WINDOW;
    if (!isCurrent || !isAgent || !isWhole || LEFT_OUT.test(id) || id.includes('/')) return [];
    const offers = [litellmOffer(model), ...genaiOffers(others.find((other) => other.id === id)?.prices ?? [])];
    return [[id, [model.max_input_tokens, model.max_output_tokens ?? USUAL_OUTPUT_CAP, ...dearestOf(offers)]]];
  });
}

/**
 * @param {[string, Row][]} direct
 * @returns {[string, Row][]}
 */
function listRouted(direct) {
  const models = findProvider({ providerId: 'openrouter' })?.models ?? [];
  return models.flatMap(({ id, context_window: window = 0, deprecated, prices }) => {
    if (deprecated || window < SMALLEST_WINDOW || LEFT_OUT.test(id) || !id.includes('/')) return [];
    const name = id.slice(id.indexOf('/') + 1);
    const own = direct.find(([each]) => each === name || each === name.replaceAll('.', '-'))?.[1];
    const rates = dearestOf(genaiOffers(prices));
    return rates[0]?.[1] ? [[id, [own?.[0] ?? window, own?.[1] ?? USUAL_OUTPUT_CAP, ...rates]]] : [];
  });
}

/**
 * @param {Record<string, number>} model
 * @returns {Offer}
 */
function litellmOffer(model) {
  const starts = Object.keys(model).flatMap(
    (key) => key.match(/^input_cost_per_token_above_(\d+)k_tokens$/)?.[1] ?? [],
  );
  const rate = (/** @type {string} */ key, /** @type {number} */ above) => {
    const reached = starts.map(Number).filter((start) => start * 1000 <= above);
    return 1e6 * Math.max(model[key] ?? 0, ...reached.map((start) => model[`${key}_above_${start}k_tokens`] ?? 0));
  };
  return {
    starts: starts.map((start) => 1000 * Number(start)),
    at: (above) => LITELLM_RATES.map((key) => rate(key, above)),
  };
}

/**
 * The price that holds today, those of other hours, and any that is announced.
 * @param {import('@pydantic/genai-prices').ModelInfo['prices']} prices
 * @returns {Offer[]}
 */
function genaiOffers(prices) {
  const all = Array.isArray(prices) ? prices : [{ prices, constraint: undefined }];
  const current = all.findLastIndex(
    ({ constraint }) => constraint?.type === 'start_date' && constraint.start_date <= today,
  );
  return all.slice(Math.max(0, current)).map((each) => {
    const rates = GENAI_RATES.map((key) => each.prices[key] ?? 0).map((rate) =>
      typeof rate === 'number' ? [{ start: 0, price: rate }] : [{ start: 0, price: rate.base }, ...rate.tiers],
    );
    return {
      starts: rates.flat().map(({ start }) => start),
      at: (above) => rates.map((tiers) => tiers.findLast(({ start }) => start <= above)?.price ?? 0),
    };
  });
}

/**
 * A ceiling must hold whichever offer is the true one. A cache rate that no offer names is the input rate.
 * @param {Offer[]} offers
 * @returns {Rates[]}
 */
function dearestOf(offers) {
  const starts = [...new Set([0, ...offers.flatMap((offer) => offer.starts)])].sort((a, b) => a - b);
  return starts.map((above) => {
    const dearest = (/** @type {number} */ at) =>
      Number(Math.max(...offers.map((offer) => offer.at(above)[at] ?? 0)).toPrecision(6));
    return [above, dearest(0), dearest(1), dearest(2) || dearest(0), Math.max(dearest(3), dearest(0))];
  });
}
