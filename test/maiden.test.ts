import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { expect, test } from 'vitest';
import { until } from './fixtures/cases.ts';
import { accept, serveModel, shell, write } from './support/model-server.ts';
import { exits, makeProject, work } from './support/project.ts';
import { stageVoyage, voyagePhase } from './support/voyage.ts';

test('looking spoils nothing, and approval lands the work and its claims, once', async () => {
  const { model, project, id, staged, approve } = await stageVoyage();
  const asked = model.requests.length;
  project.write({ [`${staged}/__pycache__/a.pyc`]: 'x', 'workspace/.pytest_cache/v': 'x' });
  expect(exits(await project.cli('diff', id), 0).stdout).toContain('# build: staged');
  exits(await project.resume(), 2);
  expect(project.has('workspace/made.txt')).toBe(false);
  expect(project.has('OWNERSHIP.yaml')).toBe(false);
  exits(await approve(), 0);
  expect(project.read('workspace/made.txt')).toBe('new\n');
  expect(project.read('OWNERSHIP.yaml')).toContain('made.txt');
  expect(exits(await approve(), 0).stdout).toContain('already');
  expect(JSON.parse((await project.cli('report', id, '--json')).stdout).phases[0].status).toBe('passed');
  expect((await project.cli('diff', id, '--stat')).stdout).toMatch(/landed \(passed\).*made.txt \| \+1 -0/s);
  exits(await project.resume(), 0);
  expect(model.requests.length).toBe(asked);
});

test('approval carries to later runs, but not past a new definition or a broken chain', async () => {
  const { project, id, approve } = await stageVoyage();
  exits(await approve(), 0);
  exits(await project.run(), 0);
  const original = project.read('workflow.yaml');
  project.write({ 'workflow.yaml': { schema_version: 1, name: 'case', phases: [voyagePhase({ task: 'Other' })] } });
  exits(await project.run(), 2);
  expect(project.events('maiden_proposed')).toHaveLength(1);
  const log = project.logPath(id);
  project.write({ 'workflow.yaml': original, [log]: project.read(log).replace('the goal', 'the gaol') });
  exits(await project.run(), 2);
  expect(project.events('maiden_proposed')).toHaveLength(1);
});

test('a change on either side refuses until it is undone', async () => {
  const { project, staged, approve } = await stageVoyage();
  for (const side of ['workspace', staged]) {
    project.write({ [`${side}/mine.txt`]: 'x' });
    expect(exits(await approve(), 2).stderr).toContain('mine.txt');
    expect(project.has('workspace/made.txt')).toBe(false);
    fs.rmSync(project.path(`${side}/mine.txt`));
  }
  exits(await approve(), 0);
});

test('feedback reaches the next attempt', async () => {
  const { model, project, id, approve } = await stageVoyage();
  exits(await project.cli('reject-maiden', id, 'build', '--feedback', 'use capitals'), 0);
  exits(await approve(), 2);
  expect((await project.cli('diff', id)).stdout).toContain('not landed');
  exits(await project.resume(), 2);
  expect(project.events('workspace_set_aside')).toEqual([]);
  expect(JSON.stringify(model.requests.at(-1))).toContain('use capitals');
  exits(await approve(), 0);
  expect(project.read('workspace/kept.txt')).toBe('\told\r\nmore\n');
});

test.each([
  ['approve-maiden', 601],
  ['reject-maiden', 1],
])('after a kill in the middle of landing, %s leaves a whole workspace', async (command, files) => {
  const { project, id, approve } = await stageVoyage('for n in $(seq 600); do echo $n > f$n; done');
  const watcher = fs.watch(project.path('workspace'), () => project.kill());
  const killed = await approve();
  watcher.close();
  expect(killed.code).toBeNull();
  exits(await project.cli(command, id, 'build'), 0);
  expect(fs.readdirSync(project.path('workspace'))).toHaveLength(files);
  exits(await project.cli('audit', id), 0);
});

test('a piped diff applies with git, and names what a patch cannot carry', async () => {
  const { project, id, staged } = await stageVoyage(
    String.raw`echo more >> kept.txt; mkdir d; printf 'a\033[31m' > 'd/é b'; : > empty; seq 30000 > long; printf '\0\377' > bin`,
  );
  const log = project.read(project.logPath());
  const { stdout, stderr } = exits(await project.cli('diff', id, 'build'), 0);
  expect(project.read(project.logPath())).toBe(log);
  execFileSync('git', ['apply'], { cwd: project.path('workspace'), input: stdout, stdio: 'pipe' });
  for (const name of ['kept.txt', 'd/é b', 'empty', 'long'])
    expect(project.read(`workspace/${name}`)).toBe(project.read(`${staged}/${name}`));
  expect(project.has('workspace/bin')).toBe(false);
  expect(stdout).toContain('not in the patch: bin');
  expect(stderr).toContain('1 changed path');
  exits(await project.cli('diff', id, 'nope'), 2);
});

test('edits in a staged copy are saved before a resume replaces it', async () => {
  const { project, id, staged, approve } = await stageVoyage();
  project.write({ [`${staged}/made.txt`]: 'mine' });
  exits(await project.resume(), 2);
  exits(await project.cli('clean'), 0);
  const [{ saved }] = project.events('workspace_set_aside');
  expect(project.read(`${saved}/made.txt`)).toBe('mine');
  expect((await project.cli('report', id)).stdout).toContain(saved);
  exits(await approve(), 0);
  expect(project.read('workspace/made.txt')).toBe('new\n');
});

test.each([
  ['not landed', voyagePhase()],
  ['landed', work()],
])('diff shows %s work while the run goes on, and after a kill and a clean', async (place, phase) => {
  const model = await serveModel({ worker: [accept, write('early', 'text\n'), shell('sleep 60')] });
  const project = makeProject(model, [phase]);
  const running = project.run();
  await until(() => model.requests.length === 3);
  const during = exits(await project.cli('diff', project.runId()), 0).stdout;
  expect(during).toContain(`# build: ${place} (unfinished)`);
  expect(during).toContain('+text');
  exits(await project.cli('clean'), 2);
  running.child.kill('SIGKILL');
  await running;
  exits(await project.cli('clean'), 0);
  expect((await project.cli('diff', project.runId())).stdout).toBe(during);
});

test('approving the last phase passes the run', async () => {
  const { project, id, approve } = await stageVoyage();
  exits(await approve(), 0);
  const report = JSON.parse(exits(await project.cli('report', id, '--json'), 0).stdout);
  expect(report).toMatchObject({ status: 'passed', answer: 'done', next: null });
});
