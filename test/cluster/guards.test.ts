/** What stays out of Temporal and Postgres, which worker may do a job, and a cluster that is set up wrongly. */
import { execFile, execFileSync, spawnSync } from 'node:child_process';
import fs from 'node:fs';
import { dirname, join } from 'node:path';
import { Client, Connection } from '@temporalio/client';
import { expect, onTestFinished, test } from 'vitest';
import { packet, plan } from '../support/delegation.ts';
import { accept, call, done, read, shell, write } from '../support/model-server.ts';
import { CLI, exits, makeFolder, modelsFor, work } from '../support/project.ts';
import { MAP_KEY, openCluster } from './cluster.ts';
import { sql } from './servers.ts';

const cluster = await openCluster();

/** Every string and every payload of a session's workflow, as text. */
async function readHistory(runId: string, session: number): Promise<string> {
  const connection = await Connection.connect({ address: cluster.temporal.address });
  onTestFinished(() => connection.close());
  const history = await new Client({ connection }).workflow.getHandle(`harnessie-${runId}-${session}`).fetchHistory();
  const texts = (value: unknown): string[] => {
    if (value instanceof Uint8Array) return [Buffer.from(value).toString()];
    return typeof value === 'object' && value !== null ? Object.values(value).flatMap(texts) : [String(value)];
  };
  return texts(history).join('\n');
}

test("no prompt, file or personal value reaches Temporal's history, and the map is encrypted", async () => {
  const [goalEmail, fileEmail] = ['dana@clinic.org', 'erik@clinic.org'];
  const model = await cluster.serve({
    orchestrator: plan(
      packet('canary-id', { task: 'CANARY task', writes: ['notes/'] }),
      packet('b', { needs: ['canary-id'] }),
    ),
    worker: ({ task }) =>
      task.includes('Your packet: b')
        ? [accept, read('people.txt'), shell('env'), done()]
        : [
            accept,
            read('people.txt'),
            shell('mkdir notes; touch notes/$(cut -d" " -f2 people.txt)'),
            done('CANARY report'),
          ],
  });
  const project = cluster.project([{ name: 'build', mode: 'delegate', task: 'CANARY phase: {goal}' }], {
    'config/boundary.yaml': { enabled: true },
    'workspace/people.txt': `CANARY ${fileEmail}\n`,
  });
  const queue = cluster.newQueue();
  const run = () => project.cli('run', 'workflow.yaml', '--goal', `CANARY for ${goalEmail}`, ...cluster.flags(queue));
  project.env.HARNESSIE_MAP_KEY = '';
  expect(exits(await run(), 2).stderr).toContain('export HARNESSIE_MAP_KEY=');
  project.env.HARNESSIE_MAP_KEY = MAP_KEY;
  const stranger = await cluster.worker(project, { queue, env: { HARNESSIE_MAP_KEY: 'x'.repeat(32) } });
  expect(exits(await run(), 2).stdout).toContain('HARNESSIE_MAP_KEY is not the key');
  await Promise.all([stranger.stop('SIGTERM'), cluster.worker(project, { queue }), cluster.worker(project, { queue })]);
  exits(await project.resume(), 0);

  const history = (await readHistory(project.runId(), 1)) + (await readHistory(project.runId(), 2));
  expect(history).toContain('build/visit-1/plan-1#2');
  expect(history).not.toMatch(/canary|clinic|people\.txt|You are alice/i);
  expect(model.seen()).toContain('CANARY task');
  expect(model.seen()).not.toMatch(new RegExp(`clinic|${MAP_KEY}|postgres://`));
  const placeholders = model.of('worker').flatMap(({ step, last }) => (step === 2 ? last.match(/\[EMAIL_\d+\]/) : []));
  expect(placeholders).toEqual([expect.any(String), placeholders[0]]);
  const shown = `SELECT line AS text FROM harnessie.events UNION ALL SELECT encode(content, 'escape') FROM harnessie.artifacts
    UNION ALL SELECT encode(map, 'escape') FROM harnessie.runs WHERE map IS NOT NULL`;
  expect(JSON.stringify(await sql(cluster.postgres.address, shown))).not.toMatch(/clinic|"mapping/);
  const { mapping } = JSON.parse(project.read(`.boundary/${project.runId()}.json`));
  expect(mapping[placeholders[0]]).toBe(fileEmail);
  expect(Object.values(mapping)).toContain(goalEmail);
  expect(project.read('OWNERSHIP.yaml')).toContain(`notes/${fileEmail}`);
});

test('workers with other settings, or no sandbox, refuse and ask no model', async () => {
  const model = await cluster.serve({});
  const project = cluster.project([work()]);
  const edit = (file: string, text: string) => (root: string) => fs.writeFileSync(join(root, file), text);
  const cases = [
    ['role prompts', { prepare: edit('agents/workers/alice.md', 'You are somebody else.') }],
    ['tools.yaml', { prepare: edit('config/tools.yaml', 'schema_version: 1') }],
    ['models', { prepare: edit('config/models.yaml', JSON.stringify(modelsFor(cluster.url, { model_id: 'other' }))) }],
    ['no sandbox works', { env: { HARNESSIE_SANDBOX: 'seatbelt' } }],
  ] as const;
  const runs = cases.map(async ([reason, options]) => {
    const [queue, own] = [cluster.newQueue(), cluster.project([work()])];
    const worker = await cluster.worker(project, { queue, ...options });
    const { stdout } = exits(await own.run(...cluster.flags(queue)), 2);
    expect(stdout).toMatch(new RegExp(`refused it.*${worker.name}: .*${reason}`, 's'));
    return { own, queue, worker };
  });
  const [{ own, queue, worker }] = await Promise.all(runs);
  expect(model.requests).toEqual([]);
  await Promise.all([worker.stop('SIGTERM'), cluster.worker(project, { queue })]);
  exits(await own.resume(), 0);
});

test('contained jobs and facts go only to the workers of their queue', async () => {
  const model = await cluster.serve({
    worker: [accept, call('recall_facts', { query: 'ward' }), write('a', 'a'), done()],
  });
  const models = modelsFor(cluster.url);
  const fact =
    '---\nsource: me\nverified: 2020-01-01\nverify_by: 2099-01-01\ncontained: private\n---\n\n# Ward\n\nSHELVED\n';
  const project = cluster.project([work({ name: 'open' }), work({ name: 'intake', cascade: 'private' })], {
    'config/models.yaml': { ...models, tiers: { ...models.tiers, local: models.tiers.mid } },
    'config/cascade.yaml': { policies: { private: { ladder: ['local'], contained: true } } },
    'memory/contained/facts/ward.md': fact,
  });
  const [queue, inner] = [cluster.newQueue(), cluster.newQueue()];
  expect(exits(await project.run(...cluster.flags(queue)), 2).stderr).toContain('--contained-queue');
  const [outside, undeclared] = await Promise.all(
    [queue, inner].map((each) => cluster.worker(project, { queue: each })),
  );
  const refused = exits(await project.resume('--contained-queue', inner), 2);
  expect(refused.stdout).toContain('not started with --contained');
  expect(model.requests).toHaveLength(4);
  const [, inside] = await Promise.all([
    undeclared.stop('SIGTERM'),
    cluster.worker(project, { queue: inner, flags: ['--contained'] }),
  ]);
  exits(await project.resume(), 0);
  const takers = (job: string) =>
    new Set(project.events('job_started').flatMap((each) => (each.job === job ? each.worker : [])));
  expect([takers('open'), takers('intake')]).toEqual([new Set([outside.name]), new Set([inside.name])]);
  expect(model.requests.filter(({ step }) => step === 2).map(({ last }) => last.includes('SHELVED'))).toEqual([
    false,
    true,
  ]);
  const holds = ({ root }: { root: string }) => spawnSync('grep', ['-rq', 'SHELVED', root]).status === 0;
  expect([outside, undeclared, inside].map(holds)).toEqual([false, false, true]);
});

test('each slip in setting up is named', async () => {
  const project = cluster.project([work()]);
  const there = cluster.flags(cluster.newQueue());
  const says = async (env: NodeJS.ProcessEnv, args: string[], words: string) => {
    const usual = { ...project.env };
    Object.assign(project.env, env);
    const running = project.cli(...args);
    for (const name of Object.keys(env)) project.env[name] = usual[name];
    const { stderr } = exits(await running, 2);
    expect(stderr).toContain(words);
    expect(stderr).not.toMatch(/\n\s+at |hunter2/);
  };
  const noDatabase = cluster.postgres.address.replace('@', ':hunter2@').replace(/postgres$/, 'absent');
  for (const command of [['run', 'workflow.yaml'], ['worker']]) {
    await says({ HARNESSIE_POSTGRES_URL: '' }, [...command, ...there], 'Set HARNESSIE_POSTGRES_URL');
    await says({ HARNESSIE_POSTGRES_URL: noDatabase }, [...command, ...there], '"absent" does not exist');
    await says({}, [...command, ...there, '--namespace', 'absent'], 'absent');
    await says(
      { TEMPORAL_TLS_SERVER_CA_CERT_PATH: 'absent.pem' },
      [...command, ...there],
      'TEMPORAL_TLS_SERVER_CA_CERT_PATH',
    );
    // The key turns TLS on, which this server does not speak.
    await says({ TEMPORAL_API_KEY: 'hunter2' }, [...command, ...there], 'Temporal does not answer');
  }
  await says({}, ['run', 'workflow.yaml', '--task-queue', 'q'], '--temporal');
  await says({}, ['export', 'absent', 'out'], 'no run "absent"');
});

test('without the optional peers a local run works, and a run on many machines gives the install command', async () => {
  await cluster.serve({});
  const project = cluster.project([work()]);
  const [checkout, bare] = [dirname(dirname(CLI)), makeFolder()];
  execFileSync('cp', ['-r', ...['dist', 'templates', 'package.json'].map((name) => join(checkout, name)), bare.root]);
  fs.mkdirSync(bare.path('node_modules'));
  const provide = (name: string) =>
    fs.symlinkSync(join(checkout, 'node_modules', name), bare.path(`node_modules/${name}`));
  for (const name of fs.readdirSync(join(checkout, 'node_modules')))
    if (!['pg', '@temporalio'].includes(name)) provide(name);
  const runBare = async (...args: string[]) => {
    return new Promise<{ code: unknown; stderr: string }>((ended) =>
      execFile(
        process.execPath,
        [bare.path('dist/cli.js'), ...args],
        { cwd: project.root, env: project.env },
        (error, _, stderr) => ended({ code: error?.code ?? 0, stderr }),
      ),
    );
  };
  expect(await runBare('run', 'workflow.yaml')).toMatchObject({ code: 0 });
  const lacks = (name: string) => ({
    code: 2,
    stderr: expect.stringMatching(`package ${name}[^]*npm install pg@8 @temporalio`),
  });
  expect(await runBare('run', 'workflow.yaml', ...cluster.flags())).toEqual(lacks('@temporalio/client'));
  expect(await runBare('worker', ...cluster.flags())).toEqual(lacks('pg'));
  provide('pg');
  expect(await runBare('worker', ...cluster.flags())).toEqual(lacks('@temporalio/worker'));
});

test("a worker that lacks the job's outside agent refuses it before the orchestrator is asked", async () => {
  const model = await cluster.serve({});
  const outside_agent = { command: 'no-such-agent' };
  const project = cluster.project([{ name: 'build', mode: 'delegate', task: '{goal}', outside_agent }]);
  const queue = cluster.newQueue();
  await cluster.worker(project, { queue });
  expect(exits(await project.run(...cluster.flags(queue)), 2).stdout).toContain('"no-such-agent" is not on PATH');
  expect(model.requests).toEqual([]);
});
