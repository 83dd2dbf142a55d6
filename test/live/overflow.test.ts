/** The model is too small to be steered, so its turns are scripted. The counts and the errors are llama-server's. */
import { createHash } from 'node:crypto';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { fewestTokens } from '../../src/policy/models/truncation.ts';
import { done, read, type SeenRequest, serveModel as serveScript } from '../support/model-server.ts';
import { exits, makeProject, modelsFor, work } from '../support/project.ts';
import { type LiveModel, serveModel } from './serve-model.ts';

const WINDOW = 4096;
const lines = (count: number, line: (n: number) => string) =>
  Array.from({ length: count }, (_, n) => line(n)).join('\n');

describe.skipIf(process.env.HARNESSIE_OPENAI_COMPAT_BASE_URL)('llama-server', () => {
  let model: LiveModel;
  beforeAll(async () => {
    model = await serveModel(WINDOW);
  });
  afterAll(() => model?.stop());
  const post = (path: string, body: object) =>
    fetch(new URL(path, model.baseUrl), { method: 'POST', body: JSON.stringify(body) });

  test.each([
    ['prose', lines(300, (n) => `The committee considered recommendation ${n} and understood its implications.`)],
    ['Chinese', lines(300, () => '我们需要检查这个文件的内容是否正确。')],
    ['base64', lines(300, (n) => createHash('sha512').update(String(n)).digest('base64'))],
    ['rules and indents', lines(300, () => `${' '.repeat(40)}${'='.repeat(80)}`)],
    ['one word', 'information '.repeat(3000)],
  ])('counts no fewer tokens in %s than the truncation check expects', async (_, task) => {
    const { tokens } = await (await post('/tokenize', { content: task })).json();
    expect(tokens.length).toBeGreaterThanOrEqual(fewestTokens({ system: '', task, tools: [], history: [] }));
  });

  test('compiles a grammar for the tools of a worker and of a planner', async () => {
    const relay = await serveScript({ worker: done(), orchestrator: { status: 401 } });
    await makeProject(relay, [work(), { name: 'plan', mode: 'delegate', task: 'Plan.' }]).run();
    const offered = new Map(relay.requests.flatMap(({ body }) => body.tools.map((tool) => [tool.function.name, tool])));
    expect([...offered.keys()]).toEqual(expect.arrayContaining(['request_change', 'submit_packets']));
    const messages = [{ role: 'user', content: 'Go.' }];
    const response = await post('/v1/chat/completions', { messages, tools: [...offered.values()], max_tokens: 1 });
    expect(response.status).toBe(200);
    expect(model.log()).not.toContain('failed to parse grammar');
  });

  test.each(['openai-compat', 'anthropic'])('overflows, and the run goes on over %s', async (provider) => {
    const script = [read('long.txt'), done()];
    const relay = await serveScript({
      async orchestrator({ path, body }: SeenRequest) {
        const response = await post(path, { ...body, stream: false, stream_options: undefined, max_tokens: 1 });
        const text = await response.text();
        if (!response.ok) return { raw: (reply) => reply.writeHead(response.status).end(text) };
        const { prompt_tokens, input_tokens, cache_read_input_tokens = 0 } = JSON.parse(text).usage;
        return { ...script.shift(), usage: { input: prompt_tokens ?? input_tokens + cache_read_input_tokens } };
      },
    });
    const project = makeProject(relay, [{ name: 'look', task: 'Read long.txt.' }], {
      'config/models.yaml': modelsFor(relay.url, { provider, max_tokens: 256, supports_effort: false }),
      'workspace/long.txt': lines(600, (n) => `Entry ${n} of the ledger was checked.`),
    });
    exits(await project.run(), 0);
    const failures = project.events('model_failure');
    console.log(
      provider,
      failures.map(({ detail }) => detail),
      project.events('model_turn').map(({ tokens }) => tokens),
    );
    expect(new Set(failures.map(({ cause }) => cause))).toEqual(new Set(['overflow']));
    expect(relay.requests.at(-1)?.last).toContain('Entry 0 of the ledger');
  });
});
