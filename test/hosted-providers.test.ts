import { expect, test } from 'vitest';
import { done, read, type SeenRequest, sendStream, serveModel } from './support/model-server.ts';
import { exits, makeProject, modelsFor, work } from './support/project.ts';

const FILE = { 'workspace/file.txt': 'These words fill one line of a file.\n'.repeat(800) };
const messagesOf = ({ body }: SeenRequest) => body.messages ?? body.input;
const plain = (value: unknown) => JSON.stringify(value).replaceAll(',"cache_control":{"type":"ephemeral"}', '');

test.each(['anthropic', 'openai-responses'])(
  '%s: sealed history only grows until the window is full, and is then summarised',
  async (provider) => {
    let turns = 0;
    const model = await serveModel({
      worker: () => ({ ...(turns++ < 15 ? read('file.txt') : done()), thinking: `thought-${turns}.` }),
      orchestrator: { text: 'NOTES-SO-FAR' },
    });
    const tier = { provider, context_window: 100_000, max_tokens: 20_000 };
    const project = makeProject(model, [work()], { 'config/models.yaml': modelsFor(model.url, tier), ...FILE });
    exits(await project.run(), 0);
    const asked = model.of('worker');
    const sent = asked.map((request) => plain(messagesOf(request)).slice(0, -1));
    const breaks = sent.flatMap((text, at) => (text.startsWith(sent[at - 1] ?? '') ? [] : [at]));
    expect([model.rejected, breaks]).toEqual([[], [expect.any(Number)]]);
    expect(model.seen()).not.toContain('old result removed');
    const after = asked[breaks[0]];
    expect([after.task.includes('NOTES-SO-FAR'), after.last.length > 20_000]).toEqual([true, true]);
    // Claude's thinking holds only after the prefix that it followed. OpenAI's must stay with its call.
    expect(after.raw.includes('signed:')).toBe(provider === 'openai-responses');
    expect(asked.at(-1).raw).toContain('signed:thought-15.');
    const [{ body }] = model.of('orchestrator');
    expect([body.max_tokens ?? body.max_output_tokens, body.output_config ?? body.reasoning]).toEqual([
      16_000,
      { effort: 'low' },
    ]);
  },
);

test('a dropped effort is shown once, a dearer bill is charged, and a header from the environment is withheld', async () => {
  const secret = 'an-opaque-gateway-value';
  const calls = [{ id: 'a', function: { name: 'task_complete', arguments: '{"report":"done"}' } }];
  const usage = { prompt_tokens: 9000, completion_tokens: 5, cost: 0.75, is_byok: false };
  const billed = {
    raw: (response) =>
      sendStream(response, [{ choices: [{ delta: { tool_calls: calls }, finish_reason: 'tool_calls' }], usage }]),
  };
  const model = await serveModel({
    worker: ({ body }) =>
      body.reasoning_effort ? { status: 400, message: 'Unknown field reasoning_effort' } : [read('token.txt'), billed],
  });
  const tier = { header_env: { 'X-Gate': 'GATE' }, cost_per_mtok_in: 1, cost_per_mtok_out: 1 };
  const project = makeProject(model, [work()], {
    'config/models.yaml': modelsFor(model.url, tier),
    'workspace/token.txt': `It is ${secret}`,
  });
  project.env.GATE = `Token ${secret}`;
  const { output } = exits(await project.run(), 0);
  expect(output).toContain('was sent no effort setting, in place of medium');
  expect(project.events('effort_changed')).toMatchObject([{ asked: 'medium', sent: 'default' }]);
  expect(project.events('model_turn').at(-1).usd).toBe(0.75);
  expect(model.requests[0].headers['x-gate']).toBe(`Token ${secret}`);
  expect(model.requests.at(-1).last).toContain('It is');
  expect(model.seen() + output + JSON.stringify(project.events())).not.toContain(secret);
});
