import { once } from 'node:events';
import { createServer } from 'node:http';
import { expect, onTestFinished, test } from 'vitest';
import { endpointWith } from '../../test/support/brain-client.ts';
import { sendJson, serveModel } from '../../test/support/model-server.ts';
import { probeEndpoint } from './probe.ts';

const probe = (baseUrl, fields = {}, env = {}) => probeEndpoint(endpointWith({ baseUrl, ...fields }), env);

test.each(['openai-compat', 'anthropic'])('%s: a listed model is fine, and nothing is generated', async (provider) => {
  const model = await serveModel({ models: ['other', 'scripted:latest'] });
  expect(await probe(model.url, { provider })).toEqual({ kind: 'ok' });
  expect(model.requests).toEqual([]);
});

test('an unlisted model and a missing list are notes', async () => {
  const [listing, silent] = [await serveModel({ models: ['other'] }), await serveModel()];
  expect(await probe(listing.url)).toEqual({ kind: 'ok', note: 'the server does not list scripted; it lists other' });
  expect(await probe(silent.url)).toEqual({ kind: 'ok', note: expect.stringContaining('unchecked') });
});

test('a refused key and a stopped server are failures', async () => {
  const server = createServer((request, response) => sendJson(response, 401, { error: request.headers.authorization }));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  const url = `http://127.0.0.1:${server.address().port}`;
  const refused = await probe(url, { apiKeyEnv: 'KEY' }, { KEY: 'tier-secret-value' });
  expect(refused).toMatchObject({ cause: 'auth', detail: 'HTTP 401: Bearer [key]' });
  await once(server.close(), 'close');
  expect(await probe(url)).toMatchObject({ cause: 'unreachable', billed: 'nothing' });
});

test('a base_url without a scheme, or with a password, is refused', async () => {
  const { url } = await serveModel({ models: ['scripted'] });
  for (const bad of [url.replace('http://', ''), url.replace('//', '//me:secret@')]) {
    expect(await probe(bad)).toMatchObject({
      cause: 'rejected',
      detail: expect.stringMatching(/^base_url(?!.*secret)/),
    });
  }
});

test.each([
  [
    400,
    'anthropic-workspace-id is required',
    { kind: 'failure', remedy: expect.stringContaining('ANTHROPIC_WORKSPACE_ID') },
  ],
  [404, 'Workspace ws_1 not found', { kind: 'failure' }],
  [400, 'Your credit balance is too low', { kind: 'failure', remedy: expect.stringContaining('limit') }],
  [400, 'User location is not supported', { kind: 'failure' }],
  [400, 'No route for that URI', { kind: 'ok' }],
])('a list that is answered with %i "%s"', async (status, message, expected) => {
  const server = createServer((_, response) => sendJson(response, status, { error: { message } }));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  expect(await probe(`http://127.0.0.1:${server.address().port}`, { provider: 'anthropic' })).toMatchObject(expected);
});
