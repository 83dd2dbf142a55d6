import { expect, test } from 'vitest';
import { answered, connect, replyOf } from '../../test/support/brain-client.ts';
import { sendStream, write } from '../../test/support/model-server.ts';

const stream = (...events) => ({ raw: (response) => sendStream(response, events) });
const delta = (fields, finish_reason = null) => ({ choices: [{ delta: fields, finish_reason }] });
const piece = (args, fields = {}, name = undefined) =>
  delta({ tool_calls: [{ ...fields, function: { name, arguments: args } }] });
const opening = (args, fields = {}) => piece(args, fields, 'write_file');
const END = delta({}, 'tool_calls');
const OK = { text: 'ok' };
const [A, B] = ['{"path":"a"}', '{"path":"b"}'];
const ask = async (play) => (await connect(play)).send();

test.each([
  ['/v1beta/openai/', '/v1beta/openai/chat/completions'],
  ['/api', '/api/v1/chat/completions'],
  ['/inference/chat/completions?api-version=1', '/inference/chat/completions?api-version=1'],
])('base_url %s', async (baseUrl, path) => {
  const { model, send } = await connect(OK, { baseUrl });
  await send();
  expect(model.requests[0]?.path).toBe(path);
});

test('effort is sent only where there is a dial, and max as high', async () => {
  for (const supportsEffort of [true, false]) {
    const { model, send } = await connect(OK, { supportsEffort });
    await send({ effort: 'max' });
    expect(model.requests[0]?.body.reasoning_effort).toBe(supportsEffort ? 'high' : undefined);
  }
});

test.each(
  Object.entries({
    'index always 0': [opening(A, { index: 0, id: 'a' }), opening(B, { index: 0, id: 'b' })],
    'no index': [opening(A, { id: 'a' }), opening('{"path"', { id: 'b' }), piece(':"b"}')],
    'no index and no id': [opening(A), opening(B)],
    'one id for both': [opening(A, { index: 0, id: 'a' }), opening(B, { index: 1, id: 'a' })],
    'fragments interleaved': [opening('', { index: 0 }), opening(B, { index: 1 }), piece(A, { index: 0 })],
    'a new id on each fragment': [opening('', { id: 'a' }), piece(A, { id: 'x' }), opening(B, { id: 'b' })],
    'the name repeated': [opening('{"path"', { id: 'a' }), opening(':"a"}', { id: 'a' }), opening(B, { id: 'b' })],
    'objects for arguments': [opening({ path: 'a' }, { index: 0 }), opening({ path: 'b' }, { index: 1 })],
  }),
)('two calls with %s', async (_name, events) => {
  const { turn } = replyOf(await ask(stream(...events, END)));
  expect(turn.calls).toMatchObject(['a', 'b'].map((path) => ({ name: 'write_file', args: { path } })));
});

test.each([
  ['calls_separated', 2, [opening(A, { index: 0, id: 'a' }), opening(A, { index: 0, id: 'b' })]],
  ['arguments_as_object', 1, [opening({ path: 'a' })]],
  ['arguments_resent', 1, [opening('{}', { id: 'a' }), piece('{"path"'), piece(':"a"}')]],
  ['arguments_resent', 1, [opening('{"path"', { id: 'a' }), piece(':"a"}'), opening(A, { id: 'a' })]],
  ['name_trimmed', 1, [piece(A, {}, 'functions.write_file')]],
  ['name_trimmed', 1, [piece(A, {}, 'write_file<|channel|>commentary')]],
])('%s is logged', async (repair, count, events) => {
  const { turn, repairs } = replyOf(await ask(stream(...events, END)));
  expect(turn.calls).toMatchObject(Array(count).fill({ name: 'write_file', args: { path: 'a' } }));
  expect(repairs).toEqual([repair]);
});

test('two argument objects under one call are malformed, not dropped', async () => {
  const { turn } = replyOf(await ask(stream(opening(A, { id: 'a' }), piece(B), END)));
  expect(turn.calls).toEqual([{ id: 'a', name: 'write_file', args: {}, malformed: true }]);
});

test('the content outweighs the finish reason', async () => {
  expect(replyOf(await ask({ ...write('a', 'b'), finish: 'stop' })).turn.stop).toBe('tool_use');
  expect(await ask({ finish: 'tool_calls' })).toMatchObject({
    turn: { stop: 'end_turn' },
    repairs: ['finish_reason_contradicted'],
  });
});

test('a call left in the text is recovered and typed, unless the reply was cut', async () => {
  const text =
    'Now.\n\n<function=write_file><parameter=path>7</parameter><parameter=mode>7</parameter></function></tool_call>';
  const reply = replyOf(await ask({ text }));
  expect(reply.turn).toMatchObject({ text: 'Now.', stop: 'tool_use', calls: [{ args: { path: '7', mode: 7 } }] });
  expect(reply.repairs).toContain('call_in_text');
  expect(replyOf(await ask({ text, finish: 'length' })).turn).toMatchObject({ stop: 'max_tokens', calls: [] });
});

test('reasoning in the text is neither a report nor a call', async () => {
  const { turn } = replyOf(await ask({ text: '<think>\n<function=write_file></function>\n</think>\n\nAnswer.' }));
  expect(turn).toEqual({ text: 'Answer.', calls: [], stop: 'end_turn' });
});

test('a stream is whole only with a finish reason, closing usage or [DONE]', async () => {
  const text = [delta({ content: 'a' }, ''), delta({ content: 'b' }, '')];
  const usage = { prompt_tokens: 5, completion_tokens: 2 };
  for (const ending of ['[DONE]', { choices: [], usage }]) {
    expect(await ask(stream(...text, ending))).toMatchObject({ turn: { text: 'ab' }, repairs: ['no_finish_reason'] });
  }
  for (const cut of [text, [{ ...text[0], usage }], [...text, delta({}, 'error')]]) {
    expect(await ask(stream(...cut))).toMatchObject({ cause: 'outage', billed: 'all' });
  }
});

test('[DONE] ends a stream that the server holds open', async () => {
  const raw = (response) =>
    response.write(`data: ${JSON.stringify(delta({ content: 'a' }, 'stop'))}\n\ndata: [DONE]\n\n`);
  expect(replyOf(await ask({ raw })).turn.text).toBe('a');
});

const error = { code: 503, message: 'busy' };
test.each([
  ['an error alone', [{ error }], 'input'],
  ['an error after the role', [delta({ role: 'assistant', content: '' }), { error }], 'input'],
  ['an error in a choice', [{ choices: [{ error }] }], 'input'],
  ['an error as the finish reason', [delta({}, 'error')], 'input'],
  ['an error after reasoning', [delta({ reasoning_content: 'hm' }), { error }], 'all'],
  ['an error beside content', [{ choices: [{ error, delta: { content: 'a' } }] }], 'all'],
  ['an error after counted output', [{ usage: { prompt_tokens: 5, completion_tokens: 9 } }, { error }], 'all'],
  ["a gateway's timeout", [{ error: { code: 504 } }], 'all'],
  ['a cut with no word', [delta({ role: 'assistant' })], 'all'],
])('the charge for %s', async (_, chunks, billed) => {
  expect(await ask(stream(...chunks))).toMatchObject({ kind: 'failure', billed });
});

test('an error inside the stream keeps its cause', async () => {
  const outcome = await ask(stream(delta({ content: 'a' }), { error: { code: 429, message: 'slow down' } }));
  expect(outcome).toMatchObject({ cause: 'rate_limit', billed: 'all', detail: expect.stringContaining('slow down') });
});

test.each([
  [{ prompt_cache_hit_tokens: 60 }, { input: 40, cacheRead: 60 }],
  [{ prompt_tokens_details: { cached_tokens: 60, cache_write_tokens: 30 } }, { input: 10, cacheWrite: 30 }],
  [{ total_tokens: 150 }, { input: 100, output: 50 }],
  [{ prompt_tokens_details: { cached_tokens: 900 } }, { input: 0, cacheRead: 100 }],
])('usage with %j', async (fields, expected) => {
  const usage = { prompt_tokens: 100, completion_tokens: 5, ...fields };
  expect(replyOf(await ask(stream({ ...delta({ content: 'a' }, 'stop'), usage }))).usage).toMatchObject(expected);
});

test('signatures go back unchanged', async () => {
  const extra_content = { google: { thought_signature: 'sig' } };
  const detail = (fields) => delta({ reasoning_details: [{ type: 'reasoning.text', index: 0, ...fields }] });
  const thought = [detail({ text: 'a' }), detail({ text: 'b', signature: 's' })];
  const first = stream(...thought, opening(A, { id: 'a', index: 0 }), delta({ tool_calls: [{ extra_content }] }), END);
  const { model, send } = await connect([first, OK]);
  await send({ history: [answered(await send())] });
  expect(model.requests[1]?.body.messages[2]).toMatchObject({
    reasoning_details: [{ text: 'ab', signature: 's' }],
    tool_calls: [{ id: 'a', extra_content }],
  });
});

test('after reasoning_content, a turn without any sends an empty one', async () => {
  const { model, send } = await connect([{ ...write('a', 'b'), thinking: 'hm' }, write('a', 'c')]);
  const history = [];
  for (let step = 0; step < 3; step += 1) history.push(answered(await send({ history })));
  const turns = model.requests[2]?.body.messages.filter(({ role }) => role === 'assistant');
  expect(turns.map((turn) => turn.reasoning_content)).toEqual(['hm', '']);
});

test.each([
  ['stream_options_dropped', 'Unknown parameter: stream_options', (raw) => raw.includes('stream_options')],
  ['max_tokens_renamed', "Unsupported parameter: 'max_tokens'", (raw) => !raw.includes('"max_completion_tokens":64')],
  ['reasoning_effort_dropped', 'reasoning_effort is not supported', (raw) => raw.includes('reasoning_effort')],
  ['reasoning_content_filled', 'Missing reasoning_content field', (raw) => !raw.includes('"reasoning_content":""')],
  ['reasoning_dropped', "property 'reasoning_content' is unsupported", (raw) => raw.includes('reasoning_content')],
  ['signatures_filled', 'Function call is missing a thought_signature', (raw) => !raw.includes('thought_signature')],
  [
    'notes_joined_to_results',
    "Unexpected role 'user' after role 'tool'",
    (raw) => !raw.includes('written\\n\\nHurry.'),
  ],
])('%s is made once and remembered', async (repair, message, offends) => {
  const opener = [write('a', 'b'), { ...write('a', 'b'), thinking: 'hm' }];
  const { model, send } = await connect(
    ({ raw, nth }) => opener[nth] ?? (offends(raw) ? { status: 400, message } : OK),
    { supportsEffort: true },
  );
  const history = [answered(await send(), 'Hurry.'), answered(await send())];
  expect(replyOf(await send({ history })).repairs).toEqual([repair]);
  expect(replyOf(await send({ history })).repairs).toEqual([]);
  expect(model.requests).toHaveLength(5);
});

test('a change that did not help is forgotten, and the complaint is reported', async () => {
  const { model, send } = await connect({ status: 400, message: 'max_completion_tokens is too high' });
  expect(await send()).toMatchObject({ cause: 'rejected', billed: 'nothing' });
  await send();
  expect(model.requests.map(({ body }) => body.max_tokens)).toEqual([64, undefined, 64, undefined]);
});

test('a one-letter dummy key does not garble a complaint', async () => {
  const { send } = await connect({ status: 401, message: 'unexpected key x' }, { apiKeyEnv: 'KEY' }, { KEY: 'x' });
  expect(await send()).toMatchObject({ cause: 'auth', detail: 'HTTP 401: unexpected key [key]' });
});
