import { expect, test } from 'vitest';
import { answer, stopOf, until } from './fixtures/cases.ts';
import { call, done, type ModelServer, type SeenRequest, serveModel } from './support/model-server.ts';
import { exits, makeProject, modelsFor, work } from './support/project.ts';

/** A tenth of a cent for each output token. */
const PRICED = { cost_per_mtok_in: 0, cost_per_mtok_out: 1000 };
const capOf = ({ body }: SeenRequest) => body.max_tokens ?? body.max_completion_tokens;
/** Uses all but one token of its cap: a reply that reaches the cap counts as cut off. */
const greedy = (request: SeenRequest) => ({ ...call('list_files'), usage: { output: capOf(request) - 1 } });
const planner = (model: ModelServer, tier: object = {}, budget: object = {}) =>
  makeProject(model, [{ name: 'plan', task: 'Plan.' }], { 'config/models.yaml': modelsFor(model.url, tier, budget) });

test('the output cap is lowered to fit, and spend survives resume', async () => {
  const model = await serveModel({ orchestrator: [greedy, greedy, done()] });
  const project = planner(model, PRICED, { max_usd: 5.0005 });
  exits(await project.run(), 2);
  expect(stopOf(project)).toBe('budget');
  expect(model.requests.map(capOf)).toEqual([4000, 1001]);
  exits(await project.resume(), 2);
  expect(model.requests).toHaveLength(2);
  project.write({ 'config/models.yaml': modelsFor(model.url, PRICED, { max_usd: 6 }) });
  expect(answer(await project.resume('--json'), 0).spend.usd).toBeCloseTo(5.019, 6);
  expect(model.requests.map(({ step }) => step)).toEqual([0, 1, 2]);
});

test('a tier without a price is named so, and the token ceiling binds it', async () => {
  const model = await serveModel({ orchestrator: greedy });
  const project = planner(model, {}, { max_tokens: 15_000 });
  expect(exits(await project.run(), 2).stdout).toMatch(/no price/i);
  expect(stopOf(project)).toBe('budget');
  expect(model.billed.output).toBeGreaterThan(0);
  expect(model.billed.input + model.billed.output).toBeLessThanOrEqual(15_000);
});

test('a live run without a ceiling is refused', async () => {
  const model = await serveModel();
  const project = makeProject(model, [work()], {
    'config/models.yaml': { ...modelsFor(model.url), budget: undefined },
  });
  expect(exits(await project.run(), 2).output).toContain('budget');
  expect(model.requests).toEqual([]);
});

test('missing usage is estimated and marked', async () => {
  const project = planner(await serveModel({ orchestrator: { ...done(), usage: false } }), PRICED);
  const { spend } = answer(await project.run('--json'), 0);
  expect(spend.estimated).toBe(true);
  expect(spend.usd).toBeGreaterThan(0);
});

test('a request in flight at a kill stays charged at its reservation', async () => {
  const model = await serveModel({ orchestrator: ({ nth }) => (nth === 0 ? { raw() {} } : done()) });
  const project = planner(model, PRICED);
  const running = project.run();
  await until(() => model.requests.length === 1);
  project.kill();
  await running;
  expect(answer(await project.resume('--json'), 0).spend).toMatchObject({ usd: 4.02, estimated: true });
});

test.each(['openai-compat', 'anthropic'])('%s: a rate limit waits as told and uses no attempt', async (provider) => {
  const model = await serveModel({
    worker: ({ nth }) => (nth === 0 ? { status: 429, headers: { 'retry-after': '1' } } : done()),
  });
  const project = makeProject(model, [work({ consent: false })], {
    'config/models.yaml': modelsFor(model.url, { provider }),
  });
  exits(await project.run(), 0);
  expect(project.events('model_retry')).toMatchObject([{ cause: 'rate_limit', wait_ms: 1000 }]);
  expect(project.events('gate_verdict')).toMatchObject([{ attempt: 1, route: { tier: 'mid', effort: 'medium' } }]);
});

test.each([400, 401])('a %i halts at once with its cause, and resume asks again', async (status) => {
  const model = await serveModel({ orchestrator: ({ nth }) => (nth ? done() : { status, message: 'account frozen' }) });
  const project = planner(model, { fallbacks: [{ model_id: 'spare' }] });
  expect(exits(await project.run(), 2).stdout).toContain('account frozen');
  expect(stopOf(project)).toBe('model_error');
  expect(model.requests).toHaveLength(1);
  exits(await project.resume(), 0);
});

test('an outage moves to the fallback, which keeps the conversation and gets no key of another origin', async () => {
  const down = await serveModel({ orchestrator: { status: 503 } });
  const spare = await serveModel({ orchestrator: [call('list_files'), done()] });
  const fallbacks = [{ base_url: spare.url, api_key_env: '' }];
  exits(await planner(down, { retry_seconds: 0, fallbacks }).run(), 0);
  expect([down.requests.length, spare.requests.length]).toEqual([1, 2]);
  expect(JSON.stringify(spare.requests.map(({ headers }) => headers))).not.toContain('made-up-key');
});
