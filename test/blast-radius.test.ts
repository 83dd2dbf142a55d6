import fs from 'node:fs';
import { pathToFileURL } from 'node:url';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { stopOf } from './fixtures/cases.ts';
import { picture } from './fixtures/picture.ts';
import { accept, done, serveModel, shell, write } from './support/model-server.ts';
import { exits, gate, makeProject, type TestProject, work } from './support/project.ts';

const workflow = (phases: object[], blast_radius: object) => ({
  'workflow.yaml': { schema_version: 1, name: 'case', phases, blast_radius },
});
const names = (project: TestProject) => fs.readdirSync(project.path('workspace')).sort();

test.each([
  ['max_files_touched', 2, [write('a', '1'), write('a', '2'), write('b', '3'), shell('echo 4 > a; touch c')], 3],
  ['max_edits_applied', 3, [write('a', '1'), write('a', '2'), write('b', '3'), write('a', '4')], 4],
  ['max_bytes_written', 3, [write('a', '1'), write('a', '2'), write('b', '3'), write('c', '44')], 5],
])('passing %s undoes that call alone and halts without a retry', async (counter, limit, plays, count) => {
  const model = await serveModel({ worker: [accept, ...plays, done()] });
  const verify = gate('true', { max_attempts: 3 });
  const project = makeProject(model, [work({ blast_radius: { [counter]: limit }, verify })]);
  expect(exits(await project.run(), 2).stdout).toContain(counter);
  expect(project.events('blast_radius_exceeded')).toMatchObject([{ scope: 'phase', counter, count, limit }]);
  expect([names(project), project.read('workspace/a')]).toEqual([['a', 'b'], '2']);
  expect(model.requests).toHaveLength(5);
});

test('counts carry over attempts and resumes, until the limit is raised', async () => {
  const model = await serveModel({ worker: ({ nth }) => [accept, write(`f${nth}`, 'x'), done()] });
  const phases = (limit: number) => [
    work({ blast_radius: { max_files_touched: limit }, verify: gate('test $(ls | wc -l) = 3', { max_attempts: 2 }) }),
  ];
  const project = makeProject(model, phases(2));
  exits(await project.run(), 2);
  expect(stopOf(project)).toBe('gate_failed');
  exits(await project.resume(), 2);
  expect([stopOf(project), names(project).length]).toEqual(['blast_radius', 2]);
  project.write({ 'workflow.yaml': { schema_version: 1, name: 'case', phases: phases(3) } });
  exits(await project.resume(), 0);
});

test.each([
  ['phases in turn', {}],
  ['parallel folders', { parallel: 'g' }],
  ['parallel forks', { parallel: 'g', merge: true }],
])("the run's limit holds across %s", async (_, fields) => {
  const model = await serveModel({ worker: ({ task }) => [accept, shell(`touch ${task}1 ${task}2`), done()] });
  const phases = ['a', 'b', 'c'].map((name) => work({ name, task: name, ...fields }));
  const project = makeProject(model, [], workflow(phases, { max_files_touched: 5 }));
  exits(await project.run(), 2);
  expect(project.events('blast_radius_exceeded')).toMatchObject([{ scope: 'run', count: 6, limit: 5 }]);
  expect(project.events('blast_radius_usage').map(({ run_files }) => run_files)).toEqual([2, 4]);
});

test('a check is metered, and litter is not', async () => {
  const model = await serveModel({ worker: [accept, shell('mkdir __pycache__; touch __pycache__/a.pyc x'), done()] });
  const project = makeProject(model, [work({ blast_radius: { max_files_touched: 1 }, verify: gate('touch y') })]);
  exits(await project.run(), 2);
  expect(project.events('blast_radius_exceeded')).toMatchObject([{ operation: 'check:tests', count: 2 }]);
  expect(names(project)).toEqual(['x']);
});

test('kill -9 in the middle of a restore loses nothing', async () => {
  const model = await serveModel({ worker: [accept, shell('rm -r d; echo x > a; echo x > z; touch new'), done()] });
  const files = Object.fromEntries(['a', 'd/one', 'd/two', 'z'].map((name) => [`workspace/${name}`, name]));
  const project = makeProject(model, [work({ blast_radius: { max_files_touched: 1 } })], {
    ...files,
    'die.mjs': `import fs from 'node:fs';
      const rename = fs.renameSync;
      fs.renameSync = (from, to) =>
        String(to).endsWith('/workspace/d/two') ? process.kill(process.pid, 'SIGKILL') : rename(from, to);`,
  });
  const before = picture(project.path('workspace'));
  project.env.NODE_OPTIONS = `--import ${pathToFileURL(project.path('die.mjs'))}`;
  expect((await project.run()).code).toBeNull();
  expect([project.read('workspace/a'), project.read('workspace/z')]).toEqual(['a', 'x\n']);
  project.env.NODE_OPTIONS = '';
  exits(await project.resume(), 2);
  expect(stopOf(project)).toBe('blast_radius');
  expect(picture(project.path('workspace'))).toEqual(before);
});

const FREE = ['a', 'b', 'd', 'd/a', 'd/e', 'd/e/f', 'void', 'link', 'cfg', 'lib'];
const DENIED = ['cfg/prod/app', 'cfg/prod/new', 'x.lock', 'd/y.lock', 'lib/bobs', 'spec/one', 'spec/new', 'lib/.env'];
const isDenied = (name: string) => /^cfg\/prod\/|\.lock$|^lib\/bobs$|^spec(\/|$)|(^|\/)\.env$/.test(name);
const path = fc.constantFrom(...FREE, ...DENIED);
const operation = fc.oneof(
  fc.tuple(fc.constantFrom('mv', 'cp -a', 'ln -f', 'ln -sfn'), path, path).map((words) => words.join(' ')),
  fc
    .tuple(
      fc.constantFrom('rm -rf', 'mkdir -p', 'chmod 700', 'chmod 775', 'touch', "printf '\\0\\377' >>", ': >'),
      path,
    )
    .map((words) => words.join(' ')),
);
const command = fc
  .array(operation, { minLength: 2, maxLength: 8 })
  .map((all) => all.map((one) => `(${one}); `).join(''));

test('whatever commands do, no denied path changes and a breach restores the exact state', async () => {
  const property = fc.asyncProperty(fc.array(command, { minLength: 4, maxLength: 6 }), async (commands) => {
    const pictures: Record<string, string>[] = [];
    const plays = commands.map((text, at) => () => {
      pictures.push(picture(project.path('workspace')));
      return shell(text + (at === commands.length - 1 ? 'head -c 20000 /dev/zero > big' : 'true'));
    });
    const seeds = ['a', 'd/a', 'd/e/f', 'cfg/prod/app', 'x.lock', 'lib/bobs', 'spec/one', 'lib/.env'];
    const phase = work({ blast_radius: { max_bytes_written: 10_000 }, verify: gate('true', { protect: ['spec'] }) });
    const project: TestProject = makeProject(await serveModel({ worker: [accept, ...plays] }), [phase], {
      ...Object.fromEntries(seeds.map((name) => [`workspace/${name}`, `text of ${name}`])),
      'OWNERSHIP.yaml': { lanes: { operator: ['cfg/prod/*', '*.lock'] }, files: { 'lib/bobs': 'bob' } },
      '.harnessieignore': '.env\n',
    });
    fs.mkdirSync(project.path('workspace/void'), 0o750);
    fs.symlinkSync('d/a', project.path('workspace/link'));
    exits(await project.run(), 2);
    expect(stopOf(project)).toBe('blast_radius');
    expect(pictures).toHaveLength(commands.length);
    expect(picture(project.path('workspace'))).toEqual(pictures.at(-1));
    const denied = pictures.map((each) => Object.entries(each).filter(([name]) => isDenied(name)));
    for (const each of denied) expect(each).toEqual(denied[0]);
  });
  await fc.assert(property, { seed: 3, numRuns: 15, endOnFailure: true });
});
