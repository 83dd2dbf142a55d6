import fs from 'node:fs';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { until } from './fixtures/cases.ts';
import { picture } from './fixtures/picture.ts';
import { accept, call, done, type Play, serveModel, shell, write } from './support/model-server.ts';
import { exits, gate, makeProject, type TestProject, work } from './support/project.ts';

const LEDGER = `# mine
lanes:
  operator: ["cfg/prod/*", "*.lock"]
  agent: { bob: ["ui/*"] }
  collaborative: ["notes/*"]
files:
  lib/bobs: bob
`;
const DENIED = ['cfg/prod/app', 'deps.lock', 'ui/page', 'lib/bobs'];

async function arrange(plays: Play[], fields: object = {}) {
  const model = await serveModel({ worker: [accept, ...plays, done()] });
  const files = Object.fromEntries(DENIED.map((path) => [`workspace/${path}`, `text of ${path}`]));
  const project = makeProject(model, [work(fields)], { 'OWNERSHIP.yaml': LEDGER, ...files });
  return { model, project };
}

const claims = (project: TestProject) => parse(project.read('OWNERSHIP.yaml')).files;

test.each([
  ['in place', (path: string) => [shell(`echo x >> ${path}; chmod 777 ${path}; rm -f ${path}; true`)]],
  ['by a rename', (path: string) => [shell(`echo x > t; mv t ${path}; true`), shell(`mv ${path} away; true`)]],
  ['by moving their folder', (path: string) => [shell(`mv ${path.split('/')[0]} away; true`)]],
  ['through a link', (path: string) => [shell(`ln -sfn ${path} l; echo x > l; true`), write('l', 'x')]],
  ['through a hard link', (path: string) => [shell(`ln -f ${path} h; true`), shell('echo x >> h; rm h')]],
  ['by another spelling', (path: string) => [write(`./no/../${path}`, 'x'), shell(`echo x > "$PWD//${path}"; true`)]],
])('denied files do not change %s', async (_, plays) => {
  const { project } = await arrange(DENIED.flatMap((path) => [...plays(path), shell('true')]));
  const before = picture(project.path('workspace'));
  exits(await project.run(), 0);
  expect(picture(project.path('workspace'))).toMatchObject(before);
});

test.each([
  ['alias', 'cp alias was; echo x >> alias; mv was alias'],
  ['__pycache__/alias', 'echo x >> __pycache__/alias'],
])('a hard link at %s that is older than the lane does not reach into it', async (alias, command) => {
  const { project } = await arrange([shell(command)]);
  fs.mkdirSync(project.path('workspace/__pycache__'));
  fs.linkSync(project.path('workspace/ui/page'), project.path(`workspace/${alias}`));
  exits(await project.run(), 0);
  expect(project.read('workspace/ui/page')).toBe('text of ui/page');
  expect(project.events('ownership_denied')).toMatchObject([{ path: 'ui/page' }]);
});

test("the operator's own edit in their lane while a command runs is kept", async () => {
  const { project } = await arrange([shell('touch began; until grep -q typed deps.lock; do sleep 0.05; done')]);
  const running = project.run();
  await until(() => project.has('workspace/began'));
  project.write({ 'workspace/deps.lock': 'typed' });
  exits(await running, 0);
  expect(project.read('workspace/deps.lock')).toBe('typed');
});

test('a refused move of a folder is undone whole, with its empty files, links and folders', async () => {
  const made = 'mkdir -p pkg/void; echo a > pkg/a; touch pkg/__init__.py; ln -s a pkg/l';
  let before = {};
  const move = () => {
    before = picture(project.path('workspace'));
    return shell('mv pkg ui; mv lib elsewhere');
  };
  const { project } = await arrange([shell(made), move]);
  fs.rmSync(project.path('workspace/ui'), { recursive: true });
  exits(await project.run(), 0);
  expect(picture(project.path('workspace'))).toEqual(before);
});

test('a lane blocks no unrelated file, and a command keeps its allowed changes', async () => {
  const { model, project } = await arrange([
    shell('echo a > cfg/dev; echo b > cfg/production; echo c > lib/new; echo d > top; echo e > new.lock'),
  ]);
  exits(await project.run(), 0);
  const kept = ['cfg/dev', 'cfg/production', 'lib/new', 'top'].map((path) => project.read(`workspace/${path}`));
  expect(kept.join('')).toBe('a\nb\nc\nd\n');
  expect(project.has('workspace/new.lock')).toBe(false);
  expect(model.requests.at(-1)?.last).toContain('operator_lane_denied');
});

test("a command's files are claimed literally, but not litter, shared notes or what a check made", async () => {
  const { project } = await arrange(
    [shell("mkdir __pycache__ notes; touch __pycache__/a.pyc notes/n 'a*'"), write('written', 'x')],
    { verify: gate('touch built') },
  );
  exits(await project.run(), 0);
  expect(claims(project)).toEqual({ 'lib/bobs': 'bob', 'a*': 'alice', written: 'alice' });
  expect(project.has('workspace/built')).toBe(true);
  expect(project.read('OWNERSHIP.yaml')).toContain('# mine');
  const ask = async (path: string) =>
    JSON.parse((await project.cli('ownership', path, '--agent', 'bob', '--json')).stdout).allowed;
  expect([await ask('a*'), await ask('ab')]).toEqual([false, true]);
});

test('a lane added during a run binds the next call, and request_change grants nothing', async () => {
  const fence = () => {
    project.write({ 'OWNERSHIP.yaml': project.read('OWNERSHIP.yaml').replace('"*.lock"', '"*.lock", "late"') });
    return write('late', 'second');
  };
  const ask = call('request_change', { path: 'late', description: 'please' });
  const { model, project } = await arrange([write('late', 'first'), fence, ask, shell('echo third > late; touch z')]);
  exits(await project.run(), 0);
  expect(project.read('workspace/late')).toBe('first');
  expect(model.requests.at(-1)?.results[2]).toContain('operator_lane_denied');
  expect(project.events('change_request')).toHaveLength(1);
  expect(parse(project.read('OWNERSHIP.yaml'))).toMatchObject({
    lanes: { operator: expect.arrayContaining(['late']) },
    files: { z: 'alice' },
  });
});
