import fs from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { audit, HarnessieError, resume, runGoal, runWorkflow, streamEvents, verify } from '../src/index.ts';
import { scriptedModel } from '../src/testing.ts';
import { initRepository } from './support/git-fixture.ts';
import { accept, done, serveModel, write } from './support/model-server.ts';
import { exits, gate, makeFolder, makeProject, work } from './support/project.ts';
import { allText, boundaryOn, EMAIL } from './support/sensitive.ts';

const writing = (path: string, content: string) => [
  { tool: 'accept_task' },
  { tool: 'write_file', args: { path, content } },
  { tool: 'task_complete', args: { report: 'Wrote it.' } },
];
const judging = (...statuses: string[]) => [
  { tool: 'submit_verdict', args: { claims: statuses.map((status) => ({ claim: 'c', status, evidence: 'read it' })) } },
];

async function setUp(script = {}, files = {}) {
  const model = await serveModel({ worker: [accept, write('a.txt', 'a'), done('Made a.')], ...script });
  const project = makeProject(model, [work({ verify: gate('test -f a.txt') })], files);
  return { model, project, at: { root: project.root, env: project.env }, workflow: 'workflow.yaml' };
}

async function collect<T>(stream: AsyncIterable<T>) {
  const all: T[] = [];
  for await (const each of stream) all.push(each);
  return all;
}

describe('a workflow', () => {
  test('passes, with the events of its log, which the boundary has filtered', async () => {
    const { project, at, workflow } = await setUp({}, boundaryOn());
    const heard: object[] = [];
    const onEvent = (event: object) => {
      heard.push({ ...event });
      Object.assign(event, { kind: 'changed by the listener' });
    };
    const result = await runWorkflow({ ...at, workflow, goal: `Write to ${EMAIL}`, onEvent });
    expect(result).toMatchObject({ status: 'passed', answer: 'Made a.', halt: null, scripted: false });
    expect(result.spent.tokens).toBeGreaterThan(0);
    expect(heard).toEqual(project.events());
    expect(JSON.stringify(heard)).not.toContain(EMAIL);
    const run = { root: project.root, runId: result.runId };
    expect(await collect(streamEvents({ ...run, after: 2 }))).toEqual(heard.slice(2));
    expect(await audit(run)).toMatchObject({ status: 'intact', head: { seq: heard.length } });

    project.write({ [project.logPath()]: project.read(project.logPath()).replace('"alice"', '"bob"') });
    expect((await audit(run)).status).toBe('broken');
    await expect(collect(streamEvents(run))).rejects.toMatchObject({ code: 'run.broken_chain' });
    await expect(resume({ ...at, ...run })).rejects.toMatchObject({ code: 'run.broken_chain' });
  });

  test('the stream reads the logs of Harnessie 1.1', async () => {
    const root = join(import.meta.dirname, 'fixtures/harnessie-1.1/project');
    const events = await collect(streamEvents({ root, runId: '20261226-092422-W54D5M' }));
    expect([events.length, events.at(-1)?.kind]).toEqual([39, 'workflow_done']);
  });

  test('a halt is a result', async () => {
    const { at, workflow } = await setUp({ worker: [accept, done()] });
    expect(await runWorkflow({ ...at, workflow })).toMatchObject({
      status: 'needs_human',
      answer: null,
      halt: { phase: 'build', code: 'gate_failed' },
    });
  });

  test('an abort cuts a request short, and resume goes on from there', async () => {
    const stop = new AbortController();
    const hang = () => (stop.signal.aborted ? done() : { raw: () => stop.abort() });
    const { model, at, workflow } = await setUp({ worker: [accept, write('a.txt', 'a'), hang] });
    const { status, runId } = await runWorkflow({ ...at, workflow, signal: stop.signal });
    expect(status).toBe('interrupted');
    await expect(resume({ ...at, runId, signal: stop.signal })).rejects.toMatchObject({ code: 'aborted' });
    expect((await resume({ ...at, runId })).status).toBe('passed');
    expect(model.requests.map(({ step }) => step)).toEqual([0, 1, 2, 2]);
  });

  test('the stream follows a run of another process to its end, and an abort ends only the stream', async () => {
    let release = () => {};
    const held = new Promise<void>((resolve) => (release = resolve));
    const { model, project } = await setUp({ worker: [accept, write('a.txt', 'a'), () => held.then(() => done())] });
    const running = project.run();
    await expect.poll(() => model.requests.length, { timeout: 60_000 }).toBe(3);
    const run = { root: project.root, runId: project.runId() };
    const whole = collect(streamEvents(run));
    expect((await collect(streamEvents({ ...run, signal: AbortSignal.timeout(500) }))).at(-1)?.kind).not.toBe(
      'workflow_done',
    );
    release();
    exits(await running, 0);
    expect(await whole).toEqual(project.events());

    fs.appendFileSync(project.path(project.logPath()), '{"ts":1,"seq":');
    expect(await collect(streamEvents(run))).toEqual(await whole);
  });

  const refuse = () => {
    throw new Error('mine');
  };
  test.each([
    ['onStart throws', { onStart: refuse }],
    ['onEvent throws', { onEvent: refuse }],
    ['onEvent rejects', { onEvent: async () => refuse() }],
  ])('when %s, nothing is spent and the run can be resumed', async (_, callbacks) => {
    const { model, at, workflow } = await setUp();
    const error = await runWorkflow({ ...at, workflow, ...callbacks }).catch((thrown) => thrown);
    expect(error).toMatchObject({ code: 'callback', cause: { message: 'mine' } });
    expect(model.requests).toEqual([]);
    expect((await resume({ ...at, runId: error.runId })).status).toBe('passed');
  });

  test('errors have a code, and name the file and line', async () => {
    const { project, at, workflow } = await setUp({}, { 'bad.yaml': 'name: bad\nphases: 7\n' });
    const error = await runWorkflow({ ...at, workflow: 'bad.yaml' }).catch((thrown) => thrown);
    expect(error).toBeInstanceOf(HarnessieError);
    expect(error).toMatchObject({ code: 'workflow_invalid', next: 'harnessie validate bad.yaml', runId: null });
    expect(error.problems).toContainEqual(expect.objectContaining({ file: 'bad.yaml', line: 2 }));
    await expect(resume({ ...at, runId: '../x' })).rejects.toMatchObject({ code: 'run.unknown' });
    await expect(audit({ reportDir: project.root })).rejects.toMatchObject({ code: 'run.unknown' });
    for (const wrong of [
      { maxUSD: 1 },
      { maxUsd: Number.NaN },
      { maxTokens: '5' },
      { checks: [' '] },
      { models: {} },
      { allowHosts: ['https://packages.test'] },
      { allowHosts: ['packages.test'], allowNetwork: true },
    ]) {
      await expect(runGoal({ ...at, goal: 'g', ...wrong } as never)).rejects.toMatchObject({ code: 'usage' });
    }
    await expect(runWorkflow(undefined as never)).rejects.toMatchObject({ code: 'usage' });
    const models = scriptedModel([{ tol: 'x' }] as never);
    await expect(runWorkflow({ ...at, workflow, models })).rejects.toThrow(/scriptedModel.*tol/);
    expect(project.has('runs')).toBe(false);
  });
});

describe('a scripted model', () => {
  test('replaces a live one, is recorded as scripted, and still faces the checks', async () => {
    const { model, project, at, workflow } = await setUp();
    const wrong = await runWorkflow({ ...at, workflow, models: scriptedModel(writing('b.txt', 'b')) });
    expect(wrong).toMatchObject({ status: 'needs_human', scripted: true });
    await expect(resume({ ...at, runId: wrong.runId })).rejects.toMatchObject({ code: 'run.scripted' });
    const models = scriptedModel({ conversations: [{ turns: writing('a.txt', 'a') }] });
    expect(await resume({ ...at, runId: wrong.runId, models })).toMatchObject({ status: 'passed', scripted: true });
    expect(exits(await project.resume(), 2).stderr).toContain('started on a scripted model');
    expect(model.requests).toEqual([]);
    expect(new Set(project.events('model_turn').map(({ provider }) => provider))).toEqual(new Set(['mock']));
  });

  test('takes a goal to a branch with no key, past a ceiling that resume raises', async () => {
    const { root, env } = makeFolder();
    const { git } = initRepository(root, { 'README.md': 'Hello\n' });
    const packet = {
      id: 'a',
      task: 'Add a',
      acceptance: ['a'],
      writes: ['a.txt'],
      out_of_scope: [],
      needs: [],
      checks: [],
    };
    const models = scriptedModel({
      conversations: [
        { when: { role: 'orchestrator' }, turns: [{ tool: 'submit_packets', args: { packets: [packet] } }] },
        { when: { role: 'worker' }, turns: writing('a.txt', 'a') },
        { when: { role: 'verifier' }, turns: judging('met') },
      ],
    });
    const first = await runGoal({ root, env, models, goal: 'Add a', checks: ['test -f a.txt'], maxTokens: 10 });
    expect(first).toMatchObject({ status: 'needs_human', halt: { code: 'budget' }, branch: null });
    const { status, branch } = await resume({ root, env, models, runId: first.runId, maxTokens: 1_000_000 });
    expect(status).toBe('passed');
    expect(git('show', `${branch}:a.txt`)).toBe('a');
  });
});

describe('verify', () => {
  function subject() {
    const folder = makeFolder();
    folder.write({ 'code/a.txt': 'a' });
    return { folder, at: { workspace: folder.path('code'), reportDir: folder.path('report'), env: folder.env } };
  }

  test.each([
    ['verified', 'test -f a.txt', ['met', 'met']],
    ['failed', 'test -f a.txt', ['met', 'unmet']],
    ['failed', 'test -f b.txt', ['met', 'met']],
    ['cannot_verify', 'test -f a.txt', ['met', 'unverifiable']],
  ])('is %s with %s and %j', async (status, check, statuses) => {
    const { folder, at } = subject();
    const claims = ['a exists\n- and holds a', '--'];
    const result = await verify({ ...at, claims, checks: [check], models: scriptedModel(judging(...statuses)) });
    expect(result).toMatchObject({ status, scripted: true, reportDir: at.reportDir });
    expect(result.claims.map(({ claim }) => claim)).toEqual(['a exists - and holds a', '--']);
    expect(allText(folder, 'report')).toContain('(scripted)');
    expect((await audit({ reportDir: at.reportDir })).status).toBe('intact');
  });

  test('gives its checks the hosts that it lists, and no other', async () => {
    const [listed, other] = [await serveModel(), await serveModel()];
    const { checks } = await verify({
      ...{ ...subject().at, claims: ['a'], models: scriptedModel(judging('met')) },
      checks: [listed, other].map(({ url }) => `curl -s ${url}`),
      allowHosts: [new URL(listed.url).host],
    });
    expect(checks.map(({ status, output }) => [status, output.includes('allowlist refused')])).toEqual([
      ['passed', false],
      ['passed', true],
    ]);
  });

  test('refuses claims that Markdown would hide from the verifier', async () => {
    const options = { ...subject().at, models: scriptedModel(judging('met')) };
    const claims = ['one <!--', 'two', '--> three'];
    await expect(verify({ ...options, claims })).rejects.toMatchObject({ code: 'verify.input' });
    await expect(verify({ ...options, claims: [] })).rejects.toMatchObject({ code: 'usage' });
  });
});
