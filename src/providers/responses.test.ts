import { expect, test } from 'vitest';
import { answered, connect, replyOf } from '../../test/support/brain-client.ts';
import { sendStream, write } from '../../test/support/model-server.ts';

const TIER = { provider: 'openai-responses', supportsEffort: true };
const stream = (...events) => ({ raw: (response) => sendStream(response, events) });
const ask = async (play) => (await connect(play, TIER)).send();
const closing = (status, fields) => ({ type: `response.${status}`, response: { status, ...fields } });
const finished = (item) => ({ type: 'response.output_item.done', item });
const CREATED = { type: 'response.created', response: { status: 'in_progress' } };
const THOUGHT = { type: 'reasoning', id: 'rs_1', summary: [], encrypted_content: 'sealed' };
const CALL = { type: 'function_call', id: 'fc_1', call_id: 'call_1', name: 'write_file', arguments: '{"path":"a"}' };
const said = (part) => ({ type: 'message', id: 'msg_1', phase: 'commentary', content: [part] });

test('items go back in their order, with their ids and phase, and nothing is stored', async () => {
  const output = [THOUGHT, said({ type: 'output_text', text: 'Next.' }), CALL];
  const extra = { store: true, previous_response_id: 'resp_1', reasoning: { summary: 'auto' } };
  const { model, send } = await connect([stream(closing('completed', { output })), { text: 'ok' }], { ...TIER, extra });
  const first = replyOf(await send());
  replyOf(await send({ history: [answered(first)] }));
  const { body } = model.requests[1];
  expect(first.turn.opaque?.seal).toBe('turn');
  expect(body.input).toMatchObject([{ content: 'Task.' }, ...output, { call_id: 'call_1', output: 'written' }]);
  expect(body).toMatchObject({ store: false, include: ['reasoning.encrypted_content'] });
  expect([body.reasoning, body.previous_response_id]).toEqual([{ effort: 'max', summary: 'auto' }, undefined]);
});

test.each([
  ['reasoning alone', [THOUGHT]],
  ['reasoning after the last call', [THOUGHT, CALL, { ...THOUGHT, id: 'rs_2' }]],
  ['reasoning that is only a reference', [{ ...THOUGHT, encrypted_content: null }, CALL]],
  ['reasoning and blank text', [THOUGHT, said({ type: 'output_text', text: ' ' })]],
])('a turn of %s can be replayed', async (_, output) => {
  const { send } = await connect([stream(closing('completed', { output })), { text: 'ok' }], TIER);
  expect(await send({ history: [answered(await send())] })).toMatchObject({ kind: 'reply', repairs: [] });
});

test('refused reasoning stays dropped with its ids, and later reasoning is still replayed', async () => {
  const refusal = { status: 400, message: 'The encrypted content for item rs_old could not be verified.' };
  const play = ({ raw, step }) =>
    raw.includes('signed:old') ? refusal : { ...write('a', 'b'), thinking: step ? 'new' : 'old' };
  const { model, send } = await connect(play, TIER);
  const history = [answered(await send())];
  const mended = replyOf(await send({ history }));
  replyOf(await send({ history: [...history, answered(mended)] }));
  expect(mended.repairs).toEqual(['reasoning_dropped']);
  expect(model.requests.at(-1)?.body.input.flatMap(({ id }) => id ?? [])).toEqual(['rs_new', 'fc_call_2_0']);
});

test('a model that does not reason is asked for no reasoning', async () => {
  const play = ({ body }) => {
    if (body.reasoning) return { status: 400, message: "Unsupported parameter: 'reasoning.effort'" };
    return body.include
      ? { status: 400, message: 'Encrypted content is not supported with this model.' }
      : { text: 'ok' };
  };
  expect(await ask(play)).toMatchObject({ effort: 'default', repairs: ['effort_dropped', 'include_dropped'] });
});

const failed = (code, message = 'no') => closing('failed', { error: { code, message } });
const usage = {
  input_tokens: 100,
  input_tokens_details: { cached_tokens: 60, cache_write_tokens: 30 },
  output_tokens: 50,
  output_tokens_details: { reasoning_tokens: 45 },
};

test.each([
  ['a stream cut after a whole call', [finished(CALL)], { cause: 'outage', billed: 'all' }],
  ['a closing event without output', [finished(CALL), closing('completed')], { turn: { stop: 'tool_use' } }],
  [
    'a reply that reached its cap',
    [closing('incomplete', { output: [CALL], incomplete_details: { reason: 'max_output_tokens' } })],
    { turn: { stop: 'max_tokens' } },
  ],
  ['an incomplete reply with no reason', [closing('incomplete', { output: [CALL] })], { turn: { stop: 'error' } }],
  [
    'an unfinished call',
    [closing('completed', { output: [{ ...CALL, status: 'incomplete' }] })],
    { turn: { stop: 'max_tokens' } },
  ],
  [
    'a refusal',
    [closing('completed', { output: [said({ type: 'refusal', refusal: 'No.' }), CALL] })],
    { turn: { stop: 'refusal', text: 'No.' } },
  ],
  [
    'cached and reasoning tokens',
    [closing('completed', { output: [CALL], usage })],
    { usage: { input: 10, cacheRead: 60, cacheWrite: 30, output: 50 } },
  ],
  ['a failure before any output', [failed('server_error')], { cause: 'outage', billed: 'input' }],
  ['a failure after reasoning', [finished(THOUGHT), failed('server_error')], { cause: 'outage', billed: 'all' }],
  ['an overflow', [failed('context_length_exceeded')], { cause: 'overflow' }],
  ['a prompt against policy', [failed('invalid_prompt')], { cause: 'rejected' }],
  ['an error event', [{ type: 'error', code: 'rate_limit_exceeded', message: 'slow' }], { cause: 'rate_limit' }],
  ['spent credit', [{ type: 'error', error: { code: 'insufficient_quota', message: 'no' } }], { cause: 'rejected' }],
])('%s', async (_, events, expected) => {
  expect(await ask(stream(CREATED, ...events))).toMatchObject(expected);
});
