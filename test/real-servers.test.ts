/** What servers in the field get wrong, scripted, through the command line. The wire's own cases are in src/providers. */
import type { ServerResponse } from 'node:http';
import { expect, test } from 'vitest';
import { answer, stopOf } from './fixtures/cases.ts';
import { accept, call, done, type Play, sendStream, serveModel, write } from './support/model-server.ts';
import { exits, makeProject, modelsFor, work } from './support/project.ts';
import { boundaryOn, EMAIL } from './support/sensitive.ts';

const PROVIDERS = ['openai-compat', 'anthropic'];
const JUDGED = { verify: { max_attempts: 1, verifier: 'judge', criteria: 'It is done.' } };

async function start(worker: Play, tier: object = {}, phase: object = {}) {
  const model = await serveModel({ worker });
  return { model, project: makeProject(model, [work(phase)], { 'config/models.yaml': modelsFor(model.url, tier) }) };
}

test('each dialect of a call left in the text runs, and the repair is logged', async () => {
  const args = (path: string) => JSON.stringify({ path, content: 'x' });
  const json = (path: string, field = 'arguments') => `{"name":"write_file","${field}":${args(path)}}`;
  const texts = [
    json('a', 'parameters'),
    `\`\`\`json\n${json('b')}\n\`\`\`\n\`\`\`json\n${json('c')}\n\`\`\``,
    `<think>\n<tool_call>${json('thought')}</tool_call>\n</think>\n<tool_call>${json('d')}</tool_call>\n<tool_call>${json('e')}</tool_call>`,
    `I should write it.\n</think>\n\n${json('f')}\n${json('g')}`,
    `[TOOL_CALLS][${json('h')}]`,
    `<|python_tag|>${json('i')}`,
    `<function=write_file>${args('j')}</function>`,
    'Writing.\n\n<function=write_file><parameter=path>k</parameter><parameter=content>x</parameter></function></tool_call>',
    `{"tool_calls":[{"type":"function","function":${json('l')}}]}`,
    `<|tool_calls_section_begin|><|tool_call_begin|>functions.write_file:0<|tool_call_argument_begin|>${args('m')}<|tool_call_end|><|tool_calls_section_end|>`,
    `<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>write_file<｜tool▁sep｜>${args('n')}<｜tool▁call▁end｜><｜tool▁calls▁end｜>`,
    `[TOOL_CALLS]write_file[ARGS]${args('o')}[TOOL_CALLS]write_file[ARGS]${args('p')}`,
    '{"name":"no_such_tool","arguments":{}}',
    `<tool_call>${json('unclosed')}`,
  ];
  const { project } = await start([
    accept,
    ...texts.map((text) => ({ text })),
    { text: `Say ${json('quoted')}.` },
    done('END'),
  ]);
  expect(answer(await project.run('--json'), 0).answer).toBe('END');
  expect(
    [...'abcdefghijklmnop', 'thought', 'unclosed', 'quoted']
      .filter((name) => project.has(`workspace/${name}`))
      .join(''),
  ).toBe('abcdefghijklmnop');
  expect(project.events('model_turn').filter(({ repairs }) => repairs?.includes('call_in_text'))).toHaveLength(
    texts.length,
  );
});

test.each(PROVIDERS)('%s: odd arguments are mended, and a cut-off call never runs', async (provider) => {
  const sent = (wireArgs: unknown) => ({ calls: [{ name: 'write_file', wireArgs }] });
  const { model, project } = await start(
    [
      { calls: [{ name: 'accept_task', wireArgs: '' }], text: '' },
      sent({ path: 'a', content: '[1,2]' }),
      sent(JSON.stringify('{"path":"b","content":"x"}')),
      { ...sent('{"path":"cut","content":"abc'), usage: { output: 64 } },
      done(),
    ],
    { provider, max_tokens: 64 },
  );
  exits(await project.run(), 0);
  expect([project.read('workspace/a'), project.has('workspace/b'), project.has('workspace/cut')]).toEqual([
    '[1,2]',
    true,
    false,
  ]);
  expect(model.requests.at(-1)?.notes.join()).toContain('output limit');
  expect(model.rejected).toEqual([]);
});

test.each([
  ['openai-compat', { finish: 'tool_calls' }],
  ['anthropic', { finish: 'end_turn' }],
  ['anthropic', { finish: 'pause_turn', text: 'Working.' }],
  ['anthropic', { ...write('a', 'x'), finish: 'refusal' }],
])('%s: %j every time ends, and does not pass', async (provider, reply) => {
  const { model, project } = await start([accept, reply], { provider }, JUDGED);
  exits(await project.run(), 2);
  expect(model.requests.length).toBeLessThanOrEqual(6);
  expect([model.rejected, project.has('workspace/a')]).toEqual([[], false]);
});

test.each(PROVIDERS)('%s: an unknown stop reason is survived once, and named when it repeats', async (provider) => {
  const odd = { ...write('a', 'x'), finish: 'moon_phase' };
  const { model, project } = await start([odd, accept, odd], { provider }, JUDGED);
  expect(exits(await project.run(), 2).stdout).toContain('moon_phase');
  expect([stopOf(project), model.requests.length, project.has('workspace/a')]).toEqual(['model_error', 4, false]);
});

test.each(PROVIDERS)('%s: reasoning goes back after a resume, and never to the verifier', async (provider) => {
  const script = [{ ...accept, thinking: 'PRIVATE' }, { status: 401 }, call('list_files'), done()];
  const { model, project } = await start(({ nth }) => script[nth] ?? {}, { provider }, JUDGED);
  exits(await project.run(), 2);
  exits(await project.resume(), 0);
  expect(model.requests[2]?.raw).toBe(model.requests[1]?.raw);
  expect(model.requests[3]?.raw).toContain(
    provider === 'anthropic' ? 'signed:PRIVATE' : '"reasoning_content":"PRIVATE"',
  );
  expect(model.seen('verifier')).not.toContain('PRIVATE');
});

test('an overload in mid-reply is discarded, and the fallback gets no thinking and uses no attempt', async () => {
  const spare = await serveModel();
  const raw = (response: ServerResponse) =>
    sendStream(response, [
      { type: 'content_block_start', index: 0, content_block: { type: 'text', text: 'PARTIAL' } },
      { type: 'error', error: { type: 'overloaded_error', message: 'Overloaded' } },
    ]);
  const tier = { provider: 'anthropic', retry_seconds: 1, fallbacks: [{ model_id: 'spare', base_url: spare.url }] };
  const { project } = await start([{ ...accept, thinking: 'PRIVATE' }, { raw }], tier, JUDGED);
  exits(await project.run(), 0);
  expect(project.events('model_retry').length).toBeGreaterThan(0);
  expect(spare.of('worker')).toHaveLength(1);
  expect(spare.seen()).not.toMatch(/PARTIAL|PRIVATE/);
});

test('a reply that runs into the end of the window is asked for again, smaller', async () => {
  const script = [accept, { text: 'So', finish: 'model_context_window_exceeded' }, done()];
  const { model, project } = await start(({ nth }) => script[nth] ?? {}, { provider: 'anthropic' });
  exits(await project.run(), 0);
  expect(model.requests[2]?.body.max_tokens).toBeLessThan(model.requests[1]?.body.max_tokens);
});

test.each([
  ['openai-compat', ': working\n\n'],
  ['openai-compat', 'data: {"choices":[{"delta":{"role":"assistant","content":""}}]}\n\n'],
  ['anthropic', 'event: ping\ndata: {"type":"ping"}\n\n'],
])('%s: endless keep-alives time out: %j', async (provider, beat) => {
  const raw = (response: ServerResponse) => {
    const timer = setInterval(() => response.write(beat), 20);
    response.on('close', () => clearInterval(timer));
  };
  const { project } = await start({ raw }, { provider, timeout_seconds: 0.5, retry_seconds: 0 });
  expect(exits(await project.run(), 2).stdout).toContain('stopped answering');
});

test('a reply that keeps growing may outlast the timeout', async () => {
  const raw = (response: ServerResponse) => {
    let left = 60;
    const timer = setInterval(() => {
      response.write('data: {"choices":[{"delta":{"reasoning_content":"hm "}}]}\n\n');
      if (left-- === 0) response.end('data: [DONE]\n\n');
      if (left < 0) clearInterval(timer);
    }, 50);
  };
  const { project } = await start([{ raw }, accept, done()], { timeout_seconds: 2, retry_seconds: 0 });
  exits(await project.run(), 0);
});

test('cache reads and writes are charged at their own rates, and reported', async () => {
  const usage = { input_tokens: 7, cache_read_input_tokens: 9000, cache_creation_input_tokens: 1000, output_tokens: 5 };
  const raw = (response: ServerResponse) =>
    sendStream(response, [
      { type: 'message_start', message: { usage } },
      {
        type: 'content_block_start',
        index: 0,
        content_block: { type: 'tool_use', id: 'a', name: 'task_complete', input: { report: 'x' } },
      },
      { type: 'message_delta', delta: { stop_reason: 'tool_use' }, usage },
      { type: 'message_stop' },
    ]);
  const prices = {
    cost_per_mtok_in: 100,
    cost_per_mtok_out: 0,
    cost_per_mtok_cache_read: 20,
    cost_per_mtok_cache_write: 200,
  };
  const { project } = await start({ raw }, { provider: 'anthropic', ...prices });
  const { spend } = answer(await project.run('--json'), 0);
  const cache = { read_tokens: 9000, written_tokens: 1000, saved_usd: expect.closeTo(0.62) };
  expect(spend).toMatchObject({ tokens: 10_012, usd: expect.closeTo(0.3807, 6), cache });
  expect((await project.cli('report', project.runId())).stdout).toContain(
    'Cache: 9,000 tokens read, 1,000 written, $0.62 saved',
  );
});

test.each([
  [400, { code: 'tool_use_failed', failed_generation: 'write about the context window' }],
  [500, { message: "error parsing tool call: raw='invalid_api_key', err=unexpected end of JSON input" }],
  [200, { code: 'tool_use_failed' }],
])('a call that the server could not read (%i) gets a reminder, and is charged in full', async (status, error) => {
  const raw = (response: ServerResponse) =>
    status === 200 ? sendStream(response, [{ error }]) : response.writeHead(status).end(JSON.stringify({ error }));
  const { model, project } = await start([accept, { raw }, done()], { max_tokens: 64 });
  exits(await project.run(), 0);
  expect(project.events('model_turn')[1]).toMatchObject({ repairs: ['call_unreadable'], output_tokens: 64 });
  expect(model.requests[2]?.notes.join()).toContain('Only tool calls count');
});

test('signed thinking goes back unchanged with the boundary on', async () => {
  const model = await serveModel({ worker: [{ ...accept, thinking: EMAIL }, done()] });
  const files = { ...boundaryOn(), 'config/models.yaml': modelsFor(model.url, { provider: 'anthropic' }) };
  exits(await makeProject(model, [work()], files).run(), 0);
  expect(model.requests[1]?.body.messages[1].content[0]).toMatchObject({
    thinking: EMAIL,
    signature: `signed:${EMAIL}`,
  });
});

test('no schema that is sent has a bound that llama.cpp cannot compile, and the bound still holds', async () => {
  const { model, project } = await start([
    accept,
    call('request_change', { path: 'a', description: 'x'.repeat(20_001) }),
    done(),
  ]);
  exits(await project.run(), 0);
  expect(model.requests[0]?.raw).not.toMatch(/"max(Length|Items)":\d{4}/);
  expect(model.requests[2]?.last).toContain('bad_arguments');
});
