import { expect, test } from 'vitest';
import { answered, connect, endpointWith, replyOf, requestWith } from '../../test/support/brain-client.ts';
import { sendStream, serveModel, write } from '../../test/support/model-server.ts';
import { resolveAddress } from './address.ts';
import { openCompatible } from './openai.ts';

const stream = (...chunks) => ({ raw: (response) => sendStream(response, [...chunks, '[DONE]']) });
const delta = (fields, finish_reason = null) => ({ choices: [{ delta: fields, finish_reason }] });
const call = (id, fields) => ({ id, function: { name: 'write_file', arguments: '{"path":"a"}' }, ...fields });

test.each([
  ['api.openai.com', 'gpt', { reasoning_effort: 'max', max_completion_tokens: 64 }],
  ['api.deepseek.com', 'deepseek', { reasoning_effort: 'max', max_tokens: 64 }],
  ['openrouter.ai', 'anthropic/claude', { reasoning_effort: 'max', cache_control: { type: 'ephemeral' } }],
  ['generativelanguage.googleapis.com', 'gemini', { reasoning_effort: 'high', max_tokens: 64 }],
])('the first request that is built for %s, read on loopback', async (host, modelId, expected) => {
  const model = await serveModel({ worker: { text: 'ok' } });
  const loopback = resolveAddress(endpointWith({ baseUrl: model.url }), {});
  const brain = openCompatible(
    endpointWith({ baseUrl: `https://${host}/v1`, modelId, supportsEffort: true }),
    loopback,
  );
  replyOf(await brain.send(requestWith(), new AbortController().signal));
  expect(model.requests.map(({ body }) => body)).toMatchObject([expected]);
});

const signature = { extra_content: { google: { thought_signature: 'sig' } } };
const encrypted = { type: 'reasoning.encrypted', data: 'x', id: 'a', format: 'google-gemini-v1' };
const signed = { type: 'reasoning.text', text: 'hm', signature: 's', format: 'anthropic-claude-v1' };

test.each([
  ['Gemini', { tool_calls: [call('a', signature), call('b')] }, 'turn'],
  ['Gemini through OpenRouter', { reasoning_details: [encrypted], tool_calls: [call('a')] }, 'turn'],
  ['Claude through OpenRouter', { reasoning_details: [signed], tool_calls: [call('a')] }, 'prefix'],
  ['DeepSeek', { reasoning_content: 'The "signature":"x" is wrong', tool_calls: [call('a')] }, undefined],
])('a scripted turn in the form of %s goes back whole on every later one', async (_, message, seal) => {
  const { model, send } = await connect([stream(delta(message, 'stop')), write('a', 'b')]);
  const history = [];
  for (let step = 0; step < 3; step += 1) history.push(answered(await send({ history })));
  expect(history[0].turn.opaque.seal).toBe(seal);
  for (const { body } of model.requests.slice(1)) expect(body.messages[2]).toMatchObject(message);
});

test('a long id that reasoning names is not replaced', async () => {
  const id = `tool_write_file_${'x'.repeat(40)}`;
  const first = stream(delta({ reasoning_details: [{ ...encrypted, id }], tool_calls: [call(id)] }, 'tool_calls'));
  const { model, send } = await connect(first);
  await send({ history: [answered(await send())] });
  // The scripted server takes no id of that length, so its complaint shows what was sent.
  expect(model.rejected).toEqual(['invalid or repeated call id']);
});

test.each([
  [{ total_tokens: 150 }, { usage: { output: 50 } }],
  [{ completion_tokens: 5, completion_tokens_details: { reasoning_tokens: 40 } }, { usage: { output: 45 } }],
  [{ completion_tokens: 5, cost: 0.25, is_byok: false }, { billedUsd: 0.25 }],
  [
    { completion_tokens: 5, cost: 0.25, is_byok: true, cost_details: { upstream_inference_cost: 1 } },
    { billedUsd: 1.25 },
  ],
  [{ completion_tokens: 5, cost: 9000 }, { billedUsd: undefined }],
])('usage of %j', async (fields, expected) => {
  const { send } = await connect(
    stream({ ...delta({ content: 'a' }, 'stop'), usage: { prompt_tokens: 100, ...fields } }),
  );
  expect(await send()).toMatchObject(expected);
});

const NO_TOOLS = { status: 400, message: 'Function tools with reasoning_effort are not supported for this model.' };

test('where tools and reasoning exclude each other, reasoning is turned off after one refusal', async () => {
  const play = ({ body }) => (body.reasoning_effort === 'none' ? { text: 'ok' } : NO_TOOLS);
  const { model, send } = await connect(play, { supportsEffort: true });
  expect(await send()).toMatchObject({ effort: 'none', repairs: ['reasoning_turned_off'] });
  expect(await send()).toMatchObject({ effort: 'none', repairs: [] });
  expect(model.requests).toHaveLength(3);
});

test('where it cannot be turned off, the failure names the provider to use', async () => {
  const { model, send } = await connect(NO_TOOLS, { supportsEffort: true });
  expect(await send()).toMatchObject({ cause: 'rejected', remedy: expect.stringContaining('openai-responses') });
  expect(model.requests).toHaveLength(2);
});
