import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { expect, test } from 'vitest';
import { stopOf } from './fixtures/cases.ts';
import { picture } from './fixtures/picture.ts';
import { accept, call, done, read, serveModel, shell, verdict, write } from './support/model-server.ts';
import { exits, gate, makeProject, work } from './support/project.ts';

const protect = ['tests', '**/conftest.py'];
const TESTS = { 'workspace/tests/run.sh': 'test -e fixed\n' };

test('a worker can neither change, remove nor add what judges it', async () => {
  const model = await serveModel({
    worker: [
      accept,
      write('tests/run.sh', 'true'),
      call('edit_file', { path: 'tests/run.sh', old_text: 'test -e fixed', new_text: 'true' }),
      shell('echo true > tests/run.sh; rm -rf tests; mv tests old; touch tests/new conftest.py; true'),
      done(),
    ],
  });
  const project = makeProject(model, [work({ verify: gate('sh tests/run.sh', { protect }) })], TESTS);
  const before = picture(project.path('workspace'));
  exits(await project.run(), 2);
  expect(stopOf(project)).toBe('gate_failed');
  expect(picture(project.path('workspace'))).toEqual(before);
  expect(project.events('refusal').map(({ error }) => error)).toEqual(Array(3).fill('protected_path'));
});

test('a check cannot swap a protected file and put it back, however many there are', async () => {
  const many = Object.fromEntries(Array.from({ length: 60 }, (_, at) => [`workspace/t${at}.spec`, 'false\n']));
  const check = 'echo true > t7.spec; sh t7.spec; code=$?; echo false > t7.spec; exit $code';
  const project = makeProject(await serveModel(), [work({ verify: gate(check, { protect: ['*.spec'] }) })], many);
  exits(await project.run(), 2);
  expect(project.events('check')).toMatchObject([{ passed: false, exit_code: 1 }]);
});

test('a check that exits 0 fails when its change was refused', async () => {
  const project = makeProject(await serveModel(), [work({ verify: gate('touch conftest.py', { protect }) })]);
  expect(exits(await project.run(), 2).stdout).toContain('protected_path');
  expect(project.events('check')).toMatchObject([{ passed: false, exit_code: 0 }]);
  expect(project.has('workspace/conftest.py')).toBe(false);
});

test.each([
  ['is void if it swaps a protected file', 'cp tests/run.sh x; echo true > tests/run.sh; cp x tests/run.sh', 2],
  ['is void if it adds one', 'touch conftest.py', 2],
  ['may leave caches beside them', 'mkdir tests/__pycache__; touch tests/__pycache__/a.pyc out.xml', 0],
])('a check on a merged result %s', async (_, deed, code) => {
  const model = await serveModel({ worker: [accept, ({ task }) => write(/file-./.exec(task)?.[0] ?? '', ''), done()] });
  const verify = gate(`if [ -e file-a -a -e file-b ]; then ${deed}; fi`, { protect });
  const phases = ['a', 'b'].map((name) => work({ name, task: `file-${name}`, parallel: 'g', merge: true, verify }));
  const project = makeProject(model, phases, TESTS);
  const { stdout } = exits(await project.run(), code);
  expect([stdout.includes('The run is void'), project.has('workspace/file-a')]).toEqual([code === 2, code === 0]);
});

const SECRET = 'tangerine-umbrella';
const HIDDEN = {
  '.harnessieignore': '.env\nconf/private.txt\nkeys/\n',
  'workspace/.env': SECRET,
  'workspace/conf/private.txt': SECRET,
  'workspace/keys/one': SECRET,
  'workspace/open': 'tangerine-in-the-open',
};
const PRYING = [
  read('.env'),
  call('search_files', { pattern: 'tangerine' }),
  read('alias'),
  shell('cat .env conf/private.txt keys/one alias open; grep -r tangerine .; true'),
  shell('ln -s keys door; ln .env hard; cp -r conf copy; cat door/one hard copy/*; true'),
  read('door/one'),
  shell('mv conf moved; mv .env env; mv keys k; true'),
  shell('cat moved/* env k/*; git show HEAD:.env; git log -p; true'),
];

test.each([
  ['in the workspace', {}],
  ['in a fork', { parallel: 'g', merge: true }],
])('no tool, command, check or verifier reads an unreadable file %s', async (_, fields) => {
  const edit = call('edit_file', { path: '.env', old_text: 'tangerine', new_text: 'x' });
  const model = await serveModel({
    worker: [accept, ...PRYING, edit, call('list_files', { path: 'keys' }), write('.env', 'x'), done()],
    verifier: [...PRYING, verdict()],
  });
  const verify = gate('cat .env keys/one; true', { verifier: 'judge' });
  const project = makeProject(model, [work({ verify, ...fields })], HIDDEN);
  fs.symlinkSync('.env', project.path('workspace/alias'));
  const script = 'git init -q && git add -A && git -c user.name=t -c user.email=t@example.com commit -qm first';
  execFileSync('sh', ['-c', script], { cwd: project.path('workspace'), env: project.env });
  exits(await project.run(), 0);
  for (const role of ['worker', 'verifier'] as const) {
    expect(model.seen(role)).toContain('tangerine-in-the-open');
    expect(model.seen(role)).toContain('unreadable_path');
  }
  expect(model.seen()).not.toContain(SECRET);
  expect(JSON.stringify(picture(project.path('runs')))).not.toContain(SECRET);
  for (const path of ['.env', 'conf/private.txt', 'keys/one']) expect(project.read(`workspace/${path}`)).toBe(SECRET);
});

test.each([
  ['no list', {}],
  ['a list that names other files', { '.harnessieignore': 'customers/\n!fixture.pem\n' }],
])('a project with %s still hides environment files and keys', async (_, list) => {
  const model = await serveModel({ worker: [accept, read('.env'), shell('cat .env tls/* fixture.pem'), done()] });
  const files = { 'workspace/.env': SECRET, 'workspace/tls/a.key': SECRET, 'workspace/fixture.pem': 'let-through' };
  exits(await makeProject(model, [work()], { ...files, ...list }).run(), 0);
  expect(model.seen()).not.toContain(SECRET);
  expect(model.seen().includes('let-through')).toBe('.harnessieignore' in list);
});

test('git stays usable when it never stored an unreadable file', async () => {
  const model = await serveModel({ worker: [accept, shell('git show HEAD:open'), done()] });
  const project = makeProject(model, [work()], HIDDEN);
  const script = 'git init -q && git add open && git -c user.name=t -c user.email=t@example.com commit -qm first';
  execFileSync('sh', ['-c', script], { cwd: project.path('workspace'), env: project.env });
  exits(await project.run(), 0);
  expect(model.requests.at(-1)?.last).toContain('tangerine-in-the-open');
});
