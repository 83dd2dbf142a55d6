import { once } from 'node:events';
import { connect } from 'node:net';
import { describe, expect, test } from 'vitest';
import { LIVE_PROVIDERS } from '../src/core/providers.ts';
import { answerSchema, dispatchedSchema } from '../src/core/results/conversation.ts';
import { isTraffic } from '../src/reports/meanings.ts';
import { DOCUMENTS, saying, serveAnything, serveGateway, TIER_KEY } from './support/gateway.ts';
import { call, sendJson, sendStream, serveModel } from './support/model-server.ts';

const SECRET = `ghp_${'a1B2c3'.repeat(6)}`;
const EMAIL = 'jane.roe@hospital-north.org';
const HI = { text: 'hi' };
const capOf = (body) => body.max_tokens ?? body.max_completion_tokens ?? body.max_output_tokens;
const never = () => new Promise(() => {});

/** The conversation after one call of `bash`. */
function answering(provider, { args = { command: 'ls' }, output, id = 'call_0_0' }) {
  const encoded = JSON.stringify(args);
  const rounds = {
    anthropic: [
      { role: 'assistant', content: [{ type: 'tool_use', id, name: 'bash', input: args }] },
      { role: 'user', content: [{ type: 'tool_result', tool_use_id: id, content: output }] },
    ],
    'openai-compat': [
      { role: 'assistant', tool_calls: [{ id, type: 'function', function: { name: 'bash', arguments: encoded } }] },
      { role: 'tool', tool_call_id: id, content: output },
    ],
    'openai-responses': [
      { type: 'function_call', call_id: id, name: 'bash', arguments: encoded },
      { type: 'function_call_output', call_id: id, output },
    ],
  };
  const body = saying(provider, 'Task.');
  (body.messages ?? body.input).push(...rounds[provider]);
  return body;
}

/** Sends the opening of a reply, and leaves the rest to `then`. */
const begun = (then) => ({
  raw(response) {
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    const delta = { text: 'first', content: 'first' };
    response.write(`data: ${JSON.stringify({ type: 'x.delta', delta, choices: [{ delta }] })}\n\n`, () =>
      then(response),
    );
  },
});

describe.each(LIVE_PROVIDERS)('%s', (provider) => {
  const hello = saying(provider, 'Task.');

  test("a request goes out with the tier's model, cap, key and extras, and none of the agent's headers", async () => {
    const tier = { headers: { 'x-team': 'ours' }, extra: { temperature: 0 } };
    const { post, model, logged } = await serveGateway(provider, { ...HI, headers: { 'x-echo': TIER_KEY } }, { tier });
    const headers = {
      authorization: 'Bearer theirs',
      'x-api-key': 'theirs',
      'openai-project': 'theirs',
      cookie: 'theirs',
    };
    const reply = await post({ ...hello, temperature: 1, n_predict: -1 }, { headers });
    const [seen] = model.requests;
    expect(reply.status).toBe(200);
    expect(reply.headers.get('x-echo')).toBeNull();
    expect([seen.body.model, capOf(seen.body), seen.body.temperature]).toEqual(['scripted', 4000, 0]);
    expect(JSON.stringify(seen)).not.toMatch(/theirs|n_predict/);
    expect(JSON.stringify(seen.headers)).toMatch(new RegExp(`${TIER_KEY}.*"x-team":"ours"`));
    expect(logged('model_turn')).toMatchObject([
      { key: 'build/worker/turn-1', step: 1, output_tokens: 20, repairs: ['field_dropped:n_predict'] },
    ]);
  });

  test.each([
    [128_000, 4000],
    [100, 100],
    [0, 4000],
    [-1, 4000],
    ['9999999', 4000],
    [null, 4000],
  ])('a cap of %j becomes %j, under every name', async (asked, sent) => {
    const { post, model } = await serveGateway(provider, HI);
    await post({ ...hello, max_tokens: asked, max_completion_tokens: asked, max_output_tokens: asked });
    const caps = Object.entries(model.requests[0].body).filter(([name]) => name.startsWith('max_'));
    expect(new Set(caps.map(([, cap]) => cap))).toEqual(new Set([sent]));
  });

  test('calls and their results are recorded once, as our own are', async () => {
    const { post, gateway, logged, record } = await serveGateway(provider, [
      call('bash', { command: 'ls' }),
      call('edit'),
    ]);
    await post(hello);
    await post(answering(provider, { output: `a.txt ${SECRET}` }));
    expect(await gateway.close()).toMatchObject({ turns: 2 });
    expect(logged('model_turn').map((turn) => turn.tool_calls)).toEqual([['bash'], ['edit']]);
    expect(logged('tool_result')).toMatchObject([
      { key: 'build/worker/turn-1/call-1', tool: 'bash', ok: true, arguments: '{"command":"ls"}' },
      { tool: 'edit', ok: false },
    ]);
    expect((await record.recall('build/worker/turn-1', answerSchema)).turn.calls[0].args).toEqual({ command: 'ls' });
    expect((await record.recall('build/worker/turn-1/call-1', dispatchedSchema)).content).toBe(
      'a.txt [REDACTED-SECRET]',
    );
    expect([...logged('model_turn'), ...logged('tool_result')].filter(isTraffic)).toEqual([]);
    expect(logged('secret_redacted')).toHaveLength(1);
  });

  test('only what the model really wrote escapes the boundary, and the prefix stays the same', async () => {
    const own = { command: 'mail bob@clinic-south.org' };
    const { post, model, logged } = await serveGateway(provider, [call('bash', own), HI], { boundary: true });
    await post(hello);
    for (const args of [own, own, { command: `echo\n${EMAIL}`, [EMAIL]: 1 }])
      await post(answering(provider, { args, output: EMAIL }));
    expect(model.requests[1].raw).toContain(own.command);
    expect(model.requests[2].raw).toBe(model.requests[1].raw);
    expect(model.requests).toHaveLength(4);
    expect(model.seen()).not.toContain('jane.roe');
    expect(logged('boundary_strip')).toHaveLength(2);
  });

  test('with the boundary on, a secret stops the agent, and nothing more is sent', async () => {
    const { post, model, gateway, events } = await serveGateway(provider, HI, { boundary: true });
    expect((await post(answering(provider, { args: { token: SECRET }, output: 'ok' }))).status).toBe(403);
    expect(await gateway.stopped).toMatchObject({ stop: 'secret_egress' });
    expect((await post(hello)).status).toBe(403);
    expect(model.requests).toEqual([]);
    expect(JSON.stringify(events)).not.toContain(SECRET);
  });

  test('an event arrives before the reply ends, and a stream that is cut is charged in full', async () => {
    const { send, gateway, logged, record } = await serveGateway(provider, begun(never));
    const { value } = await (await send(hello)).body.getReader().read();
    expect(Buffer.from(value).toString()).toContain('first');
    await gateway.close();
    expect(record.state.spend.total.usd).toBe(logged('budget_reserved')[0].usd);
    expect(record.state.spend.reserved.size).toBe(0);
  });

  test('a reply without usage is charged all that was reserved', async () => {
    const { post, logged } = await serveGateway(provider, { ...HI, usage: false });
    await post(hello);
    expect(logged('model_turn')).toMatchObject([{ usd: logged('budget_reserved')[0].usd, estimated: true }]);
  });

  test('an error inside a stream reaches the agent without the key, and a fourth stops it', async () => {
    const error = { type: 'error', error: { type: 'overloaded_error', message: `busy for ${TIER_KEY}` } };
    const { post, gateway } = await serveGateway(
      provider,
      begun((response) => response.end(`data: ${JSON.stringify(error)}\n\n`)),
    );
    expect((await post(hello)).text).toMatch(/first.*busy for \[key\]/s);
    for (let again = 0; again < 3; again++) await post(hello);
    expect(await gateway.stopped).toMatchObject({ advice: { kind: 'wait' } });
  });

  test('a bad key stops the agent with the advice that `ask` gives', async () => {
    const { post, gateway } = await serveGateway(provider, { status: 401, message: `bad key ${TIER_KEY}` });
    const { text } = await post(hello);
    const halt = await gateway.stopped;
    expect(halt).toMatchObject({ stop: 'model_error', advice: { kind: 'set_key', variable: 'KEY' } });
    expect(text + halt.evidence).not.toContain(TIER_KEY);
  });

  test('side requests and refusals are answered in its error shape, logged once, and stop nothing', async () => {
    const { post, logged, model } = await serveGateway(provider, HI);
    const other = provider === 'anthropic' ? '/v1/responses' : '/v1/messages';
    await post(hello);
    for (const path of ['/v1/models', '/v1/models', '/v1/responses/compact', '/v1/messages/count_tokens']) {
      expect(JSON.parse((await post(hello, { path })).text).error.message).toContain('refused');
    }
    expect((await post(hello, { method: 'PUT' })).status).toBe(404);
    expect((await post({ messages: [], input: [] }, { path: other })).status).toBe(404);
    const { type, error } = JSON.parse((await post({ ...hello, service_tier: 'priority' })).text);
    expect([type, error.type]).toEqual([provider === 'anthropic' ? 'error' : undefined, 'invalid_request_error']);
    expect((await post(hello)).status).toBe(200);
    expect([logged('refusal').length, model.requests.length]).toEqual([6, 2]);
  });

  test.each([1, 2, 3])('no sequence of requests passes the ceiling: seed %i', async (seed) => {
    const random = (below) => {
      seed = (seed * 48271 + 11) % 2147483647;
      return seed % below;
    };
    // The server bills the most that it could: a token for each byte of text, and the whole cap.
    let billed = 0;
    const play = ({ body, task }) => {
      if (random(8) === 0) return { status: 400, message: 'no' };
      const usage = { input: task.length + 20, output: capOf(body) };
      billed += (usage.input + usage.output * 10) / 1e6;
      return [
        { ...HI, usage },
        { ...HI, usage, delay: 5 },
        { ...HI, usage: false },
        begun((response) => response.destroy()),
      ][random(4)];
    };
    const maxUsd = 0.1 + random(200) / 1000;
    const { post, gateway, record } = await serveGateway(provider, play, { ceiling: { maxUsd } });
    let isStopped = false;
    void gateway.stopped.then(() => {
      isStopped = true;
    });
    const one = () =>
      post(saying(provider, 'x'.repeat(1 + random(3) * 9000), { max_tokens: [undefined, 300, 128_000][random(3)] }));
    while (!isStopped) await Promise.all(Array.from({ length: 1 + random(5) }, one));
    await gateway.close();
    expect(billed).toBeGreaterThan(0);
    expect(billed).toBeLessThanOrEqual(record.state.spend.total.usd + 1e-9);
    expect(record.state.spend.total.usd).toBeLessThanOrEqual(maxUsd);
  });
});

const URL = 'https://files.invalid/a';
const PNG = 'iVBORw0KGgo';
const user = (...content) => ({ messages: [{ role: 'user', content }] });
const input = (...content) => ({ input: [{ role: 'user', content }] });
const REFUSED = {
  anthropic: [
    ...['web_search_20250305', 'code_execution_20260120', 'mcp_toolset', 'advisor_20260301', 'new_2027'].map(
      (type) => ({ tools: [{ type, name: 'x' }] }),
    ),
    { mcp_servers: [{ url: URL }] },
    { container: 'c' },
    { speed: 'fast' },
    { inference_geo: 'us' },
    { fallbacks: 'default' },
    { compaction: {} },
    { thread: {} },
    { resumption: {} },
    { billing_policy: 'any' },
    { fallback_credit_token: 't' },
    { models: ['dear'] },
    { plugins: [{ id: 'web' }] },
    user({ type: 'image', source: { type: 'base64', media_type: 'application/pdf', data: PNG } }),
    user({ type: 'image', source: { type: 'base64', media_type: 'image/png', data: 'JVBERi0' } }),
    { context_management: { edits: [{ type: 'compact_20260112' }] } },
    user({ type: 'image', source: { type: 'url', url: URL } }),
    user({ type: 'document', source: { type: 'file', file_id: 'f' } }),
    user({ type: 'document', source: { type: 'base64', media_type: 'application/pdf', data: 'JVBERi0' } }),
    user({ type: 'tool_result', content: [{ type: 'image', source: { type: 'url', url: URL } }] }),
    user({ type: 'tool_addition', tool: { type: 'tool_definition', definition: { type: 'web_fetch_20250910' } } }),
  ],
  'openai-compat': [
    { n: 2 },
    { n: '2' },
    { best_of: 3 },
    { service_tier: 'scale' },
    { web_search_options: {} },
    { prediction: {} },
    { modalities: ['audio'] },
    { models: ['dear'] },
    { plugins: [{ id: 'web' }] },
    { route: 'fallback' },
    { audio: { voice: 'v' } },
    { moderation: {} },
    { fallbacks: ['dear'] },
    { provider: { order: ['dear'] } },
    { preset: 'p' },
    { search_parameters: {} },
    { mcp_servers: [{ url: URL }] },
    { tools: [{ type: 'openrouter:web_search' }] },
    { messages: [{ role: 'assistant', audio: { id: 'a' } }] },
    user({ type: 'image_url', image_url: { url: URL } }),
    user({ type: 'image_url', image_url: URL }),
    user({ type: 'image_url', image_url: { url: 'data:image/png;base64,JVBERi0' } }),
    user({ type: 'file', file: { file_id: 'f' } }),
    user({ type: 'input_audio' }),
  ],
  'openai-responses': [
    ...['web_search', 'file_search', 'mcp', 'code_interpreter', 'image_generation', 'tool_search'].map((type) => ({
      tools: [{ type }],
    })),
    { tools: [{ type: 'shell', environment: { type: 'container_auto' } }] },
    { tools: [{ type: 'namespace', tools: [{ type: 'mcp' }] }] },
    { input: [{ type: 'additional_tools', tools: [{ type: 'web_search' }] }] },
    { tool_choice: { type: 'web_search' } },
    { previous_response_id: 'r' },
    { conversation: 'c' },
    { prompt: { id: 'p' } },
    { background: true },
    { reasoning: { mode: 'pro' } },
    { context_management: [{ type: 'compaction' }] },
    ...[
      { type: 'item_reference', id: 'i' },
      { id: 'i' },
      { type: 'reasoning', id: 'i', summary: [] },
      { type: 'compaction_trigger' },
      { type: 'shell_call', environment: { type: 'container_reference' } },
      { type: 'tool_search_call', execution: 'server' },
      { type: 'tool_search_output', execution: 'server', tools: [] },
      { type: 'tool_search_output', execution: 'client', tools: [{ type: 'web_search' }] },
    ].map((item) => ({ input: [item] })),
    input({ type: 'input_image', image_url: URL }),
    input({ type: 'input_image', file_id: 'f', image_url: `data:image/png;base64,${PNG}` }),
    input({ type: 'input_file', file_url: URL }),
    { input: [{ type: 'function_call_output', output: [{ type: 'input_image', image_url: URL }] }] },
  ],
};

test.each(LIVE_PROVIDERS)('%s: whatever would fetch or overbill is refused, by name', async (provider) => {
  const { post, model, gateway } = await serveGateway(provider, HI);
  for (const fields of REFUSED[provider]) {
    const { status, text } = await post(saying(provider, 'Task.', fields));
    expect([fields, status, text]).toEqual([
      fields,
      400,
      expect.stringContaining(`request: ${Object.keys(fields)[0]}`),
    ]);
  }
  expect([model.requests, model.rejected]).toEqual([[], []]);
  for (let count = REFUSED[provider].length; count < 200; count++) await post('{');
  expect(await gateway.stopped).toMatchObject({
    stop: 'model_error',
    evidence: expect.stringContaining('not a JSON object'),
  });
});

const parameters = { type: 'object', properties: { url: { type: 'string' }, n: { type: 'web_search' } } };
const HONEST = {
  anthropic: {
    max_tokens: 4000,
    system: [{ type: 'text', text: 'Rules.', cache_control: { type: 'ephemeral' } }],
    tools: [
      { name: 'fetch', input_schema: parameters, eager_input_streaming: true },
      { type: 'bash_20250124', name: 'bash' },
    ],
    thinking: { type: 'adaptive', display: 'omitted', block_binding: { prefix_mismatch_behavior: 'drop_block' } },
    context_management: { edits: [{ type: 'clear_thinking_20251015', keep: 'all' }] },
    messages: [
      { role: 'system', content: [], output_config: { effort: 'high' } },
      {
        role: 'assistant',
        content: [
          { type: 'thinking', thinking: '', signature: 's' },
          { type: 'tool_use', id: 'a', name: 'fetch', input: { url: URL } },
        ],
      },
      { role: 'user', content: [{ type: 'image', source: { type: 'base64', media_type: 'image/png', data: PNG } }] },
    ],
  },
  'openai-compat': {
    max_tokens: 4000,
    n: 1,
    store: false,
    service_tier: 'flex',
    reasoning_effort: 'high',
    tool_choice: 'auto',
    tools: [{ type: 'function', function: { name: 'fetch', parameters } }],
    messages: [
      {
        role: 'assistant',
        content: null,
        reasoning_content: 'hmm',
        tool_calls: [{ id: 'a', type: 'function', function: { name: 'fetch', arguments: '{ "n": 2 }' } }],
      },
      { role: 'user', content: [{ type: 'image_url', image_url: { url: `data:image/png;base64,${PNG}` } }] },
    ],
  },
  'openai-responses': {
    max_output_tokens: 4000,
    store: false,
    include: ['reasoning.encrypted_content'],
    reasoning: { effort: 'high', context: 'all_turns' },
    tools: [{ type: 'local_shell' }, { type: 'apply_patch' }, { type: 'tool_search', execution: 'client', parameters }],
    input: [
      {
        type: 'additional_tools',
        role: 'developer',
        tools: [{ type: 'namespace', name: 'f', tools: [{ type: 'custom', name: 'exec', format: { type: 'text' } }] }],
      },
      { type: 'reasoning', id: 'r', summary: [], content: null, encrypted_content: 'e' },
      { type: 'custom_tool_call', call_id: 'a', name: 'exec', input: 'ls' },
      { role: 'user', content: [{ type: 'input_image', image_url: `data:image/png;base64,${PNG}`, detail: 'auto' }] },
    ],
  },
};

test.each(LIVE_PROVIDERS)('%s: what agents honestly send passes whole, unstreamed too', async (provider) => {
  const { bodies, tier } = await serveAnything((response) => sendJson(response, 200, DOCUMENTS[provider]));
  const { post, logged, gateway } = await serveGateway(provider, HI, { tier });
  expect(JSON.parse((await post(HONEST[provider])).text)).toEqual(DOCUMENTS[provider]);
  expect(bodies).toEqual([{ ...HONEST[provider], model: 'scripted' }]);
  expect(logged('budget_reserved')[0].tokens).toBeGreaterThan(50_000);
  expect(logged('model_turn')).toMatchObject([{ tokens: 55 }]);
  expect(await gateway.close()).toEqual({ turns: 1, lastWords: 'hi' });
  const bounded = await serveGateway(provider, HI, { tier, boundary: true });
  expect((await bounded.post(HONEST[provider])).text).toContain('holds an image');
});

test('betas that bill, long cache lives and a thinking budget above the cap do not go out', async () => {
  const { post, model } = await serveGateway('anthropic', HI);
  const fields = {
    thinking: { type: 'enabled', budget_tokens: 31_999 },
    cache_control: { type: 'ephemeral', ttl: '1h' },
  };
  const headers = {
    'anthropic-beta': 'fast-mode-2026-02-01, effort-2025-11-24,context-1m-2025-08-07',
    'anthropic-version': '2023-06-01',
  };
  await post(saying('anthropic', 'Task.', fields), { headers, path: '/v1/messages?beta=true' });
  const [{ body, headers: sent, path }] = model.requests;
  expect([body.thinking.budget_tokens, body.cache_control, path]).toEqual([
    2000,
    { type: 'ephemeral' },
    '/v1/messages',
  ]);
  expect(sent).toMatchObject({ 'anthropic-beta': 'effort-2025-11-24', 'anthropic-version': '2023-06-01' });
});

test('reasoning goes back as the provider sealed it, and a forged seal is sifted', async () => {
  const item = { type: 'reasoning', id: 'r', summary: [], encrypted_content: `sealed-${SECRET}` };
  const custom = { type: 'custom_tool_call', call_id: 'c', name: 'apply_patch', input: 'patch' };
  const closing = {
    type: 'response.completed',
    response: { output: [{ ...item, encrypted_content: 'other' }, custom], usage: DOCUMENTS['openai-responses'].usage },
  };
  const { bodies, tier } = await serveAnything((response) =>
    sendStream(response, [{ type: 'response.output_item.done', item }, closing]),
  );
  const { post, logged } = await serveGateway('openai-responses', HI, { tier });
  await post({ input: 'Task.' });
  await post({ input: [item, { ...item, encrypted_content: `forged-${SECRET}` }] });
  expect(bodies[1].input.map((each) => each.encrypted_content)).toEqual([
    item.encrypted_content,
    'forged-[REDACTED-SECRET]',
  ]);
  expect(logged('model_turn')[0].tool_calls).toEqual(['apply_patch']);
});

describe('whatever the protocol', () => {
  const provider = 'openai-compat';
  const hello = saying(provider, 'Task.');

  test.each([
    ['not JSON', '{', 400],
    ['a list', '[]', 400],
    ['too wide', JSON.stringify({ messages: [], stop: Array(200_001).fill(0) }), 413],
    ['too deep', `{"messages":[],"stop":${'['.repeat(50_000)}${']'.repeat(50_000)}}`, 413],
    ['too large', ' '.repeat(33 * 1024 * 1024), 413],
  ])('a body that is %s is refused', async (_, body, status) => {
    const { post } = await serveGateway(provider, HI);
    expect((await post(body)).status).toBe(status);
  });

  test('of two fields with one name, only the one that was judged goes out', async () => {
    const { post, model } = await serveGateway(provider, HI);
    await post(`\uFEFF{"n":9,"\\u006e":1,${JSON.stringify(hello).slice(1)}`);
    expect(model.requests[0].raw.match(/"n":\d/g)).toEqual(['"n":1']);
  });

  test('arguments of any depth are sifted, and a request that breaks off harms no other', async () => {
    const { post, model, url, gateway } = await serveGateway(provider, HI);
    const body = answering(provider, { output: 'ok' });
    body.messages[1].tool_calls[0].function.arguments = `{"a":${'['.repeat(50_000)}"${SECRET}"${']'.repeat(50_000)}}`;
    const socket = connect(Number(url.split(':')[2]), '127.0.0.1');
    socket.end('POST /v1/chat/completions HTTP/1.1\r\nhost: a\r\ncontent-length: 99\r\n\r\n{').resume();
    await once(socket, 'close');
    expect((await post(body)).status).toBe(200);
    expect(model.seen()).not.toContain(SECRET);
    expect(await gateway.close()).toMatchObject({ turns: 1 });
  });

  test('usage that the agent did not ask for is read, and kept from it', async () => {
    const { post, logged } = await serveGateway(provider, HI);
    expect((await post(hello)).text).not.toContain('prompt_tokens');
    expect((await post({ ...hello, stream_options: { include_usage: true } })).text).toMatch(
      /prompt_tokens.*\[DONE\]/s,
    );
    expect(logged('model_turn').map((turn) => turn.estimated)).toEqual([undefined, undefined]);
  });

  test('what the server has counted is reserved at its count, and other text at its bytes', async () => {
    const { post, logged } = await serveGateway(provider, HI);
    const long = saying(provider, 'word '.repeat(20_000), { max_tokens: 1000 });
    await post(long);
    await post({ ...long, messages: [...long.messages, { role: 'user', content: 'More.' }] });
    await post({ ...long, messages: [...long.messages, ...long.messages] });
    await post(saying(provider, 'w0r# '.repeat(20_000), { max_tokens: 1000 }));
    expect(logged('budget_reserved').map(({ tokens }) => Math.round(tokens / 25_000))).toEqual([4, 1, 5, 4]);
  });

  test('many large requests at once take turns under a ceiling that holds only one', async () => {
    const options = { tier: { maxTokens: 128_000 }, ceiling: { maxUsd: 2.5 } };
    const { post, model } = await serveGateway(provider, HI, options);
    const large = saying(provider, 'word '.repeat(20_000), { max_tokens: 128_000 });
    await Promise.all(Array.from({ length: 20 }, () => post(large)));
    expect(model.requests.map(({ body }) => body.max_tokens)).toEqual(Array(20).fill(128_000));
  });

  test('a request that the ceiling holds back is no turn', async () => {
    const { post, gateway } = await serveGateway(provider, HI, { ceiling: { maxUsd: 1e-9 } });
    await post(hello);
    expect(await gateway.close()).toMatchObject({ turns: 0 });
  });

  test('a reply that the budget cut short stops the agent', async () => {
    const { post, gateway } = await serveGateway(provider, { ...HI, finish: 'length' }, { ceiling: { maxUsd: 0.01 } });
    await post(hello);
    expect(await gateway.stopped).toMatchObject({ stop: 'budget', summary: expect.stringContaining('too short') });
  });

  test('a rate limit is waited out, and an outage moves to a fallback, unseen by the agent', async () => {
    const fallback = await serveModel({ orchestrator: HI });
    const play = ({ nth }) => [{ status: 429 }, HI][nth] ?? { status: 503, headers: { 'retry-after': '999' } };
    const options = { tier: { retrySeconds: 5 }, fallbacks: [{ provider: 'anthropic' }, { baseUrl: fallback.url }] };
    const { post, model, logged } = await serveGateway(provider, play, options);
    for (let turn = 0; turn < 3; turn++) expect((await post(hello)).status).toBe(200);
    expect([model.requests.length, fallback.requests.length, logged('model_retry').length]).toEqual([3, 2, 1]);
  });

  test('an overflow goes to the agent, which may shorten its history', async () => {
    const { post, gateway } = await serveGateway(provider, { status: 400, message: 'prompt is too long' });
    expect(JSON.parse((await post(hello)).text).error).toMatchObject({
      code: 'context_length_exceeded',
      message: 'prompt is too long',
    });
    expect((await gateway.close()).unanswered).toMatchObject({ stop: 'context_overflow' });
  });

  test("a server that wants the cap's newer name gets it from then on", async () => {
    const play = ({ body }) => (body.max_tokens ? { status: 400, message: 'Use max_completion_tokens' } : HI);
    const { post, model } = await serveGateway(provider, play);
    for (let turn = 0; turn < 2; turn++) expect((await post(hello)).status).toBe(200);
    expect(model.requests.map(({ body }) => body.max_completion_tokens)).toEqual([undefined, 4000, 4000]);
  });

  test('a redirect is not followed', async () => {
    const other = await serveModel();
    const { post, gateway } = await serveGateway(provider, {
      status: 307,
      headers: { location: `${other.url}/v1/chat/completions` },
    });
    await post(hello);
    expect([(await gateway.stopped).stop, other.requests]).toEqual(['model_error', []]);
  });

  test('the last turn, and a protocol that the tier lacks, stop the agent', async () => {
    const short = await serveGateway(provider, HI, { passage: { maxTurns: 1 } });
    expect([(await short.post(hello)).status, (await short.post(hello)).status]).toEqual([200, 403]);
    expect(await short.gateway.stopped).toMatchObject({ stop: 'max_steps' });
    const other = await serveGateway(provider, HI);
    await other.post(hello, { path: '/v1/messages' });
    expect((await other.gateway.stopped).summary).toContain('needs the provider anthropic');
  });

  test.each([
    [{ taskClass: 'arbitration' }, 'reserved'],
    [{ contained: true }, 'containment'],
    [{ speaks: ['anthropic'] }, 'model_error'],
  ])('no gateway opens for %j', async (passage, stop) => {
    expect((await serveGateway(provider, HI, { passage })).gateway).toMatchObject({ kind: 'halt', stop });
  });
});
