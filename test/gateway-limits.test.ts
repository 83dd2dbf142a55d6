/** The gateway's bounds: on what an agent can make it hold or log, on what stays with the provider, and on what it reserves. */
import { once } from 'node:events';
import { connect } from 'node:net';
import { gzipSync } from 'node:zlib';
import { describe, expect, onTestFinished, test } from 'vitest';
import { answerSchema } from '../src/core/results/conversation.ts';
import { DOCUMENTS, saying, serveAnything, serveGateway, TIER_KEY } from './support/gateway.ts';
import { sendJson, sendStream } from './support/model-server.ts';

const CHAT = 'openai-compat';
const SECRET = `ghp_${'a1B2c3'.repeat(6)}`;
const HI = { text: 'hi' };
const hello = saying(CHAT, 'Task.');
const times = <T>(length: number, make: (at: number) => T) => Array.from({ length }, (_, at) => make(at));

/** A gateway in front of a server that takes any request, and counts every prompt as 50 tokens. */
async function serveLenient(provider, options = {}, document = DOCUMENTS[provider]) {
  const { bodies, tier } = await serveAnything((response) => sendJson(response, 200, document));
  const served = await serveGateway(provider, HI, { ...options, tier: { ...tier, ...options.tier } });
  const reserve = async (body) => {
    expect((await served.post(body)).status).toBe(200);
    return served.logged('budget_reserved').at(-1).tokens;
  };
  return { ...served, bodies, reserve };
}

async function openSocket(url: string) {
  const socket = connect(Number(url.split(':')[2]), '127.0.0.1').on('error', () => {});
  onTestFinished(() => void socket.destroy());
  await once(socket, 'connect');
  return socket.resume();
}

describe('what an agent can make it hold', () => {
  test('16 requests go out at once, and those past 256 never do', async () => {
    let release = () => {};
    const held = new Promise((resolve) => {
      release = () => resolve(HI);
    });
    const { url, model, post } = await serveGateway(CHAT, () => held);
    const body = JSON.stringify(hello);
    const request = `POST /v1/chat/completions HTTP/1.1\r\nhost: a\r\ncontent-length: ${body.length}\r\n\r\n${body}`;
    (await openSocket(url)).write(request.repeat(256));
    await expect.poll(() => model.requests.length, { timeout: 60_000 }).toBeGreaterThanOrEqual(16);
    expect((await post(hello)).status).toBe(429);
    expect(model.requests).toHaveLength(16);
    release();
  });

  test('a connection past the 256th is cut, and so is one that comes after the end', async () => {
    const { url } = await serveGateway(CHAT, HI);
    for (let count = 0; count < 256; count++) await openSocket(url);
    await once(await openSocket(url), 'close');
    const ended = await serveGateway(CHAT, HI);
    await ended.gateway.close();
    await once(await openSocket(ended.url), 'close');
  });

  test('a compressed request is told so', async () => {
    const { post } = await serveGateway(CHAT, HI);
    const reply = await post(gzipSync(JSON.stringify(hello)), { headers: { 'content-encoding': 'gzip' } });
    expect([reply.status, reply.text]).toEqual([415, expect.stringContaining('compressed')]);
  });

  test('failures and refusals stop it only when no reply comes between them', async () => {
    const { post } = await serveGateway(CHAT, ({ task }) => (task === 'bad' ? { status: 400 } : HI));
    for (let round = 0; round < 2; round++) {
      for (let count = 0; count < 3; count++) await post(saying(CHAT, 'bad'));
      for (let count = 0; count < 101; count++) await post('{');
      expect((await post(hello)).status).toBe(200);
    }
  });

  test('once it has stopped an agent, or another has met a secret, nothing goes out', async () => {
    const stopped = await serveGateway(CHAT, HI);
    await stopped.post(hello, { path: '/v1/messages' });
    const other = await serveGateway(CHAT, HI, { boundary: true });
    await other.record.emit({ kind: 'secret_egress_halt', role: 'worker', agent: 'bob', phase: 'b', kinds: ['token'] });
    for (const { post, model } of [stopped, other])
      expect([(await post(hello)).status, model.requests]).toEqual([403, []]);
  });

  test('a log that breaks stops the agent, and the run hears of it', async () => {
    const { post, gateway, record, model } = await serveGateway(CHAT, HI);
    record.commit = () => Promise.reject(new Error('the disk is full'));
    expect([(await post(hello)).status, model.requests]).toEqual([403, []]);
    await expect(gateway.close()).rejects.toThrow('the disk is full');
    gateway.close = undefined;
  });
});

describe('what an agent can make it log', () => {
  test('100 refusals, none with a secret in it', async () => {
    const { post, logged, gateway, events } = await serveGateway(CHAT, HI);
    await post({ ...hello, service_tier: SECRET });
    for (let count = 0; count < 101; count++) await post(hello, { path: `/${count}/${SECRET}` });
    expect(logged('refusal')).toHaveLength(100);
    expect(JSON.stringify([await gateway.close(), events])).not.toContain(SECRET);
  });

  test('the names of ten fields that were left out, and only plain ones', async () => {
    const { post, logged } = await serveGateway(CHAT, HI);
    await post({ ...hello, 'no name': 1, ...Object.fromEntries(times(11, (at) => [`f${at}`, 1])) });
    expect(logged('model_turn')[0].repairs).toEqual(times(10, (at) => `field_dropped:f${at}`));
  });

  test("256 of a turn's calls, and the start of its text", async () => {
    const output = times(257, (at) => ({ type: 'local_shell_call', call_id: `c${at}`, action: {} }));
    const said = { type: 'message', content: [{ type: 'output_text', text: 'word '.repeat(10_000) }] };
    const document = { ...DOCUMENTS['openai-responses'], output: [said, ...output] };
    const { post, record, logged } = await serveLenient('openai-responses', {}, document);
    await post({ input: 'Task.' });
    await expect.poll(() => logged('model_turn')).toHaveLength(1);
    const { turn } = await record.recall('build/worker/turn-1', answerSchema);
    expect([turn.calls.length, Math.round(turn.text.length / 1000)]).toEqual([256, 40]);
  });
});

describe('what goes out and comes back', () => {
  test('the provider is asked to keep nothing, to look nothing up and to run nothing', async () => {
    const chat = await serveLenient(CHAT);
    await chat.post({ ...hello, store: true });
    const { post, bodies } = await serveLenient('openai-responses');
    const summary = [{ type: 'summary_text', text: 'hmm' }];
    const cited = { type: 'output_text', text: 'a', annotations: [{ type: 'file_citation', file_id: 'f' }] };
    const input = [
      { type: 'reasoning', id: 'r', summary },
      { role: 'assistant', content: [cited] },
    ];
    await post({ store: true, tools: [{ type: 'shell' }], input });
    expect([chat.bodies[0].store, bodies[0].store]).toEqual([false, false]);
    expect(bodies[0].tools).toEqual([{ type: 'shell', environment: { type: 'local' } }]);
    expect(bodies[0].input).toEqual([
      { type: 'reasoning', summary },
      { role: 'assistant', content: [{ ...cited, annotations: [] }] },
    ]);
  });

  test("thinking fits a cap that the tier's extra has lowered, or goes, with what would clear it", async () => {
    const thinking = { type: 'enabled', budget_tokens: 9000 };
    const chat = await serveLenient(CHAT, { tier: { extra: { max_tokens: 3000 } } });
    await chat.post({ ...hello, thinking });
    expect(chat.bodies[0]).toMatchObject({ max_tokens: 3000, thinking: { budget_tokens: 1500 } });
    const { post, bodies } = await serveLenient('anthropic');
    const context_management = { edits: [{ type: 'clear_thinking_20251015' }] };
    await post(saying('anthropic', 'Task.', { max_tokens: 100, thinking, context_management }));
    expect(JSON.stringify(bodies[0])).not.toContain('thinking');
  });

  test('a version header carries a date and nothing else, and an image no secret', async () => {
    const { post, model } = await serveGateway('anthropic', HI);
    await post(saying('anthropic', 'Task.'), { headers: { 'anthropic-version': SECRET } });
    expect(model.requests[0].headers['anthropic-version']).toMatch(/^20/);
    const chat = await serveLenient(CHAT);
    const key = `AKIA${'Q7RT2MX5'.repeat(2)}`;
    await chat.post(saying(CHAT, [{ type: 'image_url', image_url: `data:image/png;base64,${key}` }]));
    expect([chat.bodies.length, JSON.stringify(chat.bodies).includes(key)]).toEqual([1, false]);
  });

  test("an escape in a call's arguments hides no secret", async () => {
    const { post, bodies } = await serveLenient(CHAT);
    const called = { name: 'bash', arguments: `{"token":"${SECRET.replace('_', '\\u005f')}"}` };
    await post({ messages: [{ role: 'assistant', tool_calls: [{ function: called }] }] });
    expect(bodies[0].messages[0].tool_calls[0].function.arguments).toBe('{"token":"[REDACTED-SECRET]"}');
  });

  test('a key that the server echoes reaches the agent in no reply', async () => {
    const choices = [{ message: { content: TIER_KEY }, delta: { content: TIER_KEY }, finish_reason: 'stop' }];
    const { tier } = await serveAnything((response, { stream }) =>
      stream ? sendStream(response, [{ choices }, '[DONE]']) : sendJson(response, 200, { choices }),
    );
    const { post } = await serveGateway(CHAT, HI, { tier });
    for (const stream of [true, false]) expect((await post({ ...hello, stream })).text).toContain('"content":"[key]"');
  });
});

describe('what is reserved beyond the bytes', () => {
  const asking = (fields = {}, ...content) => ({
    messages: [{ role: 'user', content: [{ type: 'text', text: 'Task.' }, ...content] }],
    ...fields,
  });

  test("the server's own text, a tool of its design, and a tool's definition for each reference to it", async () => {
    const first = async (body) => (await serveLenient('anthropic')).reserve(body);
    const plain = await first(asking());
    expect(plain).toBeGreaterThan(4000 + 500);
    expect(await first(asking({ tools: [{ type: 'bash_20250124', name: 'bash' }] }))).toBeGreaterThan(plain + 3000);
    const tools = [{ name: 't', description: 'word '.repeat(2000) }];
    const found = { type: 'tool_result', content: times(3, () => ({ type: 'tool_reference', tool_name: 't' })) };
    expect(await first(asking({ tools }, found))).toBeGreaterThan(plain + 4 * 10_000);
  });

  test('all the reasoning that a short seal stands for', async () => {
    const sealed = { type: 'thinking', thinking: '', signature: 'seal' };
    const document = { ...DOCUMENTS.anthropic, content: [sealed], usage: { input_tokens: 50, output_tokens: 3000 } };
    const { reserve } = await serveLenient('anthropic', {}, document);
    const before = await reserve(asking());
    expect(await reserve(asking({}, sealed))).toBeGreaterThan(before + 2900);
  });

  test.each([
    { tool_choice: { type: 'none' } },
    { context_management: { edits: [{ type: 'clear_tool_uses_20250919' }] } },
  ])('a count that may have left something out vouches for nothing: %j', async (fields) => {
    const { reserve } = await serveLenient('anthropic');
    const long = { type: 'text', text: 'word '.repeat(20_000) };
    await reserve(asking(fields, long));
    expect(await reserve(asking({}, long))).toBeGreaterThan(100_000);
  });

  test("one server's count does not hold for its fallback", async () => {
    const fallback = await serveAnything((response) => sendJson(response, 200, DOCUMENTS[CHAT]));
    const play = ({ nth }) => (nth === 0 ? HI : { status: 503 });
    const { post, logged } = await serveGateway(CHAT, play, { fallbacks: [fallback.tier] });
    for (let turn = 0; turn < 2; turn++) await post(saying(CHAT, 'word '.repeat(20_000)));
    expect(logged('budget_reserved').map(({ tokens }) => tokens > 100_000)).toEqual([true, false, true]);
  });
});
