/** The machine fails under a run: it must say why, and resume once the cause is gone. The model is scripted. */
import fs from 'node:fs';
import type { ServerResponse } from 'node:http';
import { describe, expect, test } from 'vitest';
import { killAt } from './crash/kills.ts';
import { openMounts } from './crash/small-disk.ts';
import { answer, until } from './fixtures/cases.ts';
import { accept, done, type Play, serveModel, shell, write } from './support/model-server.ts';
import { exits, gate, makeProject, modelsFor, type Result, type TestProject, work } from './support/project.ts';

const RUN = ['run', 'workflow.yaml', '--goal', 'the goal'];
const LONG = 'A line of text.\n'.repeat(600);
const STEPS = [accept, write('made', LONG), shell('echo mark >> tally'), write('last', LONG.toUpperCase()), done()];
const phases = [work({ verify: gate('cat made last tally') })];

function expectClear(result: Result, code: number, ...words: string[]) {
  const { output } = exits(result, code);
  for (const word of words) expect(output).toContain(word);
  expect(output).not.toMatch(/^\s+at .*:\d+|a bug of its own/m);
}

async function expectFinishes({ cli, path }: Pick<TestProject, 'path'> & { cli: Cli }, id: string) {
  exits(await cli('resume', id), 0);
  expect(fs.readdirSync(path('workspace')).sort()).toEqual(['last', 'made', 'tally']);
  expect(fs.readFileSync(path('workspace/made'), 'utf8')).toBe(LONG);
  expect(fs.readFileSync(path('workspace/tally'), 'utf8')).toBe('mark\n');
  for (const name of ['made', 'tally', 'last'])
    expect(fs.readFileSync(path('OWNERSHIP.yaml'), 'utf8')).toMatch(new RegExp(`${name}"?: "?alice`));
  exits(await cli('audit', id), 0);
}

type Cli = (...args: string[]) => Promise<Result>;

/** Plays the steps, but answers the second request with what `upset` gives, if it gives anything. */
const upsetOnce =
  (upset: () => Play | undefined): Play =>
  ({ nth }) =>
    (nth === 1 && upset()) || STEPS;

describe.runIf(process.platform === 'linux')('disks', () => {
  test.each([
    ['log', 'runs'],
    ['step results', '.harnessie/runs'],
    ['object store', '.harnessie/objects'],
    ['workspace', 'workspace'],
    ['ledger', 'ledger'],
  ])('a full disk under the %s stops the run, and resume finishes it', async (_, folder) => {
    const model = await serveModel({ worker: upsetOnce(() => void disk.fill()) });
    const project = makeProject(model, phases);
    const mounts = await openMounts(project);
    const disk = mounts.addDisk(folder);
    if (folder === 'ledger') {
      fs.writeFileSync(mounts.path('ledger/OWNERSHIP.yaml'), 'schema_version: 1\nfiles: {}\n');
      fs.symlinkSync('ledger/OWNERSHIP.yaml', project.path('OWNERSHIP.yaml'));
    }
    const stopped = await mounts.cli(...RUN);
    const [id = ''] = fs.readdirSync(mounts.path('runs')).filter((name) => name !== 'ballast');
    expectClear(stopped, 2, 'The disk is full', `harnessie resume ${id}`);
    // Resuming too early must do no harm.
    expectClear(await mounts.cli('resume', id), 2, 'The disk is full');
    disk.free();
    await expectFinishes(mounts, id);
  });

  test.each(['.', 'runs', '.harnessie', 'workspace'])('a read-only %s is named, and loses nothing', async (folder) => {
    const model = await serveModel({ worker: upsetOnce(() => ({ status: 401 })) });
    const project = makeProject(model, phases);
    exits(await project.run(), 2);
    const mounts = await openMounts(project);
    const undo = mounts.makeReadOnly(folder);
    expectClear(await mounts.cli('resume', project.runId()), 2, 'read-only', project.path(folder));
    undo();
    await expectFinishes(mounts, project.runId());
  });
});

const hangMidStream = (response: ServerResponse) => {
  response.writeHead(200, { 'content-type': 'text/event-stream' });
  response.write(': begun\n\n');
};

test.each([
  ['openai-compat', 'before its headers', () => {}],
  ['openai-compat', 'mid-stream', hangMidStream],
  ['anthropic', 'before its headers', () => {}],
  ['anthropic', 'mid-stream', hangMidStream],
])('an %s server that hangs %s pauses the run', async (provider, _, raw) => {
  let hung = true;
  const model = await serveModel({ worker: () => (hung ? { raw } : STEPS) });
  const project = makeProject(model, phases);
  const configure = (timeout_seconds: number) =>
    project.write({ 'config/models.yaml': modelsFor(model.url, { provider, timeout_seconds, retry_seconds: 0 }) });
  configure(0.5);
  expectClear(await project.run(), 2, 'stopped answering', `harnessie resume ${project.runId()}`);
  hung = false;
  configure(60);
  await expectFinishes(project, project.runId());
});

test.each([
  // Progress goes to standard error, so a closed standard output is first met by the summary.
  [['stdout'], 2, 'The output could not be written in full'],
  [['stderr'], 130, 'harnessie resume'],
  [['stdout', 'stderr'], 130, ''],
] as const)('closing %j mid-run exits %i, and loses nothing', async (streams, code, words) => {
  const close = () => {
    for (const stream of streams) running.child[stream].destroy();
    return undefined;
  };
  const project = makeProject(await serveModel({ worker: upsetOnce(close) }), phases);
  const running = project.run();
  expectClear(await running, code, words);
  await expectFinishes(project, project.runId());
});

test.each([
  ['nothing', 0],
  ['half a line', 0.2],
])('a run killed with %s in its log says that it never began', async (_, keep) => {
  const project = makeProject(await serveModel({ worker: STEPS }), phases);
  expect((await killAt(project, { append: 1, keep }, ...RUN)).code).toBeNull();
  const id = project.runId();
  expectClear(await project.cli('runs'), 0, id);
  expectClear(await project.resume(), 2, 'ended before it recorded its workflow', 'Start a new run');
  exits(await project.run(), 0);
});

test('a run killed before its log was made is no run, and is in nobody’s way', async () => {
  const project = makeProject(await serveModel({ worker: STEPS }), phases);
  const id = '20260101-000000-AAAAAA';
  fs.mkdirSync(project.path(`runs/${id}`), { recursive: true });
  expectClear(await project.resume(), 2, `There is no run "${id}"`, 'harnessie runs');
  expectClear(await project.cli('runs'), 0);
  exits(await project.run(), 0);
});

describe('two runs on one workspace', () => {
  /** The first run waits inside a command until `go` exists. A run with the goal OTHER makes that file. */
  async function startWaiting() {
    const waits = shell('echo mark >> tally; test -e go || sleep 100');
    const model = await serveModel({
      worker: ({ task }) => [accept, task.includes('OTHER') ? write('go', 'theirs') : waits, done()],
    });
    const project = makeProject(model, [work()]);
    const running = project.run();
    await until(() => project.has('workspace/tally') && project.read('workspace/tally') !== '');
    const other = (...flags: string[]) => project.cli('run', 'workflow.yaml', '--goal', 'OTHER', ...flags);
    const kill = () => running.child.kill('SIGKILL') && running;
    return { model, project, id: project.runId(), other, kill };
  }

  test('the second is refused before it spends or writes, until the first is gone', async () => {
    const { model, project, id, other, kill } = await startWaiting();
    expect(answer(await other('--json'), 2).error.code).toBe('workspace.busy');
    expect([fs.readdirSync(project.path('runs')), model.requests.length]).toEqual([[id], 2]);
    await kill();
    exits(await other(), 0);
  });

  test.each([
    ['skip', 'mark\n'],
    ['rerun', 'mark\nmark\n'],
  ])("a killed command is not undone over another run's work: the operator chooses %s", async (action, tally) => {
    const { project, id, other, kill } = await startWaiting();
    await kill();
    exits(await other(), 0);
    expectClear(await project.cli('resume', id), 2, '--interrupted');
    expect(project.read(project.logPath(id))).toContain('"operation_abandoned"');
    exits(await project.cli('resume', id, '--interrupted', action), 0);
    expect([project.read('workspace/go'), project.read('workspace/tally')]).toEqual(['theirs', tally]);
    exits(await project.cli('audit', id), 0);
  });
});
