/** Workers, servers and clients that go away in the middle of a run. The model is scripted. */
import fs from 'node:fs';
import { expect, test } from 'vitest';
import { answer } from '../fixtures/cases.ts';
import { packet, packetOf, plan } from '../support/delegation.ts';
import { accept, done, shell, write } from '../support/model-server.ts';
import { exits, gate, modelsFor, work } from '../support/project.ts';
import { SAMPLING, sample } from '../support/sample.ts';
import { makeLatch, openCluster, until } from './cluster.ts';
import { sql } from './servers.ts';

const cluster = await openCluster();
const IDS = ['a', 'b', 'c', 'd', 'e', 'f'];
const SHORT_LEASE = ['--lease-seconds', '6'];

/** These are sampled, at the end of the file. */
const faults: { name: string; run: () => Promise<void> }[] = [];
const fault = (name: string, run: () => Promise<void>) => faults.push({ name, run });

/** Every slot of every worker holds a packet that has two turns and a command recorded, and waits for its third turn. */
async function startHeld(...flags: string[]) {
  const latch = makeLatch();
  const model = await cluster.serve({
    orchestrator: plan(...IDS.map((id) => packet(id))),
    worker: (request) => {
      const id = packetOf(request);
      return [accept, shell(`echo ${id} >> ${id}`), () => latch.opened.then(() => done())];
    },
  });
  const project = cluster.project([{ name: 'build', mode: 'delegate', task: '{goal}', verify: gate('cat a f') }]);
  const workers = await cluster.pool(project);
  const running = project.run(...cluster.flags(), ...flags);
  const waiting = () => model.of('worker').filter(({ step }) => step === 2);
  await until(() => new Set(waiting().map(packetOf)).size === IDS.length);

  /** Each command took effect once, and only a request that was in flight was sent again. */
  async function expectWhole() {
    expect(IDS.map((id) => project.read(`workspace/${id}`))).toEqual(IDS.map((id) => `${id}\n`));
    const early = model.of('worker').filter(({ step }) => step < 2);
    expect(early.length).toBe(await countSent(/\/worker\/turn-[12]$/));
    const turns = project.events('model_turn').map(({ key }) => key);
    expect(turns).toEqual([...new Set(turns)]);
    const events = project.events();
    const recordedAt = new Map(project.events('model_turn').map(({ key, seq }) => [key, seq]));
    const repeats = events.filter(({ kind, key, seq }) => kind === 'budget_reserved' && seq > recordedAt.get(key));
    expect(repeats).toEqual([]);
    expect(events).toEqual(await cluster.events(project));
    expect(events.at(-1).kind).toBe('workflow_done');
    exits(await project.cli('audit', project.runId()), 0);
  }

  const countSent = async (keys: RegExp) =>
    (await cluster.events(project, 'budget_reserved')).filter(({ key }) => keys.test(key)).length;
  const held = async () => (await cluster.events(project, 'job_started')).filter(({ job }) => job.includes('#'));
  return { latch, model, project, workers, running, waiting, expectWhole, held };
}

fault("a killed worker's jobs move, and its requests in flight stay charged", async () => {
  const { latch, model, project, workers, running, expectWhole } = await startHeld(...SHORT_LEASE);
  await workers[0]?.stop('SIGKILL');
  latch.open();
  exits(await running, 0);
  await expectWhole();
  const { spend } = answer(await project.cli('report', project.runId(), '--json'), 0);
  const answered = project.events('model_turn').reduce((sum, { tokens }) => sum + tokens, 0);
  expect(spend.tokens).toBeGreaterThan(Math.max(answered + 2 * 4000, model.billed.input + model.billed.output));
});

fault('a worker that is frozen past its lease cannot write when it wakes', async () => {
  const { latch, project, workers, running, expectWhole, held } = await startHeld(...SHORT_LEASE);
  const [frozen] = workers;
  const before = await held();
  const jobs = before.filter(({ worker }) => worker === frozen?.name);
  expect(jobs.length).toBeGreaterThan(0);
  // A fourth worker takes the jobs over and is held at the same turn, so the run is still open to the sleeper.
  await cluster.worker(project, {});
  frozen?.child.kill('SIGSTOP');
  const moved = async () => (await held()).slice(before.length).map(({ job }) => job);
  await until(async () => await moved().then((all) => jobs.every(({ job }) => all.includes(job))));
  latch.open();
  frozen?.child.kill('SIGCONT');
  const stopped = (job: string) => frozen?.output().includes(`${project.runId()} ${job}: `);
  await until(() => jobs.every(({ job }) => stopped(job)));
  expect(frozen?.output()).toMatch(new RegExp(`${project.runId()} \\S+#\\d: (stopped|Another process has taken over)`));
  exits(await running, 0);
  await expectWhole();
  expect(project.events('packet_done')).toHaveLength(IDS.length);
});

async function restartTemporal(wipe: boolean) {
  const { latch, project, running, expectWhole } = await startHeld(...SHORT_LEASE);
  await cluster.temporal.kill();
  latch.open();
  // The workers finish, and have nobody to tell.
  await until(async () => (await cluster.events(project, 'packet_done')).length === IDS.length);
  for (const name of wipe ? fs.readdirSync(cluster.base) : [])
    if (name.startsWith('temporal.db')) fs.rmSync(`${cluster.base}/${name}`);
  await cluster.temporal.start();
  exits(await running, 0);
  await expectWhole();
  expect(project.events('packet_done')).toHaveLength(IDS.length);
}

fault('a Temporal that restarts and keeps its history costs no work', () => restartTemporal(false));
fault('a Temporal that restarts and has lost its history costs no work', () => restartTemporal(true));

fault('a Postgres that crashes costs no work, not even the replies that arrive meanwhile', async () => {
  const { latch, model, running, waiting, expectWhole } = await startHeld('--lease-seconds', '300');
  await cluster.postgres.kill();
  const billed = model.billed.output;
  latch.open();
  await until(() => model.billed.output === billed + IDS.length * 20);
  await cluster.postgres.start();
  exits(await running, 0);
  await expectWhole();
  expect(waiting()).toHaveLength(IDS.length);
});

fault('a client may leave, and the run goes on until it attaches again', async () => {
  const { latch, project, running, waiting, expectWhole } = await startHeld();
  const id = project.runId();
  expect(exits(await project.resume(), 2).stderr).toContain('Another process');
  running.child.kill('SIGHUP');
  expect(exits(await running, 130).stdout).toContain(`harnessie resume ${id}`);
  expect(exits(await project.cli('approve-plan', id), 2).stderr).toContain('Workers still have');
  const second = project.resume();
  await until(async () => (await cluster.events(project, 'cluster_attached')).length === 1);
  second.child.kill('SIGKILL');
  await second;
  latch.open();
  await until(async () => (await cluster.events(project, 'phase_done')).length === 1);
  expect(JSON.parse((await project.cli('report', id, '--json')).stdout)).toMatchObject({
    phases: [{ status: 'passed' }],
  });
  expect(answer(await project.cli('audit', id, '--json'), 0).seal).toBe('open');
  expect(project.has('workspace/a')).toBe(false);
  expect((await project.cli('diff', id)).stdout).toContain('# build: not landed');
  exits(await project.resume(), 0);
  await expectWhole();
  expect(waiting()).toHaveLength(IDS.length);
});

test('what changed while the workers had the run is never reported as passed', async () => {
  const latch = makeLatch();
  const model = await cluster.serve({ worker: [accept, () => latch.opened.then(() => done())] });
  const project = cluster.project([work({ verify: gate('true') })]);
  await cluster.pool(project);
  const running = project.run(...cluster.flags());
  await until(() => model.requests.length === 2);
  project.kill('SIGTERM');
  await running;
  latch.open();
  project.write({ 'workflow.yaml': { schema_version: 1, name: 'case', phases: [work({ verify: gate('false') })] } });
  expect(exits(await project.resume(), 2).stdout).toContain('you changed the workflow');
  expect(exits(await project.resume(), 2).stdout).toContain('check "tests" fails');
});

fault('Ctrl-C ends the requests of every worker, and the run resumes', async () => {
  const { latch, project, workers, running, expectWhole, held } = await startHeld();
  const jobs = await held();
  project.kill('SIGINT');
  exits(await running, 130);
  const logged = (await cluster.events(project)).length;
  const said = () => workers.map((worker) => worker.output()).join('');
  await until(() => jobs.every(({ job }) => said().includes(`${project.runId()} ${job}: stopped`)));
  latch.open();
  expect(await cluster.events(project)).toHaveLength(logged);
  expect(
    await sql(cluster.postgres.address, "SELECT FROM harnessie.leases WHERE run = $1 AND job LIKE '%#%'", [
      project.runId(),
    ]),
  ).toEqual([]);
  exits(await project.resume(), 0);
  await expectWhole();
});

fault('a draining worker finishes its jobs and takes no more, and one out of time hands them on', async () => {
  const latch = makeLatch();
  const model = await cluster.serve({ worker: [accept, write('out', 'x'), () => latch.opened.then(() => done())] });
  const project = cluster.project([work(), { name: 'next', task: 'Next' }]);
  const queue = cluster.newQueue();
  const running = project.run(...cluster.flags(queue), '--lease-seconds', '3000');
  await until(async () => project.has('runs') && (await cluster.events(project, 'queue_unserved')).length > 0);
  const hasty = await cluster.worker(project, { queue, flags: ['--drain-seconds', '0'] });
  await until(() => model.requests.length === 3);
  expect(await hasty.stop('SIGTERM')).toBe(0);
  const patient = await cluster.worker(project, { queue });
  await until(() => model.requests.length === 4);
  patient.child.kill('SIGINT');
  await until(() => patient.output().includes('Draining'));
  latch.open();
  expect(await patient.exited).toBe(0);
  expect(await cluster.events(project, 'phase_done')).toMatchObject([{ phase: 'build', status: 'passed' }]);
  await cluster.worker(project, { queue });
  exits(await running, 0);
  expect(model.of('worker').map(({ step }) => step)).toEqual([0, 1, 2, 2]);
});

test('the ceiling holds while every worker spends, and a higher one lets the run finish', async () => {
  const ceiling = 120_000;
  const model = await cluster.serve({
    orchestrator: plan(...IDS.map((id) => packet(id))),
    worker: async ({ step }) => {
      await until(() => new Set(model.of('worker').map(packetOf)).size === IDS.length);
      // Each reply uses nearly all the output that was reserved for it.
      const reply = step === 0 ? accept : step < 6 ? shell(`echo ${step}`) : done();
      return { ...reply, usage: { output: 3990 } };
    },
  });
  const limited = { 'config/models.yaml': modelsFor(cluster.url, {}, { max_tokens: ceiling }) };
  const project = cluster.project([{ name: 'build', mode: 'delegate', task: '{goal}' }], limited);
  await cluster.pool(project);
  const { halt, spend } = answer(await project.run(...cluster.flags(), '--json'), 2);
  const billed = model.billed.input + model.billed.output;
  expect(halt.stop).toBe('budget');
  expect(billed).toBeLessThanOrEqual(ceiling);
  expect(billed).toBeGreaterThan(ceiling * 0.8);
  expect(spend.tokens).toBe(billed);
  expect(new Set(project.events('job_started').map(({ worker }) => worker)).size).toBe(3);
  project.write({ 'config/models.yaml': modelsFor(cluster.url) });
  exits(await project.resume(), 0);
});

for (const { name, run } of sample(faults, 3)) test(`${name} (${SAMPLING})`, run);
