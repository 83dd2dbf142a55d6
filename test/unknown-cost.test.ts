/** A model that is sent a key and has no price is never taken for free. */
import { expect, test } from 'vitest';
import { resolveModels } from '../src/config/models/user-models.ts';
import { foldSpend, isCostUnknown, noSpend } from '../src/core/spend.ts';
import { setUpRepository } from './support/mcp-roots.ts';
import { exits, makeFolder } from './support/project.ts';

const LOCAL = { provider: 'openai-compat', model_id: 'm', base_url: 'http://127.0.0.1:1/v1' };
const KEYED = { ...LOCAL, api_key_env: 'KEY' };
const FREE = { cost_per_mtok_in: 0, cost_per_mtok_out: 0 };
const PRICED = { cost_per_mtok_in: 1, cost_per_mtok_out: 5 };

function resolveFile(file: object, choice: object = {}) {
  const folder = makeFolder();
  folder.write({ 'models.yaml': file });
  return resolveModels({ file: folder.path('models.yaml'), ...choice }, folder.env).models.budget;
}

test.each([
  ['no key', { mid: LOCAL }, 200e6],
  ['a key', { mid: KEYED }, 5e6],
  ['a key by default', { mid: { provider: 'anthropic', model_id: 'm' } }, 5e6],
  ['a price', { mid: { ...KEYED, ...PRICED } }, 200e6],
  ['a price of 0', { mid: { ...KEYED, ...FREE } }, 200e6],
  ['half a price', { mid: { ...KEYED, cost_per_mtok_out: 5 } }, 5e6],
  ['one tier of two unpriced', { mid: { ...KEYED, ...PRICED }, frontier: KEYED }, 5e6],
  ['a keyed fallback', { mid: { ...LOCAL, fallbacks: [KEYED] } }, 5e6],
  ['a fallback that inherits a price', { mid: { ...KEYED, ...PRICED, fallbacks: [{ model_id: 'n' }] } }, 200e6],
  ["a free model's fallback", { mid: { ...KEYED, ...FREE, fallbacks: [{ model_id: 'n' }] } }, 5e6],
])('the default token ceiling with %s', (_, tiers, maxTokens) => {
  expect(resolveFile({ tiers })).toEqual({ maxUsd: 25, maxTokens });
});

test("the operator's own ceilings stand", () => {
  expect(resolveFile({ tiers: { mid: KEYED }, budget: { max_usd: 1, max_tokens: 9e6 } })?.maxTokens).toBe(9e6);
  expect(resolveFile({ tiers: { mid: { ...KEYED, ...FREE } } }, { maxUsd: 2 })?.maxUsd).toBe(2);
});

const reserved = { kind: 'budget_reserved', key: 'k', usd: 0, tokens: 9, cost_unknown: true };
const oldTurn = { kind: 'model_turn', model: 'm', usd: 0, tokens: 9 };
test.each([
  ['a request that a kill cut off', [reserved, { kind: 'workflow_start' }], true],
  ['a free failure', [reserved, { ...reserved, kind: 'model_failure', tokens: 0 }], false],
  ['an older run, resumed', [oldTurn, { kind: 'workflow_start', unknown_costs: ['m'] }], true],
  ['an unpriced model that was never used', [oldTurn, { kind: 'workflow_start', unknown_costs: ['n'] }], false],
])('whether the cost is unknown after %s', (_, events, unknown) => {
  const spend = noSpend();
  for (const event of events) foldSpend(spend, event);
  expect(isCostUnknown(spend)).toBe(unknown);
});

test('no command shows it as free, and the command that a halt prints raises the ceiling', async () => {
  const { model, folder } = await setUpRepository();
  const flags = ['--model', 'm', '--base-url', model.url, '--api-key-env', 'TEST_KEY'];
  const halted = exits(await folder.cli('do', 'Add a', ...flags, '--check', 'true', '--max-tokens', '100'), 2);
  const resume = /then: harnessie (resume .*)/.exec(halted.stdout)?.[1]?.split(' ') ?? [];
  folder.write({
    '../claims.md': '- a\n',
    '../models.yaml': { tiers: { mid: { ...KEYED, base_url: model.url, api_key_env: 'TEST_KEY' } } },
  });
  const verify = [
    'verify',
    '--workspace',
    '.',
    '--criteria',
    '../claims.md',
    '--models',
    '../models.yaml',
    '--report-dir',
    '../out',
  ];
  for (const command of [resume, ['runs'], verify]) {
    const { output } = exits(await folder.cli(...command), 0);
    expect(output).toContain('cost unknown');
    expect(output).not.toContain('$0.00');
  }
  expect(folder.read('../out/report.md')).toContain('spent: cost unknown');
  expect(JSON.parse(folder.read('../out/report.json'))).toMatchObject({ spent_usd: 0, cost_unknown: true });
  const { spend } = JSON.parse((await folder.cli('report', resume[1] ?? '', '--json')).stdout);
  expect(spend).toMatchObject({ usd: 0, cost_unknown: true });
});
