import { expect, test } from 'vitest';
import { stopOf } from './fixtures/cases.ts';
import { accept, call, done, type Play, serveModel, verdict, write } from './support/model-server.ts';
import { exits, gate, type TestProject, work } from './support/project.ts';
import { rolesOn, serveTiers } from './support/tiers.ts';

const REFUSAL = { text: 'no', finish: 'content_filter' };
const policy = (fields: object = {}) => ({ policies: { up: { ladder: ['local', 'mid', 'sovereign'], ...fields } } });
const judged = (max_attempts: number, fields: object = {}) =>
  work({ cascade: 'up', verify: { max_attempts, verifier: 'judge', criteria: 'It works.' }, ...fields });
const routes = (project: TestProject) =>
  project
    .events('gate_verdict')
    .map(({ route }) => `${route.tier}/${route.effort}`)
    .join(' ');
const moves = (project: TestProject) =>
  project.events('cascade_decision').map(({ action, tier, reason }) => `${action} ${tier} ${reason}`);

test('a ladder reformulates, raises effort and climbs, stops at max_climb, and the audit shows it', async () => {
  const tiers = await serveTiers({ verifier: verdict('unmet') });
  const project = tiers.project([judged(9)], policy({ max_climb: 1 }));
  exits(await project.run(), 2);
  expect(routes(project)).toBe('local/medium local/medium local/high mid/medium mid/high');
  expect(moves(project)).toEqual(['climb mid gate_fail', 'exhausted null gate_fail']);
  expect(stopOf(project)).toBe('gate_failed');
  expect(tiers.sovereign.requests).toEqual([]);
  expect(tiers.mid.seen()).not.toContain('Reduce the scope');
  const { stdout } = exits(await project.cli('audit', project.runId()), 0);
  expect(stdout).toMatch(/routing_trace.*tier=local.*model=local/);
  expect(stdout).toMatch(/cascade_decision.*action=climb.*tier=mid/);
});

test('a reason that is not listed holds the tier', async () => {
  const tiers = await serveTiers({ verifier: verdict('unmet') });
  const project = tiers.project([judged(4)], policy({ escalate_on: ['schema_fail'] }));
  exits(await project.run(), 2);
  expect(moves(project)).toEqual(['hold local gate_fail', 'exhausted null gate_fail']);
  expect(tiers.mid.of('worker')).toEqual([]);
});

test.each<[string, Play]>([
  ['schema_fail', [accept, call('write_file', { path: 7 })]],
  ['tool_contract', { text: 'I would rather talk.' }],
  ['refusal', REFUSAL],
])('%s occurs, and climbs where the policy lists it', async (reason, worker) => {
  const tiers = await serveTiers({}, { local: { worker } });
  const project = tiers.project([judged(4)], policy({ escalate_on: [reason] }));
  exits(await project.run(), 0);
  expect(moves(project)).toEqual([`climb mid ${reason}`]);
});

test('a climb without headroom sends nothing, and goes on under a higher budget', async () => {
  const tiers = await serveTiers({}, { local: { worker: { text: 'talk' } } });
  const models = (max_usd: number) =>
    tiers.models({ mid: { cost_per_mtok_out: 1000 } }, { budget: { max_usd, max_tokens: 1_000_000 } });
  const project = tiers.project([judged(4)], policy(), models(3.9));
  expect(exits(await project.run(), 2).stdout).toContain('headroom');
  expect(tiers.mid.requests).toEqual([]);
  const spent = tiers.local.requests.length;
  project.write({ 'config/models.yaml': models(20) });
  exits(await project.resume(), 0);
  expect(moves(project)).toEqual(['refused_headroom mid gate_fail', 'climb mid gate_fail']);
  expect(tiers.local.requests).toHaveLength(spent);
});

test.each([
  ['its check passes', gate('test -f part'), 0],
  ['its check still fails', gate('false'), 2],
  ['nothing judges it', { max_attempts: 1 }, 2],
])('reduce_scope asks for less and reports the rest when %s', async (_, verify, code) => {
  const tiers = await serveTiers({
    worker: ({ task }) =>
      task.includes('Reduce the scope')
        ? [accept, write('part', 'x'), done('Did a part. Left out: the parser')]
        : { text: 'hm' },
  });
  const project = tiers.project([work({ cascade: 'up', verify })], policy({ on_exhaust: 'reduce_scope' }));
  exits(await project.run(), code);
  expect(project.events('scope_reduced')).toMatchObject([{ left_out: 'the parser', passed: code === 0 }]);
});

test('a verifier that refuses moves nothing, and does not shrink the task', async () => {
  const tiers = await serveTiers({ verifier: REFUSAL });
  const project = tiers.project([judged(3)], policy({ on_exhaust: 'reduce_scope' }));
  exits(await project.run(), 2);
  expect(routes(project)).toBe('local/medium local/medium local/medium');
});

test('the default ladder never enters sovereign', async () => {
  const tiers = await serveTiers({ verifier: verdict('unmet') });
  const project = tiers.project([judged(5, { cascade: undefined })]);
  exits(await project.run(), 2);
  expect(routes(project)).toBe('mid/medium mid/medium mid/high mid/high mid/high');
  expect(tiers.sovereign.requests).toEqual([]);
});

test.each<[string, object]>([
  ['a worker', work({ task_class: 'legal' })],
  ['an orchestrator', { name: 'plan', task: 'Plan.', task_class: 'legal' }],
  ['a verifier', work({ verify: { verifier: 'judge', criteria: 'x', task_class: 'legal' } })],
  ['a packet', { name: 'build', mode: 'delegate', task: 'Go.', worker_class: 'legal' }],
  ['an arbiter, though unlisted', work({ task_class: 'arbitration' })],
])('the reserved class of %s halts its phase before any request', async (_, phase) => {
  const tiers = await serveTiers();
  const project = tiers.project([phase], { reserved: ['legal'] });
  exits(await project.run(), 2);
  expect(stopOf(project)).toBe('reserved');
  expect([tiers.local, tiers.mid, tiers.sovereign].flatMap(rolesOn)).toEqual([]);
});

const TROUBLES = [
  { reason: 'refusal', worker: REFUSAL, stop: 'refusal' },
  { reason: 'availability', worker: { status: 503 }, stop: 'model_error' },
].flatMap((trouble) => [
  { ...trouble, cascade: 'up' },
  { ...trouble, cascade: undefined },
]);

test.each(TROUBLES)(
  '$reason moves sideways and never up (cascade: $cascade)',
  async ({ reason, worker, stop, cascade }) => {
    let spareWorks = false;
    const tiers = await serveTiers({}, { local: { worker } });
    const spare = await serveModel({ worker: () => (spareWorks ? [accept, done()] : worker) });
    const routing = { default: { tier: 'local', effort: 'low' } };
    const models = tiers.models({ local: { fallbacks: [{ base_url: spare.url }] } }, { routing });
    const project = tiers.project([work({ cascade, verify: { max_attempts: 4 } })], policy(), models);
    exits(await project.run(), 2);
    expect(stopOf(project)).toBe(stop);
    expect(moves(project)).toContain(`sideways local ${reason}`);
    spareWorks = true;
    exits(await project.resume(), 0);
    expect(project.events('routing_trace').at(-1)).toMatchObject({ tier: 'local', effort: 'low', alt: 1 });
    expect([tiers.mid, tiers.sovereign].flatMap(rolesOn)).toEqual([]);
  },
);

test.each([
  [false, 2],
  [true, 0],
])('validate checks the tier of an orchestrator that plans packets (contained: %s)', async (contained, code) => {
  const tiers = await serveTiers();
  const row = { tier: 'local', effort: 'low' };
  const models = tiers.models({}, { tiers: { local: tiers.models().tiers.local }, routing: { verify: row } });
  const phase = { name: 'build', mode: 'delegate', task: 'Go.', cascade: 'up' };
  const project = tiers.project([phase], policy({ ladder: ['local'], contained }), models);
  const { output } = exits(await project.cli('validate', 'workflow.yaml'), code);
  expect(output.includes('tier mid, which is not configured')).toBe(!contained);
});
