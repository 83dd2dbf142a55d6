import { expect, test } from 'vitest';
import { checkEndpoint, inherit, toEndpoint } from './endpoint.ts';

const TIER = {
  provider: 'openai-responses',
  model_id: 'a',
  base_url: 'https://gateway.example/v1',
  headers: { 'X-Team': 'blue' },
  header_env: { Authorization: 'GATE' },
};

test.each([
  [{}, []],
  [{ headers: { 'x team:': 'hush' } }, ['no colon']],
  [{ headers: { Host: 'hush' } }, ['itself']],
  [{ headers: { 'api-key': 'hush' } }, ['credential']],
  [{ headers: { a: 'hush\r\nb: c' } }, ['one line']],
  [{ headers: { a: '$HUSH' } }, ['not expanded']],
  [{ header_env: { a: 'sk-hush' } }, ['never the value']],
  [{ header_env: { 'x-team': 'TEAM' } }, ['twice']],
])('%j', (fields, expected) => {
  const said = [];
  const note = (_at, _code, message) => said.push(message);
  const tier = { ...TIER, ...fields };
  checkEndpoint({ error: note, warn: note }, [], tier, tier);
  expect(said).toEqual(expected.map((words) => expect.stringContaining(words)));
  expect(said.join()).not.toMatch(/hush/i);
});

test.each([
  [{ model_id: 'b' }, { 'x-team': 'blue' }, { authorization: 'GATE' }],
  [{ base_url: 'https://gateway.example:8443/v1' }, {}, {}],
  [{ base_url: '' }, {}, {}],
  [{ provider: 'anthropic' }, {}, { 'anthropic-workspace-id': 'ANTHROPIC_WORKSPACE_ID' }],
  [{ provider: 'anthropic', base_url: 'https://other.example' }, {}, {}],
  [{ provider: 'anthropic', headers: { 'Anthropic-Workspace-Id': 'w' } }, { 'anthropic-workspace-id': 'w' }, {}],
])('the headers of the fallback %j', (own, headers, headerEnv) => {
  const endpoint = toEndpoint(inherit(TIER, own));
  expect([endpoint.headers, endpoint.headerEnv]).toEqual([headers, headerEnv]);
});
