/** The caller of `harnessie mcp` can spend no more than the operator allowed. */
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { openAllowance } from '../src/mcp/allowance.ts';
import { connect } from './support/mcp-client.ts';
import { BUILD, HANG, setUp, setUpRepository } from './support/mcp-roots.ts';
import { accept, done, serveModel, verdict } from './support/model-server.ts';
import { makeProject, modelsFor, work } from './support/project.ts';

test('no more run at once than allowed, and a stopped request stays charged', async () => {
  const { model, project } = await setUp(HANG);
  const { ask } = await connect(project, '--max-tokens', '100000');
  const { run_id } = await ask('start_workflow', BUILD);
  await expect.poll(() => model.requests.length, { timeout: 60_000 }).toBe(1);
  expect((await ask('follow_run', { run_id, wait_seconds: 0 })).status).toBe('running');
  expect((await ask('start_workflow', BUILD)).error.code).toBe('mcp.busy');
  expect((await ask('verify', { claims: ['c'] })).error.code).toBe('mcp.busy');
  const { status, spend } = await ask('stop_run', { run_id });
  expect([status, spend.tokens > 4000]).toEqual(['interrupted', true]);
  expect((await ask('stop_run', { run_id })).error.code).toBe('mcp.not_running');
  expect((await ask('start_workflow', BUILD)).max_tokens).toBe(100_000 - spend.tokens);
});

test('runs and verifications together stay under --max-usd', async () => {
  const costly = (reply: object) => ({ ...reply, usage: { output: 1000 } });
  const model = await serveModel({ worker: [accept, done()].map(costly), verifier: costly(verdict()) });
  const project = makeProject(model, [], {
    'workflows/build.yaml': { schema_version: 1, name: 'build', phases: [work()] },
    'config/models.yaml': modelsFor(model.url, { cost_per_mtok_out: 1000 }),
  });
  const { ask, finish } = await connect(project, '--max-usd', '4.1');
  expect((await ask('verify', { claims: ['c'] })).status).toBe('verified');
  expect((await finish(await ask('start_workflow', BUILD))).status).toBe('passed');
  expect((await finish(await ask('start_workflow', BUILD))).halt.stop).toBe('budget');
  expect((await ask('verify', { claims: ['c'] })).status).toBe('cannot_verify');
  expect(model.billed.output).toBe(4000);
});

test('--max-usd refuses a model whose spend it cannot count', async () => {
  const { model, project } = await setUp();
  const { ask } = await connect(project, '--max-usd', '5');
  expect((await ask('start_workflow', BUILD)).error.code).toBe('models.unpriced');
  expect((await ask('verify', { claims: ['c'] })).error.code).toBe('models.unpriced');
  expect(model.requests).toEqual([]);
});

test('in any order of starts and ends, spend and open ceilings fit the cap', () => {
  const steps = fc.array(fc.record({ starts: fc.boolean(), part: fc.integer({ min: 0, max: 100 }) }));
  const property = fc.property(fc.integer({ min: 1, max: 4 }), steps, (maxRuns, all) => {
    const allowance = openAllowance({ maxRuns, maxTokens: 1000 });
    const open: { settle(spent: { usd: number; tokens: number }): void; tokens: number }[] = [];
    let spent = 0;
    for (const { starts, part } of all) {
      const ending = starts ? undefined : open.shift();
      const tokens = Math.floor(((ending?.tokens ?? 0) * part) / 100);
      ending?.settle({ usd: 0, tokens });
      spent += tokens;
      try {
        const share = starts && allowance.take();
        const models = { tiers: {}, routing: new Map(), budget: { maxUsd: 1, maxTokens: 1 + part * 20 } };
        if (share) open.push({ ...share, tokens: share.limit(models).budget?.maxTokens ?? Infinity });
      } catch (error) {
        expect(error).toMatchObject({ code: open.length === maxRuns ? 'mcp.busy' : 'mcp.spent' });
      }
      expect(open.length).toBeLessThanOrEqual(maxRuns);
      expect(open.reduce((sum, each) => sum + each.tokens, spent)).toBeLessThanOrEqual(1000);
    }
  });
  fc.assert(property, { seed: 1 });
});

test("a project's own lower ceiling stands", async () => {
  const { model, project } = await setUp();
  project.write({ 'config/models.yaml': modelsFor(model.url, {}, { max_usd: 2, max_tokens: 50_000 }) });
  const { ask } = await connect(project);
  expect(await ask('start_workflow', BUILD)).toMatchObject({ max_usd: 2, max_tokens: 50_000 });
});

test('a goal is held to them, and cannot ask for more', async () => {
  const { model, folder } = await setUpRepository();
  const { ask, finish } = await connect(folder, '--max-tokens', '10');
  const goal = { goal: 'Add a', extra_checks: ['true'] };
  for (const more of [{ max_tokens: 1e9 }, { maxUsd: 1000 }, { plugins: ['x'] }, { allowNetwork: true }]) {
    expect(await ask('start_goal', { ...goal, ...more })).toHaveProperty('refused');
  }
  expect((await finish(await ask('start_goal', goal))).halt.stop).toBe('budget');
  expect(model.requests).toEqual([]);
});
