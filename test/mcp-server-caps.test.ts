/** The caller of `harnessie mcp` can spend no more than the operator allowed. */
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { noSpend } from '../src/core/spend.ts';
import { type Share, takeShare } from '../src/mcp/allowance.ts';
import { clearLedger } from '../src/mcp/ledger.ts';
import { endpointWith } from './fixtures/endpoint.ts';
import { connect } from './support/mcp-client.ts';
import { BUILD, HANG, setUp, setUpRepository } from './support/mcp-roots.ts';
import { accept, done, serveModel, verdict } from './support/model-server.ts';
import { CLI, exits, makeFolder, makeProject, modelsFor, work } from './support/project.ts';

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
  const restarted = await connect(project, '--max-usd', '4.1');
  const for_the_operator = expect.stringMatching(/mcp renew$/);
  const halted = await restarted.finish(await restarted.ask('start_workflow', BUILD));
  expect(halted).toMatchObject({ halt: { stop: 'budget' }, for_the_operator });
  expect(await ask('verify', { claims: ['c'] })).toMatchObject({ status: 'cannot_verify', for_the_operator });
  expect(model.billed.output).toBe(4000);
});

test('--max-usd refuses a model whose spend it cannot count', async () => {
  const { model, project } = await setUp();
  const { ask } = await connect(project, '--max-usd', '5');
  expect((await ask('start_workflow', BUILD)).error.code).toBe('models.unpriced');
  expect((await ask('verify', { claims: ['c'] })).error.code).toBe('models.unpriced');
  expect(model.requests).toEqual([]);
});

const spendOf = (tokens: number, costUnknown = false) => ({ ...noSpend(), total: { usd: 0, tokens }, costUnknown });
const placeIn = ({ root }: { root: string }) => ({ root, home: root });
const modelsWith = (endpoint: object) => ({ tiers: { mid: [endpointWith(endpoint)] }, routing: new Map() });

test('in any order of starts and ends, spend and open ceilings fit the cap', async () => {
  const steps = fc.array(fc.record({ starts: fc.boolean(), part: fc.integer({ min: 0, max: 100 }) }));
  const property = fc.asyncProperty(fc.integer({ min: 1, max: 4 }), steps, async (maxRuns, all) => {
    const place = placeIn(makeFolder());
    const open: (Share & { tokens: number })[] = [];
    let spent = 0;
    for (const { starts, part } of all) {
      const ending = starts ? undefined : open.shift();
      const tokens = Math.floor(((ending?.tokens ?? 0) * part) / 100);
      ending?.record(spendOf(tokens));
      ending?.settle();
      spent += tokens;
      try {
        const share = starts && (await takeShare(place, { maxRuns, maxTokens: 1000 }));
        const models = { tiers: {}, routing: new Map(), budget: { maxUsd: 1, maxTokens: 1 + part * 20 } };
        if (share) open.push({ ...share, tokens: share.limit(models).budget?.maxTokens ?? Infinity });
      } catch (error) {
        expect(error).toMatchObject({ code: open.length === maxRuns ? 'mcp.busy' : 'mcp.spent' });
      }
      expect(open.length).toBeLessThanOrEqual(maxRuns);
      expect(open.reduce((sum, each) => sum + each.tokens, spent)).toBeLessThanOrEqual(1000);
    }
    for (const share of open) share.settle();
  });
  await fc.assert(property, { seed: 1, numRuns: 20 });
});

test('the caps outlast a kill, bind a second server, and are renewed only by the operator', async () => {
  const { model, project } = await setUp(HANG);
  const [first, second] = await Promise.all([1, 2].map(() => connect(project, '--max-tokens', '100000')));
  const { run_id } = await first.ask('start_workflow', BUILD);
  await expect.poll(() => model.requests.length, { timeout: 60_000 }).toBe(1);
  expect((await second.ask('verify', { claims: ['c'] })).error.code).toBe('mcp.busy');
  const closed = new Promise((resolve) => Object.assign(first.client, { onclose: resolve }));
  process.kill(first.client.transport.pid, 'SIGKILL');
  await closed;
  const { spend } = await second.ask('read_report', { run_id });
  expect(spend).toMatchObject({ cost_unknown: true, estimated: true });

  const restarted = await connect(project, '--max-tokens', String(spend.tokens));
  const { error } = await restarted.ask('start_workflow', BUILD);
  expect(error).toMatchObject({ code: 'mcp.spent', message: expect.stringContaining(`${project.root} mcp renew`) });
  const checks = [`node ${CLI} --root ${project.root} mcp renew; rm -rf ${project.root}/.harnessie/mcp; false`];
  expect((await second.ask('verify', { claims: ['c'], checks })).status).toBe('failed');
  expect((await restarted.ask('start_workflow', BUILD)).error.code).toBe('mcp.spent');

  const renewed = JSON.parse(exits(await project.cli('mcp', 'renew', '--json'), 0).stdout);
  expect(renewed.cleared.tokens).toBe(spend.tokens);
  expect((await restarted.ask('start_workflow', BUILD)).max_tokens).toBe(spend.tokens);
});

test('by default, models of unknown cost get five million tokens in all', async () => {
  const place = placeIn(makeFolder());
  const unknown = modelsWith({ apiKeyEnv: 'KEY' });
  const first = await takeShare(place, { maxRuns: 1 });
  expect(first.limit(unknown).budget?.maxTokens).toBe(5_000_000);
  first.record(spendOf(5_000_000, true));
  first.settle();
  const second = await takeShare(place, { maxRuns: 1 });
  expect(() => second.limit(unknown)).toThrow(/mcp renew/);
  expect(second.limit(modelsWith({ apiKeyEnv: '' })).budget?.maxTokens).toBe(195_000_000);
  second.settle();
});

test('a renewal keeps work that is under way, and mends a damaged record', async () => {
  const folder = makeFolder();
  const take = () => takeShare(placeIn(folder), { maxRuns: 2, maxTokens: 1000 });
  const running = await take();
  folder.write({ '.harnessie/mcp/other/entry.json': '{"spent":' });
  await expect(take()).rejects.toThrow(/damaged.*mcp renew/);
  expect((await clearLedger(folder.root)).held).toHaveLength(1);
  const next = await take();
  expect(next.limit(modelsWith({})).budget?.maxTokens).toBe(500);
  for (const share of [running, next]) share.settle();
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
