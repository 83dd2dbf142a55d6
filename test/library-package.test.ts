/** The built package: what it exports, and what it leaves in the process of its host. */
import { execFile } from 'node:child_process';
import fs from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { initRepository } from './support/git-fixture.ts';
import { serveMcp } from './support/mcp-server.ts';
import { accept, call, done, serveModel, shell } from './support/model-server.ts';
import { gate, makeFolder, makeProject, modelsFor, type TestProject, work } from './support/project.ts';

const DIST = join(import.meta.dirname, '../dist');
const namesIn = (file: string) =>
  [
    ...fs
      .readFileSync(join(DIST, 'types', file), 'utf8')
      .matchAll(/^export (?:type )?\{(.*?)\}|^export \w+ \w+ (\w+)/gm),
  ]
    .flatMap(([, list, name]) => name ?? list?.replaceAll('type ', '').match(/\w+/g) ?? [])
    .sort()
    .join(' ');

test('exports exactly these names, each of which is a promise for ever', async () => {
  expect(
    Object.keys(await import(join(DIST, 'index.js')))
      .sort()
      .join(' '),
  ).toBe(
    'HarnessieError answer approve audit definePlugin deny dismiss ' +
      'inbox openPullRequest resume runGoal runWorkflow stop streamEvents ' +
      'tell verify',
  );
  expect(namesIn('index.d.ts')).toBe(
    'AnswerOptions AnswerResult AuditOptions AuditResult DismissOptions HarnessieError InboxItem ' +
      'InboxOptions InboxResult Plugin PluginContext PullRequestOptions PullRequestResult ResumeOptions ' +
      'RulingOptions RunEvent RunGoalOptions RunResult RunWorkflowOptions StopOptions StreamEventsOptions ' +
      'TellOptions VerifyOptions VerifyResult answer approve audit definePlugin deny dismiss ' +
      'inbox openPullRequest resume runGoal runWorkflow stop streamEvents ' +
      'tell verify',
  );
  expect(Object.keys(await import(join(DIST, 'testing.js')))).toEqual(['scriptedModel']);
  expect(namesIn('testing.d.ts')).toBe('Script ScriptTurn ScriptedModel scriptedModel');
  const { exports } = JSON.parse(fs.readFileSync(join(DIST, '../package.json'), 'utf8'));
  expect(Object.keys(exports)).toEqual(['.', './testing', './package.json']);
});

test('importing it loads none of the engine', () => {
  const loaded = new Set(['./index.js', './testing.js']);
  let bytes = 0;
  for (const file of loaded) {
    if (file === 'node:module') continue;
    const source = fs.readFileSync(join(DIST, file), 'utf8');
    bytes += source.length;
    for (const [, next = ''] of source.matchAll(/\b(?:import|from)\s*["']([^"']+)["']/g)) loaded.add(next);
  }
  expect(loaded.size).toBeGreaterThan(3);
  expect(bytes).toBeLessThan(10_000);
});

/** Runs `calls` in a program of its own, which must end by itself. Each `step` must leave it as it was. */
function host({ root, env, write }: TestProject, calls: string) {
  write({ 'host.mjs': `${fs.readFileSync(join(import.meta.dirname, 'fixtures/library-host.mjs'), 'utf8')}\n${calls}` });
  return promisify(execFile)(process.execPath, ['host.mjs', join(DIST, 'index.js')], { cwd: root, env });
}

const onLinux = test.runIf(process.platform === 'linux');

onLinux('the host notices what a call leaves open', async () => {
  const leaves = `await step(async () => ({ status: fs.openSync('host.mjs'), watch: fs.watch('.').unref() }));`;
  expect((await host(makeFolder(), leaves)).stderr).toMatch(/host\.mjs.*"watches":\["inotify"\]/);
});

onLinux('a workflow, however it ends, prints nothing and leaves nothing open', async () => {
  const model = await serveModel({
    worker: ({ task }) => {
      if (task.includes('HANG')) return { raw: () => {} };
      if (task.includes('FIND')) return [call('web__find'), done()];
      return [accept, shell('touch a.txt'), shell(task.includes('SLEEP') ? 'touch began; sleep 600' : 'true'), done()];
    },
  });
  const checked = (fields: object, command = 'true') => ({
    name: 'n',
    phases: [work({ ...fields, verify: gate(command) })],
  });
  const member = (name: string) => work({ name, parallel: 'both' });
  const project = makeProject(model, [work({ verify: gate('test -f a.txt') })], {
    'halts.yaml': checked({}, 'false'),
    'listed.yaml': checked({ allow_hosts: ['packages.test'] }),
    'group.yaml': { name: 'n', phases: [member('left'), member('right')] },
    'served.yaml': { mcp_servers: { web: { url: (await serveMcp({ find: {} })).url, read_only: true } } },
  });
  const output = await host(
    project,
    `const run = (workflow, more) => step(() => library.runWorkflow({ root: '.', workflow, ...more }));
    const { runId } = await run('halts.yaml');
    for (const workflow of ['workflow.yaml', 'listed.yaml', 'group.yaml', 'missing.yaml']) await run(workflow);
    await run('workflow.yaml', { goal: 'HANG', signal: abortOnce(() => sockets().length > 0) });
    await run('workflow.yaml', { goal: 'SLEEP', signal: abortOnce(() => fs.existsSync('workspace/began')) });
    await run('workflow.yaml', { onEvent: ({ kind }) => { if (kind === 'operation_start') throw new Error('mine'); } });
    await step(() => library.resume({ root: '.', runId }));
    await step(() => library.audit({ root: '.', runId }));
    await step(async () => { for await (const { seq } of library.streamEvents({ root: '.', runId })) return { status: seq }; });
    fs.copyFileSync('served.yaml', 'config/tools.yaml');
    await run('workflow.yaml', { goal: 'FIND' });`,
  );
  expect(output).toEqual({
    stdout:
      'needs_human passed passed passed workflow_invalid interrupted interrupted callback needs_human intact ' +
      '1 passed ',
    stderr: '',
  });
});

onLinux('a goal or a verification, however it ends, leaves nothing either', async () => {
  const packet = {
    id: 'a',
    task: 'Add a',
    acceptance: ['a'],
    writes: ['a.txt'],
    out_of_scope: [],
    needs: [],
    checks: [],
  };
  const model = await serveModel({
    orchestrator: ({ task }) =>
      task.includes('HANG') ? { raw: () => {} } : call('submit_packets', { packets: [packet] }),
    worker: [accept, shell('touch a.txt'), done()],
  });
  const folder = makeFolder();
  fs.mkdirSync(folder.path('code'));
  initRepository(folder.path('code'), { 'README.md': 'Hello\n' });
  folder.write({ 'models.yaml': modelsFor(model.url) });
  const output = await host(
    folder,
    `const models = 'models.yaml';
    const goal = (more) => step(() => library.runGoal({ root: 'code', goal: 'Add a', models, checks: ['true'], ...more }));
    await goal();
    await goal({ maxTokens: 10 });
    await goal({ goal: 'HANG', signal: abortOnce(() => sockets().length > 0) });
    await goal({ models: 'missing.yaml' });
    const judge = (reportDir, more) => step(() => library.verify({ workspace: 'code', claims: ['c'], models, reportDir, ...more }));
    await judge('met');
    await judge('unmet', { checks: ['false'] });
    await judge('stopped', { checks: ['sleep 600'], signal: abortOnce(() => children().some((line) => line.includes('sleep 600'))) });`,
  );
  expect(output).toEqual({
    stdout: 'passed needs_human interrupted models.invalid verified failed cannot_verify ',
    stderr: '',
  });
});
