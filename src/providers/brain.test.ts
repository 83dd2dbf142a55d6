import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { answered, connect, replyOf } from '../../test/support/brain-client.ts';
import { call, sendJson, serveModel, write } from '../../test/support/model-server.ts';
import { LIVE_PROVIDERS, protocolOf } from '../core/providers.ts';

describe.each(LIVE_PROVIDERS)('%s', (provider) => {
  const keyed = { provider, apiKeyEnv: 'TIER_KEY' };
  const env = { TIER_KEY: 'tier-secret-value\r\n' };

  test('a call and its result make a round trip', async () => {
    const first = { ...write('a', 'é😀'), text: 'Writing.', usage: { input: 100, cached: 60 } };
    const { model, send } = await connect([first, { text: 'Done.' }], { provider });
    const reply = replyOf(await send());
    expect(reply.turn).toMatchObject({ text: 'Writing.', stop: 'tool_use', calls: [{ args: { content: 'é😀' } }] });
    expect(reply.usage).toEqual({ input: 40, output: 20, cacheRead: 60, cacheWrite: 0 });
    expect(reply.repairs).toEqual([]);
    expect(replyOf(await send({ history: [answered(reply, 'Hurry.')] })).turn.stop).toBe('end_turn');
    expect(model.requests[1]).toMatchObject({ system: 'Rules.', task: 'Task.', last: 'written', notes: ['Hurry.'] });
  });

  test.each(['', '/', '/v1', '/v1/'])('base_url ending in "%s" reaches the route', async (baseUrl) => {
    const { model, send } = await connect({ text: 'hi' }, { provider, baseUrl });
    await send();
    expect(model.requests[0]?.path).toBe(`/v1${protocolOf(provider)?.route}`);
  });

  test('only the named key is sent, whatever the environment holds', async () => {
    const other = await serveModel();
    onTestFinished(() => void vi.unstubAllEnvs());
    for (const vendor of ['OPENAI', 'ANTHROPIC']) {
      for (const name of ['API_KEY', 'AUTH_TOKEN', 'ADMIN_KEY', 'ORG_ID', 'PROJECT_ID'])
        vi.stubEnv(`${vendor}_${name}`, 'ambient');
      vi.stubEnv(`${vendor}_CUSTOM_HEADERS`, 'x-team: ambient\nauthorization: ambient\nanthropic-version: ambient');
      vi.stubEnv(`${vendor}_BASE_URL`, other.url);
    }
    const bare = await connect({ text: 'hi' }, { provider }, process.env);
    const named = await connect({ text: 'hi' }, keyed, env);
    await Promise.all([bare.send(), named.send()]);
    const [without, withKey] = [bare, named].map(({ model }) => JSON.stringify(model.requests[0]?.headers));
    expect(without).not.toMatch(/ambient|authorization|x-api-key/);
    expect(withKey).not.toContain('ambient');
    expect(withKey).toContain('tier-secret-value"');
    expect(other.requests).toEqual([]);
  });

  test.each([{}, { TIER_KEY: ' ' }, { TIER_KEY: 'two\nlines' }])('an unusable key sends nothing: %j', async (vars) => {
    const { model, send } = await connect({ text: 'hi' }, keyed, vars);
    expect(await send()).toMatchObject({
      cause: 'auth',
      detail: expect.stringContaining('TIER_KEY'),
      billed: 'nothing',
    });
    expect(model.requests).toEqual([]);
  });

  test('headers are sent, an unset variable sends none, and an echoed value is hidden', async () => {
    const tier = { provider, headers: { 'x-team': 'blue' }, headerEnv: { 'x-gate': 'GATE', 'x-other': 'UNSET' } };
    const { model, send } = await connect({ status: 401, message: 'bad gate-secret' }, tier, {
      GATE: 'Basic gate-secret\n',
    });
    expect(await send()).toMatchObject({ detail: 'HTTP 401: bad [key]' });
    expect(model.requests[0]?.headers).toMatchObject({ 'x-team': 'blue', 'x-gate': 'Basic gate-secret' });
    expect(model.requests[0]?.headers).not.toHaveProperty('x-other');
  });

  test.each([
    ['max', /"(max|xhigh)"/, "effort must be one of 'low', 'medium', 'high'", 'high', 'medium'],
    ['high', /effort":"high"/, "effort does not support 'high' with this model", 'default', 'medium'],
    ['high', /effort/, 'effort is not supported', 'default', 'default'],
  ])(
    'effort %s, where %s is refused, is reported as it was sent',
    async (effort, refused, complaint, sent, atMedium) => {
      const play = ({ raw }) =>
        refused.test(raw) ? { status: 400, message: `reasoning_${complaint}` } : { text: 'ok' };
      const { send } = await connect(play, { provider, supportsEffort: true });
      expect(await send({ effort })).toMatchObject({ effort: sent });
      expect(await send({ effort })).toMatchObject({ effort: sent, repairs: [] });
      expect(await send({ effort: 'medium' })).toMatchObject({ effort: atMedium });
    },
  );

  test('a redirect is not followed', async () => {
    const other = await serveModel();
    const { send } = await connect(
      ({ path }) => ({ status: 307, headers: { location: other.url + path } }),
      keyed,
      env,
    );
    expect(await send()).toMatchObject({ cause: 'rejected', detail: expect.stringContaining(other.url) });
    expect(other.requests).toEqual([]);
  });

  test('an error is one bounded line without the key, after one request', async () => {
    const message = `bad key tier-secret-value\n\u001b[2J${'x'.repeat(9000)}`;
    const { model, send } = await connect({ status: 503, message, headers: { 'retry-after': '2' } }, keyed, env);
    expect(await send()).toEqual({
      kind: 'failure',
      cause: 'outage',
      detail: expect.stringMatching(/^HTTP 503: bad key \[key\] [ -~]{1,900}$/),
      retryAfterMs: 2000,
      billed: 'nothing',
    });
    expect(model.requests).toHaveLength(1);
  });

  test('extra cannot lift the cap or replace the conversation', async () => {
    const lifted = {
      max_tokens: 9999,
      max_output_tokens: 9999,
      n_predict: -1,
      options: { num_predict: 9999 },
      n: 5,
      model: 'dearer',
    };
    const extra = { ...lifted, messages: [], tools: [], stream: false, top_p: 0.5, stream_options: null };
    const { model, send } = await connect({ text: 'hi' }, { provider, extra });
    replyOf(await send());
    const { body } = model.requests[0] ?? {};
    expect(body).toMatchObject({
      [provider === 'openai-responses' ? 'max_output_tokens' : 'max_tokens']: 64,
      n_predict: 64,
      options: { num_predict: 64 },
      top_p: 0.5,
      model: 'scripted',
    });
    expect([body.n, body.stream_options]).toEqual([undefined, undefined]);
  });

  test('output equal to the cap is a cut reply, and its replay is valid', async () => {
    const calls = [
      { name: 'write_file', args: { path: 'a' } },
      { name: 'write_file', wireArgs: '{"path":"a","content":"ab' },
    ];
    const { send } = await connect([{ calls, usage: { output: 64 } }, { text: 'ok' }], { provider });
    const { turn } = replyOf(await send());
    expect(turn).toMatchObject({ stop: 'max_tokens', calls: [{}, { args: {}, malformed: true }] });
    replyOf(await send({ history: [{ turn, replies: [] }] }));
  });

  test('reasoning returns only to the model that made it', async () => {
    const play = [{ ...write('a', 'b'), thinking: 'private thought' }, { text: 'ok' }];
    const [own, other] = [await connect(play, { provider }), await connect(play, { provider })];
    const history = [answered(await own.send())];
    expect(history[0]?.turn.text).toBe('');
    for (const { send } of [own, other]) replyOf(await send({ history }));
    expect(own.model.seen()).toContain('private thought');
    expect(other.model.seen()).not.toContain('private thought');
  });

  test('missing usage is absent, never zero', async () => {
    for (const usage of [false, { input: 0, output: 0 }, { output: 0 }] as const) {
      const { send } = await connect({ text: 'hi', usage }, { provider });
      expect(replyOf(await send()).usage?.output).not.toBe(0);
    }
  });

  test('an unknown stop reason is an error, and a refusal is no call to run', async () => {
    const finishes = ['invented', provider === 'anthropic' ? 'refusal' : 'content_filter'];
    const { send } = await connect(({ nth }) => ({ ...write('a', 'b'), finish: finishes[nth] }), { provider });
    expect([replyOf(await send()).turn.stop, replyOf(await send()).turn.stop]).toEqual(['error', 'refusal']);
  });

  test.each([
    ['before its headers', () => {}],
    ['mid-stream', (response) => response.writeHead(200).write(': working\n\n')],
  ])('a server that goes silent %s times out', async (_when, raw) => {
    const { send } = await connect({ raw }, { provider, timeoutSeconds: 0.2 });
    expect(await send()).toMatchObject({ cause: 'timeout', billed: 'all' });
  });

  test('a dropped connection is a billable outage', async () => {
    const { send } = await connect(
      { raw: (res) => res.writeHead(200).write(': working\n\n', () => res.destroy()) },
      { provider },
    );
    expect(await send()).toMatchObject({ cause: 'outage', billed: 'all' });
  });

  test('an abort throws, even mid-stream', async () => {
    const stop = new AbortController();
    const raw = (response) => response.writeHead(200).write(': working\n\n', () => setTimeout(() => stop.abort(), 20));
    const { send } = await connect({ raw }, { provider });
    await expect(send({}, stop.signal)).rejects.toThrow(/abort/i);
  });

  test('an endless reply is cut off', async () => {
    const raw = (response) => response.writeHead(200).write(`: ${'x'.repeat(60_000)}\n\n`.repeat(150));
    const { send } = await connect({ raw }, { provider });
    expect(await send()).toMatchObject({ cause: 'rejected', billed: 'all', detail: expect.stringContaining('bytes') });
  });

  test('a flood of calls is refused', async () => {
    const { send } = await connect({ calls: Array(257).fill(call('write_file').calls?.[0]) }, { provider });
    expect(await send()).toMatchObject({ cause: 'rejected', billed: 'all' });
  });

  test('a web page is not a reply', async () => {
    const { send } = await connect(
      { headers: { 'content-type': 'text/html' }, raw: (res) => res.end('<p>') },
      { provider },
    );
    expect(await send()).toMatchObject({ cause: 'rejected', detail: expect.stringContaining('base_url') });
  });

  test('a reply that is not streamed is read', async () => {
    const message = { type: 'message', content: [{ type: 'text', text: 'hi' }] };
    const whole = {
      anthropic: { ...message, stop_reason: 'end_turn' },
      'openai-compat': { choices: [{ message: { content: 'hi' }, finish_reason: 'stop' }] },
      'openai-responses': { object: 'response', status: 'completed', output: [message] },
    }[provider];
    const { send } = await connect({ raw: (response) => sendJson(response, 200, whole) }, { provider });
    expect(replyOf(await send()).turn).toEqual({ text: 'hi', calls: [], stop: 'end_turn' });
  });
});
