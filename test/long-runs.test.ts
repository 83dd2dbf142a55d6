import { expect, test } from 'vitest';
import { stopOf, until } from './fixtures/cases.ts';
import { done, type Play, read, type SeenRequest, serveModel, verdict } from './support/model-server.ts';
import { exits, makeProject, modelsFor, work } from './support/project.ts';
import { boundaryOn, EMAIL } from './support/sensitive.ts';
import { serveTiers } from './support/tiers.ts';

const TASK = 'Read everything.\n  Keep "this" $& exactly.';
const prose = (bytes: number) => 'These words fill one line of a file.\n'.repeat(bytes / 37);
const tokensOf = ({ raw }: SeenRequest) => Math.ceil(raw.length / 4);
const demand = (request: SeenRequest) => tokensOf(request) + request.body.max_tokens;
const isSummary = ({ tools }: SeenRequest) => tools.length === 0;
/** Long turns, which masking cannot shorten. */
const wordy = () => ({ ...read('file.txt'), text: `${prose(2500)} ${EMAIL}` });

interface Reading {
  reads: number;
  bytes?: number;
  /** The server refuses a prompt and output cap that pass it. */
  window?: number;
  tier?: object;
  task?: string;
  files?: Record<string, object>;
  turn?: (count: number) => Play;
  summary?: Play;
}

async function startReading({ reads, bytes = 8192, window = Infinity, task = TASK, ...given }: Reading) {
  let count = 0;
  const play: Play = (request) => {
    if (demand(request) > window) return { status: 400, message: `This model's maximum context length is ${window}` };
    if (isSummary(request)) return given.summary ?? { text: 'NOTES-SO-FAR' };
    return count++ < reads ? (given.turn?.(count) ?? read('file.txt')) : done();
  };
  const model = await serveModel({ worker: play, orchestrator: play });
  const project = makeProject(model, [work({ task, max_steps: reads + 10 })], {
    'config/models.yaml': modelsFor(model.url, given.tier),
    'workspace/file.txt': prose(bytes),
    ...given.files,
  });
  return { model, project };
}

test('old results are masked in batches, and between batches each request starts with the last', async () => {
  const { model, project } = await startReading({ reads: 50 });
  exits(await project.run(), 0);
  const sent = model.requests.map(({ body }) => JSON.stringify(body.messages).slice(0, -1));
  const breaks = sent.filter((text, at) => !text.startsWith(sent[at - 1] ?? ''));
  expect(breaks).toHaveLength(2);
  expect(project.events('context_compacted')).toMatchObject([{ left_out: 0 }, { left_out: 0 }]);
  expect(model.requests.slice(1).every(({ last }) => last.length > 8000)).toBe(true);
});

test.each([
  ['openai-compat', 12_000],
  ['openai-compat', undefined],
  ['anthropic', undefined],
])('%s with context_window %s outlasts its window', async (provider, context_window) => {
  const tier = { provider, context_window };
  const { model, project } = await startReading({ reads: 30, bytes: 2000, window: 12_000, tier, turn: wordy });
  exits(await project.run(), 0);
  expect(model.rejected).toEqual([]);
  expect(project.events('model_failure').length).toBeLessThanOrEqual(context_window ? 0 : 2);
  expect(model.requests.at(-1)?.task).toContain('NOTES-SO-FAR');
  for (const { task, raw, step } of model.of('worker')) {
    expect(task.startsWith(model.requests[0]?.task ?? '') && task.includes(TASK)).toBe(true);
    if (provider === 'anthropic') expect(raw.match(/"cache_control"/g)).toHaveLength(step === 0 ? 2 : 3);
  }
});

test('one huge result is clipped until it fits, each retry smaller, with no summary', async () => {
  const { model, project } = await startReading({ reads: 1, bytes: 100_000, window: 8000 });
  exits(await project.run(), 0);
  const retries = model.requests.slice(1).map(demand);
  expect(retries.length).toBeGreaterThan(1);
  expect(retries).toEqual([...new Set(retries)].sort((a, b) => b - a));
  expect(model.requests.filter(isSummary)).toEqual([]);
  expect(model.requests.at(-1)?.last).toContain('These words');
});

test.each([10_000, undefined])('a task that fills most of the window runs (context_window %s)', async (declared) => {
  const given = { task: prose(25_000), tier: { context_window: declared } };
  const { model, project } = await startReading({ reads: 4, bytes: 600, window: 10_000, ...given });
  exits(await project.run(), 0);
  expect(model.requests.at(-1)?.last).toContain('These words');
});

test('a task that cannot fit pauses, uncut, and resumes on a larger window', async () => {
  const { model, project } = await startReading({ reads: 0, window: 4000, task: prose(30_000) });
  expect(exits(await project.run(), 2).stdout).toContain('does not fit');
  expect(stopOf(project)).toBe('context_overflow');
  expect(model.requests.length).toBeLessThan(8);
  expect(new Set(model.requests.map(({ task }) => task)).size).toBe(1);
  project.write({ 'config/models.yaml': modelsFor((await serveModel()).url) });
  exits(await project.resume(), 0);
});

test('a summary is charged and filtered, and after a kill the same request is sent with no new summary', async () => {
  let hung = false;
  const { model, project } = await startReading({
    reads: 25,
    bytes: 2000,
    tier: { context_window: 12_000 },
    files: boundaryOn(),
    turn() {
      if (hung || !model.requests.some(isSummary)) return wordy();
      hung = true;
      return { raw() {} };
    },
  });
  const running = project.run();
  await until(() => hung);
  project.kill();
  await running;
  const sent = model.requests.length;
  exits(await project.resume(), 0);
  expect(model.requests[sent]?.raw).toBe(model.requests[sent - 1]?.raw);
  const summaries = model.requests.filter(isSummary);
  expect(summaries.map(({ raw }) => raw).join()).not.toContain(EMAIL);
  for (const kind of ['budget_reserved', 'model_turn'])
    expect(project.events(kind).filter(({ key }) => key.endsWith('/summary'))).toHaveLength(summaries.length);
});

test('the summary of contained work stays on its tier', async () => {
  let count = 0;
  const tiers = await serveTiers({
    worker: () => (count++ < 5 ? { ...read(`f${count}`), text: prose(150_000) } : done()),
  });
  const cascade = { policies: { private: { ladder: ['local'], contained: true } } };
  exits(await tiers.project([work({ cascade: 'private' })], cascade).run(), 0);
  expect(tiers.local.requests.some(isSummary)).toBe(true);
  expect(tiers.mid.requests).toEqual([]);
});

async function judge(criteria: string, input?: number) {
  const model = await serveModel({ verifier: { ...verdict(), usage: input ? { input } : {} } });
  const project = makeProject(model, [work({ verify: { max_attempts: 1, verifier: 'judge', criteria } })]);
  return project.run();
}

test.each([
  [1027, prose(5000)],
  [2051, prose(12_000)],
  [4096, prose(26_000)],
  [3000, prose(64_000)],
  [3000, '请检查这个文件的内容是否正确而且完整'.repeat(900)],
])('a verdict on a prompt cut to %i tokens does not pass', async (input, criteria) => {
  expect(exits(await judge(criteria, input), 2).stdout).toContain('OLLAMA_CONTEXT_LENGTH');
});

test.each([
  ['rules', 2500, '='.repeat(60_000)],
  ['one ideograph', 3500, '哈'.repeat(16_000)],
  ['a short prompt that happens to count a power of two', 2048, prose(2000)],
])('%s is no sign of truncation', async (_, input, criteria) => {
  exits(await judge(criteria, input), 0);
});

/** As Ollama does, the server drops messages from the front until the rest fits, and counts only those. */
async function judgeAfterReading(window: number, thinking?: string) {
  const size = (part: unknown) => Math.ceil(JSON.stringify(part).length / 4);
  let dropped = false;
  const model = await serveModel({
    verifier({ body: { tools, messages }, step }: SeenRequest) {
      const kept = [...messages];
      while (size([tools, kept]) > window) dropped = kept.splice(1, 1).length > 0;
      const reply = dropped || step === 12 ? verdict() : read('file.txt');
      return { ...reply, thinking, usage: { input: size([tools, kept]) } };
    },
  });
  const verify = { max_attempts: 1, verifier: 'judge', criteria: prose(2000) };
  return makeProject(model, [work({ verify })], { 'workspace/file.txt': prose(1200) }).run();
}

test.each([undefined, 'Let me think about it. '.repeat(10)])(
  'a verdict given just after the server dropped the task does not pass (reasoning: %s)',
  async (thinking) => {
    expect(exits(await judgeAfterReading(4096, thinking), 2).stdout).toContain('OLLAMA_CONTEXT_LENGTH');
    exits(await judgeAfterReading(Infinity, thinking), 0);
  },
);

test('reasoning that a template drops at a reminder is no sign of truncation', async () => {
  const script = [
    { ...read('file.txt'), thinking: prose(8000), usage: { input: 1900 } },
    { text: prose(1000), usage: { input: 4000 } },
    { ...done(), usage: { input: 2300 } },
  ];
  exits(await makeProject(await serveModel({ worker: script }), [work()]).run(), 0);
});

test('NUL bytes in the middle of the log stop a resume, which names the line', async () => {
  const model = await serveModel({ worker: { status: 401 } });
  const project = makeProject(model, [work()]);
  exits(await project.run(), 2);
  const log = `runs/${project.runId()}/events.jsonl`;
  const damaged = project.read(log).split('\n').with(2, '\0'.repeat(64)).join('\n');
  project.write({ [log]: damaged });
  const { stdout, stderr } = exits(await project.resume(), 2);
  expect(stdout + stderr).toMatch(/(line |jsonl:)3\b/);
  expect([project.read(log), model.requests.length]).toEqual([damaged, 1]);
});
