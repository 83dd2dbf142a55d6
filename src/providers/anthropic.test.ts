import { expect, test } from 'vitest';
import { answered, connect, replyOf } from '../../test/support/brain-client.ts';
import { sendStream, write } from '../../test/support/model-server.ts';

const provider = 'anthropic';
const OK = { text: 'ok' };
const stream = (...events) => ({ raw: (response) => sendStream(response, events) });
const start = (usage = {}) => ({ type: 'message_start', message: { usage } });
const blocks = (...list) => list.map((content_block, index) => ({ type: 'content_block_start', index, content_block }));
const ending = (stop_reason, usage = {}) => [
  { type: 'message_delta', delta: { stop_reason }, usage },
  { type: 'message_stop' },
];
const ask = async (play) => (await connect(play, { provider })).send();

test('we name the API version that the SDK was written for', async () => {
  const { default: Anthropic } = await import('@anthropic-ai/sdk');
  const { model, send } = await connect(OK, { provider });
  await send();
  const client = new Anthropic({ apiKey: 'unused', baseURL: model.url });
  const { req } = await client.buildRequest({ method: 'get', path: '/v1/models' });
  expect(model.requests[0]?.headers['anthropic-version']).toBe(req.headers.get('anthropic-version'));
});

test('blocks are replayed unchanged and in order, without empty text', async () => {
  const use = (id) => ({ type: 'tool_use', id, name: 'write_file', input: { path: id } });
  const sent = [
    { type: 'thinking', thinking: 'first', signature: 's1' },
    { type: 'text', text: 'One.' },
    use('a'),
    { type: 'redacted_thinking', data: 'sealed' },
    { type: 'text', text: '' },
    { type: 'text', text: 'Two.' },
    use('b'),
  ];
  const { model, send } = await connect([stream(start(), ...blocks(...sent), ...ending('tool_use')), OK], { provider });
  replyOf(await send({ history: [answered(await send(), 'Hurry.')] }));
  const [, assistant, user] = model.requests[1]?.body.messages ?? [];
  expect(assistant.content).toEqual(sent.filter((block) => block.text !== ''));
  expect(user.content.map((block) => block.type)).toEqual(['tool_result', 'tool_result', 'text']);
});

test('a turn of nothing but thinking can be replayed', async () => {
  const { send } = await connect([{ thinking: 'hm' }, OK], { provider });
  expect(replyOf(await send({ history: [answered(await send())] })).turn.text).toBe('ok');
});

test('refused thinking stays dropped, and later thinking is still replayed', async () => {
  const { model, send } = await connect(
    ({ raw, step }) =>
      raw.includes('signed:thought 0')
        ? { status: 400, message: 'Invalid `signature` in `thinking` block' }
        : { ...write('a', 'b'), thinking: `thought ${step}` },
    { provider },
  );
  const first = answered(await send());
  const second = replyOf(await send({ history: [first] }));
  expect(second.repairs).toEqual(['thinking_dropped']);
  expect(replyOf(await send({ history: [first, answered(second)] })).repairs).toEqual([]);
  expect(model.requests[3]?.raw).toContain('signed:thought 1');
});

test('effort goes in output_config until the server refuses it', async () => {
  const refusal = { status: 400, message: 'This model does not support the effort parameter.' };
  const { model, send } = await connect(({ body }) => (body.output_config ? refusal : OK), {
    provider,
    supportsEffort: true,
  });
  expect(replyOf(await send({ effort: 'xhigh' })).repairs).toEqual(['effort_dropped']);
  await send();
  expect(model.requests.map(({ body }) => body.output_config)).toEqual([{ effort: 'xhigh' }, undefined, undefined]);
});

test('the system prompt and the last two user messages are cache breakpoints', async () => {
  const { model, send } = await connect(write('a', 'b'), { provider });
  const exchange = answered(await send());
  await send({ history: [exchange, exchange, exchange] });
  const { system, messages } = model.requests[1]?.body ?? {};
  expect(system[0].cache_control).toEqual({ type: 'ephemeral' });
  expect(messages.flatMap(({ content }, index) => (content.at(-1).cache_control ? [index] : []))).toEqual([4, 6]);
});

test('repeated usage overwrites, and the opening output count is not the bill', async () => {
  const counts = {
    input_tokens: 7,
    cache_read_input_tokens: 9000,
    cache_creation_input_tokens: 1000,
    output_tokens: 1,
  };
  const opened = [start(counts), ...blocks({ type: 'text', text: 'a' })];
  const { usage } = replyOf(await ask(stream(...opened, ...ending('end_turn', { ...counts, output_tokens: 9 }))));
  expect(usage).toEqual({ input: 7, output: 9, cacheRead: 9000, cacheWrite: 1000 });
  expect(replyOf(await ask(stream(...opened, ...ending('end_turn')))).usage).toBeUndefined();
});

test('an overload or a cut in mid-reply is a billable outage', async () => {
  const opened = [start(), ...blocks({ type: 'text', text: 'a' })];
  const overloaded = { type: 'error', error: { type: 'overloaded_error', message: 'Overloaded' } };
  expect(await ask(stream(...opened, overloaded))).toMatchObject({
    cause: 'outage',
    billed: 'all',
    detail: expect.stringContaining('Overloaded'),
  });
  expect(await ask(stream(...opened, ending('end_turn')[0]))).toMatchObject({ cause: 'outage', billed: 'all' });
});

test.each([
  ['nothing', [], { billed: 'input', usage: undefined }],
  ['a count', [start({ input_tokens: 7, output_tokens: 1 })], { billed: 'input', usage: { input: 7, output: 0 } }],
  ['an empty text block', [start(), { type: 'ping' }, ...blocks({ type: 'text', text: '' })], { billed: 'input' }],
  ['hidden thinking', [start(), ...blocks({ type: 'thinking', thinking: '' })], { billed: 'all' }],
  ['counted output', [start({ input_tokens: 7 }), ending('', { output_tokens: 9 })[0]], { billed: 'all' }],
])('the charge for an overload after %s', async (_, before, expected) => {
  const overloaded = { type: 'error', error: { type: 'overloaded_error', message: 'Overloaded' } };
  expect(await ask(stream(...before, overloaded))).toMatchObject(expected);
});

test.each([
  ['pause_turn', { turn: { stop: 'pause_turn' } }],
  ['max_tokens', { turn: { stop: 'max_tokens' } }],
  [
    'schema_enforcement_failed',
    { turn: { stop: 'error' }, repairs: ['unknown_stop_reason:schema_enforcement_failed'] },
  ],
  ['model_context_window_exceeded', { cause: 'overflow', billed: 'all' }],
])('stop reason %s', async (finish, expected) => {
  expect(await ask({ ...write('a', 'b'), finish })).toMatchObject(expected);
});

test('empty content is a turn, not an outage', async () => {
  expect(replyOf(await ask({})).turn).toEqual({ text: '', calls: [], stop: 'end_turn' });
});

test("a refusal gives the server's reason", async () => {
  const stop_details = { type: 'refusal', category: 'cyber', explanation: 'It could enable harm.' };
  const refused = stream(
    start(),
    { type: 'message_delta', delta: { stop_reason: 'refusal', stop_details } },
    { type: 'message_stop' },
  );
  expect(await ask(refused)).toMatchObject({
    turn: { stop: 'refusal', text: 'It could enable harm. (category: cyber)' },
  });
});
