import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { listCodes, MOCK, writeConfig } from '../../test/support/config-files.ts';
import { DEFAULT_BOUNDARY, DEFAULT_CASCADE, DEFAULT_LEDGER, DEFAULT_TOOL_SETTINGS, loadProject } from './project.ts';

const budget = { max_usd: 1, max_tokens: 1000 };
const claude = { provider: 'anthropic', model_id: 'c' };
const compat = { provider: 'openai-compat', model_id: 'o', base_url: 'https://a.example/v1', api_key_env: 'A_KEY' };
const withMid = (mid: object) => ({ 'config/models.yaml': { tiers: { mid }, budget } });
const withPolicy = (policy: object) => ({
  'config/models.yaml': { tiers: { mid: MOCK, local: MOCK } },
  'config/cascade.yaml': { policies: { p: policy } },
});
const load = (files: Record<string, unknown> = {}) => loadProject(writeConfig(files));

test('a minimal project is frozen and has the defaults', () => {
  const { project, problems } = load({ 'agents/workers/implementer.md': '\uFEFFBuild.\r\n' });
  expect(problems).toEqual([]);
  expect(project).toMatchObject({
    cascade: DEFAULT_CASCADE,
    boundary: DEFAULT_BOUNDARY,
    ledger: DEFAULT_LEDGER,
    tools: DEFAULT_TOOL_SETTINGS,
  });
  expect(project?.roles.get('implementer')).toEqual({ name: 'implementer', kind: 'worker', prompt: 'Build.\n' });
  expect(Object.isFrozen(project?.roles.get('judge'))).toBe(true);
});

test.each([
  [claude, {}, ['ANTHROPIC_API_KEY', 'ANTHROPIC_API_KEY']],
  [{ ...claude, base_url: 'https://API.anthropic.com/v1' }, {}, ['ANTHROPIC_API_KEY', 'ANTHROPIC_API_KEY']],
  [claude, { base_url: 'https://api.anthropic.com.example' }, ['ANTHROPIC_API_KEY', '']],
  [{ ...claude, api_key_env: 'MINE' }, { base_url: 'https://b.example' }, ['MINE', '']],
  [{ ...claude, base_url: 'https://b.example' }, {}, ['', '']],
  [compat, { base_url: 'https://a.example/other/v1' }, ['A_KEY', 'A_KEY']],
  [compat, { base_url: 'https://a.example:8443/v1' }, ['A_KEY', '']],
  [compat, { base_url: 'http://a.example/v1' }, ['A_KEY', '']],
  [compat, { base_url: 'https://b.example', api_key_env: 'B_KEY' }, ['A_KEY', 'B_KEY']],
  [compat, { provider: 'anthropic', base_url: 'https://a.example/v1' }, ['A_KEY', '']],
  [compat, { provider: 'anthropic' }, ['A_KEY', 'ANTHROPIC_API_KEY']],
])('keys stay at their origin: %j with fallback %j', (tier, fallback, keys) => {
  const { project } = load(withMid({ ...tier, fallbacks: [fallback] }));
  expect(project?.models.tiers.mid?.map(({ apiKeyEnv }) => apiKeyEnv)).toEqual(keys);
});

test("a fallback inherits fields but not another provider's address, and cache prices follow its provider", () => {
  const { project } = load(withMid({ ...compat, max_tokens: 5, cost_per_mtok_in: 10, fallbacks: [claude] }));
  expect(project?.models.tiers.mid).toMatchObject([
    { price: { cacheRead: 10, cacheWrite: 10 }, timeoutSeconds: 900, retrySeconds: 30 },
    { baseUrl: '', maxTokens: 5, price: { cacheRead: 1, cacheWrite: 12.5 } },
  ]);
});

test('a script is a list, or a mapping with conversations', () => {
  const turns = [{ content: 'a', delay_ms: 5, stop_reason: 'refusal' }];
  const played = [{ content: 'a', delayMs: 5, stopReason: 'refusal' }];
  const scriptOf = (file: unknown) =>
    load({ ...withMid({ ...MOCK, script: 's.yaml' }), 's.yaml': file }).project?.models.tiers.mid?.[0].script;
  expect(scriptOf(turns)).toEqual({ queue: played, conversations: [] });
  expect(scriptOf({ conversations: [{ when: { attempt: 2 }, turns }] })).toEqual({
    queue: [],
    conversations: [{ when: { attempt: 2 }, turns: played }],
  });
});

test('the ledger keeps file order and any file name', () => {
  const text = 'lanes:\n  agent:\n    judge: [a]\n    2: [b]\nfiles:\n  __proto__: judge\n  010: judge\n';
  const ledger = load({ 'OWNERSHIP.yaml': text }).project?.ledger;
  expect([...(ledger?.lanes.agent.keys() ?? [])]).toEqual(['judge', '2']);
  expect([...(ledger?.claims.keys() ?? [])]).toEqual(['__proto__', '010']);
});

test('tool settings and grants are resolved from the root', () => {
  const { project } = load({
    'config/tools.yaml': { shell: { worker: 'any' }, timeouts: { check_seconds: 5 }, read_only_paths: ['data'] },
    'data/a': '',
    'config/boundary.yaml': 'enabled: yes',
    'config/rehydration-grants.yaml': { allow: [{ tool: 'write_file' }] },
  });
  expect(project?.tools).toMatchObject({
    shell: { worker: 'any', verifier: DEFAULT_TOOL_SETTINGS.shell.verifier },
    checkTimeoutSeconds: 5,
    readOnlyPaths: [join(project?.root ?? '', 'data')],
  });
  expect(project?.boundary.rehydration.allow).toEqual([{ tool: 'write_file' }]);
});

test.each<[string, Record<string, unknown>]>([
  ['error document.missing', { 'config/models.yaml': null }],
  ['error document.missing', { 'config/boundary.yml': 'enabled: true' }],
  ['error document.missing', withMid({ ...MOCK, script: 'none.yaml' })],
  ['error schema.additionalProperties', { ...withMid({ ...MOCK, script: 's.yaml' }), 's.yaml': [{ tol: 'x' }] }],
  ['error schema.additionalProperties', { 'config/boundary.yaml': '__proto__: {enabled: true}' }],
  ['error schema.version_type', { 'config/boundary.yaml': 'schema_version: "1"' }],
  ['error schema.version_unsupported', { 'config/boundary.yaml': 'schema_version: 2' }],
  ['error document.duplicate_key', { 'config/boundary.yaml': 'enabled: true\nenabled: false' }],
  ['error document.duplicate_key', { 'OWNERSHIP.yaml': 'lanes:\n  operator: [a]\n  operator: [b]' }],
  ['error models.budget_required', { 'config/models.yaml': { tiers: { mid: { ...MOCK, fallbacks: [claude] } } } }],
  [
    'error models.unknown_tier',
    { 'config/models.yaml': { tiers: { mid: MOCK }, routing: { a: { tier: 'cheap', effort: 'low' } } } },
  ],
  ['error models.invalid_base_url', withMid({ ...compat, base_url: 'localhost:8080/v1' })],
  ['error models.invalid_base_url', withMid({ ...compat, base_url: 'https://me:hush@a.example' })],
  ['error models.base_url_required', withMid({ ...compat, base_url: '' })],
  ['error models.invalid_key_variable', withMid({ ...compat, api_key_env: 'sk-hush' })],
  ['warning models.key_not_inherited', withMid({ ...compat, fallbacks: [{ base_url: 'https://b.example' }] })],
  ['warning models.key_in_clear', withMid({ ...compat, base_url: 'http://a.example' })],
  ['warning models.no_effect', withMid({ ...compat, script: 's.yaml' })],
  ['warning models.no_effect', withMid({ ...compat, extra: { stream: false } })],
  ['error cascade.unknown_tier', withPolicy({ ladder: ['cheap'] })],
  ['error cascade.exposed_tier', withPolicy({ ladder: ['local', 'mid'], contained: true })],
  ['error cascade.contained_refusal', withPolicy({ ladder: ['local'], contained: true, escalate_on: ['refusal'] })],
  ['error cascade.max_climb', withPolicy({ ladder: ['local', 'mid'], max_climb: 2 })],
  ['warning boundary.no_effect', { 'config/boundary.yaml': 'include_contextual: true' }],
  [
    'error approval.unknown_tool',
    { 'config/boundary.yaml': 'rehydration_grants: g.yaml', 'g.yaml': { deny: [{ tool: 'run-shell' }] } },
  ],
  ['warning ownership.unknown_role', { 'OWNERSHIP.yaml': { lanes: { agent: { implementor: ['a'] } } } }],
  ['error ownership.ineffective_glob', { 'OWNERSHIP.yaml': { lanes: { agent: { judge: ['frozen/'] } } } }],
  ['error ownership.ineffective_glob', { 'OWNERSHIP.yaml': { lanes: { agent: { judge: ['*.{js,ts}'] } } } }],
  ['error roles.duplicate_role', { 'agents/workers/judge.md': 'Build.' }],
  ['error tools.path_too_wide', { 'config/tools.yaml': { read_only_paths: ['~'] } }],
  ['error tools.path_too_wide', { 'config/tools.yaml': { read_only_paths: ['.'] } }],
  ['error schema.pattern', { 'config/tools.yaml': { litter: ['**/*'] } }],
  ['error schema.pattern', { 'config/tools.yaml': { shell: { worker: ['npm test'] } } }],
])('%s for %j', (code, files) => {
  const { project, problems } = load(files);
  expect(listCodes(problems)).toEqual([code]);
  expect(project === undefined).toBe(code.startsWith('error'));
  expect(JSON.stringify(problems)).not.toContain('hush');
});

test('a ledger behind a broken link is not taken for an empty one', () => {
  const root = writeConfig();
  symlinkSync('gone.yaml', join(root, 'OWNERSHIP.yaml'));
  expect(listCodes(loadProject(root).problems)).toEqual(['error document.missing']);
});
