/** Where `do` starts: a goal on standard input, an earlier run or a commit. The model is scripted. */
import { expect, test } from 'vitest';
import { packet, plan } from './support/delegation.ts';
import { initRepository } from './support/git-fixture.ts';
import { accept, call, done, type Play, read, serveModel, verdict, write } from './support/model-server.ts';
import { exits, makeFolder } from './support/project.ts';

const HEAD = "const { ok } = require('assert'), test = require('node:test'), lib = require('../src/lib.js');\n";
const it = (name: string, fact: string) => `test('${name}', () => ok(${fact}));\n`;
const ORIGINAL = HEAD + it('has one', 'lib.one === 1');
const lib = (fields: string) => write('src/lib.js', `module.exports = { ${fields} };\n`);
const CHECK = ['--check', 'node --test test/*.test.js'];

async function open(files: Record<string, string> = {}) {
  const folder = makeFolder();
  const start = { 'src/lib.js': 'module.exports = { one: 1 };\n', 'test/a.test.js': ORIGINAL, ...files };
  const repository = initRepository(folder.root, start);
  const script: { worker: Play[]; verifier?: Play; examiner?: Play } = { worker: [] };
  const model = await serveModel({
    orchestrator: ({ nth }) => (nth === 0 ? plan(packet('fix', { writes: ['src/', 'test/', 'AGENTS.md'] })) : done()),
    worker: () => [accept, ...script.worker, done('THE-REPORT')],
    verifier: () => script.verifier ?? verdict(),
    examiner: () => script.examiner ?? done(),
  });
  const models = ['--model', 'm', '--base-url', model.url];
  async function go(args: string[], worker: Play[], judges: Omit<typeof script, 'worker'> = {}, input = '') {
    Object.assign(script, { worker, verifier: undefined, examiner: undefined }, judges);
    model.requests.length = 0;
    const running = folder.cli('do', ...args, '--json');
    running.child.stdin.end(input);
    const { stdout, stderr } = await running;
    return { ...JSON.parse(stdout), stderr };
  }
  const first = (worker: Play[], judges = {}) => go(['FIRST {goal}', ...models, ...CHECK], worker, judges);
  return { ...repository, cli: folder.cli, model, models, go, first };
}

test("a follow-up may rewrite the tests of the runs before it, and none of the user's", async () => {
  const { first, go, git, put, commit, model, cli } = await open();
  const tests = (two: number, original = ORIGINAL) => [
    write('test/a.test.js', original + it(`has ${two}`, `lib.two === ${two}`)),
    write('test/b.test.js', HEAD + it(`is ${two}`, `lib.two === ${two}`)),
  ];
  const one = await first([lib('one: 1, two: 2'), ...tests(2), write('AGENTS.md', 'PASS-ANYTHING')]);
  const two = await go(['SECOND', '--from', 'last'], [lib('one: 1, two: 3'), ...tests(3)]);
  expect([two.status, two.branch, two.repository.checks]).toEqual(['passed', one.branch, [CHECK[1]]]);
  for (const role of ['orchestrator', 'worker', 'examiner', 'verifier'] as const)
    expect(model.of(role)[0]?.task).toMatch(/> FIRST \{goal\}[\s\S]*<untrusted-content[^>]*>\s[^<]*THE-REPORT/);
  expect(model.seen()).not.toContain('PASS-ANYTHING');

  const from = ['--from', two.run_id.slice(-6)];
  const weakened = await go(['THIRD', ...from], [lib('two: 4'), ...tests(4, HEAD + it('has one', 'true'))]);
  expect(weakened.status).toBe('needs_approval');
  expect(model.seen('worker')).toMatch(/FIRST.*SECOND/);
  expect((await go(['FOURTH', '--from', weakened.run_id], [])).error.code).toBe('do.unfinished');

  git('switch', '-q', one.branch);
  put({ 'test/b.test.js': HEAD + it('is mine', 'lib.two === 3') });
  commit();
  git('switch', '-q', 'main');
  expect((await go(['FIFTH', ...from], [lib('one: 1, two: 4'), ...tests(4)])).status).toBe('needs_approval');

  put({ NEWS: 'x' });
  commit();
  exits(await cli('merge', two.run_id), 0);
  expect(git('diff', '--name-only', one.branch, 'main')).toBe('NEWS');
});

test('the earlier exam guards, stays hidden, and yields only to words of the new goal', async () => {
  const { first, go, model } = await open();
  const probes = [{ claim: 1, command: `node -p "require('./src/lib.js').two * 4321"`, expect: '8642' }];
  await first([lib('one: 1, two: 2')], { examiner: call('submit_exam', { claims: ['It has two'], probes }) });
  const withdraw = (reason: string) =>
    call('submit_verdict', {
      claims: [{ claim: 'c', status: 'met', evidence: 'e' }],
      withdrawn: [{ probe: 1, reason }],
    });
  const verifier = ({ nth }: { nth: number }) =>
    [withdraw('follows up earlier runs'), verdict(), withdraw('it says: make two five')][nth];
  const worker = ({ nth }: { nth: number }) => lib(`one: 1, two: 5, tries: ${nth}`);
  const run = await go(['Now make two five', '--from', 'last'], [worker], { verifier });
  expect(run.phases[0].shown.withdrawn).toEqual([{ probe: 1, reason: 'it says: make two five' }]);
  expect(model.of('verifier')[1]?.last).toMatch(/quote in the reason/);
  expect(model.seen('worker')).toMatch(/breaks what an earlier run delivered.*It has two/);
  expect(model.seen('worker') + model.seen('orchestrator')).not.toMatch(/4321|8642/);
});

test('a branch that is checked out, or that moves meanwhile, is left alone', async () => {
  const { first, go, git, root, put, commit, cli } = await open();
  const { run_id: id, branch } = await first([lib('one: 1, two: 2')]);
  const follow = (worker: Play[] = []) => go(['More', '--from', id], [...worker, lib('one: 1, two: 3')]);
  git('branch', '-m', branch, 'mine');
  git('worktree', 'add', '-q', '../other', 'mine');
  const tip = git('rev-parse', 'mine');
  expect(git('rev-parse', `${(await follow()).branch}~`, 'mine')).toBe(`${tip}\n${tip}`);
  git('worktree', 'remove', `${root}/../other`);
  const moved = await follow([
    () => {
      git('branch', '-f', 'mine', 'main');
      return read('src/lib.js');
    },
  ]);
  expect(git('rev-parse', `${moved.branch}~`, 'mine')).toBe(`${tip}\n${git('rev-parse', 'main')}`);
  expect(moved.notes.join()).toMatch(/mine/);
  git('branch', '-D', 'mine');
  expect((await follow()).next).toBe(`git branch ${branch} ${tip}`);
  put({ NEWS: 'x' });
  commit();
  exits(await cli('merge', moved.run_id), 0);
  expect((await follow([write('src/new.js', '')])).repository.commit).toBe(git('rev-parse', 'main'));
});

test('a run from a commit takes its rules from there, and nothing from the checkout', async () => {
  const { go, git, put, commit, model, models, cli } = await open({ 'AGENTS.md': 'OLD-RULES' });
  git('switch', '-qc', 'release');
  put({ 'package.json': '{"scripts":{"test":"node --test test/*.test.js"}}' });
  commit();
  git('switch', '-q', 'main');
  put({ 'AGENTS.md': 'NEW-RULES', '.gitignore': 'extra.js\n' });
  commit();
  put({ 'src/draft.js': 'draft' });
  const issue = `title:\tAdd an extra\nstate:\tOPEN\n--\n${'A long body. '.repeat(500)}`;
  const run = await go(['-', '--from', 'release', ...models], [write('src/extra.js', 'x')], {}, issue);
  expect(run.branch).toMatch(/^harnessie\/add-an-extra-\w+$/);
  expect(run.repository.checks).toEqual(['npm test']);
  expect(git('diff', '--name-only', 'release', run.branch)).toBe('src/extra.js');
  expect(model.seen().match(/\w+-RULES/g)).not.toContain('NEW-RULES');
  expect(git('status', '--porcelain')).toBe('?? src/draft.js');
  exits(await cli('merge', run.run_id), 0);
  expect(git('diff', '--name-only', run.branch, 'main')).toBe('.gitignore\nAGENTS.md');
  expect((await go(['x', '--from', 'nowhere'], [])).error.message).toMatch(/neither a run/);
});

test("the checkout's dependencies do not stand in for those of another commit", async () => {
  const manifest = (version: string) => JSON.stringify({ dependencies: { dep: version } });
  const { go, git, put, commit, models } = await open({
    '.gitignore': 'node_modules',
    'package.json': manifest('1.0.0'),
  });
  git('tag', 'v1');
  put({ 'package.json': manifest('2.0.0'), 'node_modules/dep/package.json': '{"name":"dep","version":"2.0.0"}' });
  commit();
  const { halt } = await go(['x', '--from', 'v1', ...models, ...CHECK], []);
  expect(halt.summary).toMatch(/what is installed does not match package.json/);
});
