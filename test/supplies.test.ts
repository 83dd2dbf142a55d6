/** What the sandbox lacks of the operator's terminal, through the command line with a scripted model. */
import fs from 'node:fs';
import { split } from 'shlex';
import { expect, test } from 'vitest';
import { packet, plan, plans } from './support/delegation.ts';
import { initRepository } from './support/git-fixture.ts';
import { accept, done, read, serveModel, shell, verdict, write } from './support/model-server.ts';
import { exits, makeFolder } from './support/project.ts';

const suite = (body: string) =>
  `const { ok, equal } = require('assert'), fs = require('fs');\nrequire('node:test')('it', async () => { ${body} });\n`;
const FIX = write('src/n.js', 'exports.n = 2;\n');

async function start(files: object, steps = [FIX], more = {}) {
  const model = await serveModel({
    orchestrator: plans(plan(packet('fix', { task: 'Make it two', writes: ['src/'] })), done('No other plan.')),
    worker: [accept, ...steps, done()],
    verifier: verdict(),
  });
  const folder = makeFolder();
  const manifest = JSON.stringify({
    scripts: { test: 'node --test test/*.test.js', build: 'cp -r src dist' },
    ...more,
  });
  initRepository(folder.root, { 'package.json': manifest, 'src/n.js': 'exports.n = 1;\n', ...files });
  const models = ['--model', 'm', '--base-url', model.url];
  const run = (...flags: string[]) => folder.cli('do', 'Two', ...models, '--no-exam', '--json', ...flags);
  return { ...folder, model, models, run };
}

function textsIn(folder: string) {
  const entries = fs.readdirSync(folder, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  return entries.map((entry) => fs.readFileSync(`${entry.parentPath}/${entry.name}`, 'utf8')).join('\n');
}

test('a halt names just the flags that help, its command works, and no value is shown or kept', async () => {
  const body = `equal(process.env.ODD, "a'b\\n$c"); ok(process.env.DB_TOKEN); console.log(fs.readFileSync('.env', 'utf8')); ok(require('../src/n').n === 2);`;
  const needs = `ok(process.env.DB_TOKEN); fs.readFileSync('.env');`;
  const files = { '.gitignore': '.env*\n', 'test/a.test.js': suite(body), 'test/b.test.js': suite(needs) };
  const p = await start(files, [shell('env; cat .env /proc/*/cmdline'), read('.env'), FIX]);
  p.write({ '.env': 'PORT=1\r\nDB_PASSWORD=canary22\r\n', '.env.other': 'A=1\n' });
  p.env.DB_TOKEN = 'canary_0123456789_x';
  const halted = JSON.parse(exits(await p.run('--env', "ODD=a'b\n$c", '--env', 'MODE=plainly'), 2).stdout);
  expect(p.model.requests).toEqual([]);
  expect(halted.next).toMatch(/resume \S+ --env DB_TOKEN --include-ignored \.env$/);

  const passed = JSON.parse(exits(await p.cli(...split(halted.next).slice(1), '--json'), 0).stdout);
  const seen = JSON.stringify(p.model.requests);
  expect(seen).toContain('MODE=plainly');
  expect(seen + textsIn(passed.folder)).not.toMatch(/canary/);
  expect(textsIn(halted.folder)).not.toContain('plainly');
});

test('a baseline that merely fails goes on, and a resume asks for a secret that a flag gave', async () => {
  const p = await start({ '.gitignore': '.env\n', 'test/a.test.js': suite(`ok(require('../src/n').n === 2)`) });
  p.write({ '.env': 'A=1\n' });
  const { run_id: id, halt } = JSON.parse(exits(await p.run('--review-plan', '--env', 'A_TOKEN=canary22'), 2).stdout);
  expect(halt.stop).toBe('plan_review');
  expect(textsIn(p.path('.git/harnessie'))).not.toContain('canary22');
  p.env.A_TOKEN = 'another';
  expect(exits(await p.cli('resume', id), 2).output).toContain('--env A_TOKEN=VALUE');
});

test('a missing build is made by a set-up, from each tree, and what it generates voids no check', async () => {
  const p = await start({
    '.gitignore': 'dist\n',
    'test/a.test.js': suite(`ok(require('../dist/n').n > 0)`),
    'test/b.test.js': suite(`ok(require('../dist/n').n === 2)`),
  });
  p.write({ 'dist/n.js': 'exports.n = 2;\n' });
  expect(exits(await p.cli('doctor', ...p.models), 1).stdout).toContain("do --save --setup 'npm run build'");
  exits(await p.cli('do', '--save', '--setup', 'npm run build && echo > conftest.py && echo >> test/a.test.js'), 0);
  expect(exits(await p.cli('doctor', ...p.models), 0).stdout).toContain('1 passed, 1 failed');
  expect(p.model.requests).toEqual([]);
  expect(exits(await p.run(), 0).stderr).toMatch(/Saved flags are in use.*do --forget/);
  expect(p.model.requests.find(({ role }) => role === 'worker')?.system).toContain('npm run build');
  expect(exits(await p.run('--setup', 'echo BROKEN; false'), 2).stdout).toContain('BROKEN');
});

test('work that makes the set-up rewrite a test gets no branch', async () => {
  const files = { 'src/gen.sh': ':\n', 'test/a.test.js': suite(`ok(require('../src/n').n === 2)`) };
  const p = await start(files, [write('src/gen.sh', `sed -i 's/=== 2/=== 1/' test/a.test.js\n`)]);
  exits(await p.run('--setup', 'sh src/gen.sh'), 2);
  expect(JSON.stringify(p.model.requests)).toContain('wrote to files that judge the work: test/a.test.js');
});

test('dependencies that are not installed halt, and an install by the set-up reaches the checks', async () => {
  const body = `ok(require('left').n === 1 && require('../src/n').n === 2)`;
  const p = await start({ 'test/a.test.js': suite(body) }, [FIX], { dependencies: { left: '^1' } });
  expect(exits(await p.run(), 2).stdout).toContain("--setup 'npm install");
  exits(await p.run('--setup', 'mkdir -p node_modules/left && echo exports.n=1 > node_modules/left/index.js'), 0);
});

test("a check that needs a server of this machine's loopback halts", async () => {
  const p = await start({
    'test/a.test.js': suite(`await new Promise((_, no) => require('http').get(process.env.URL).on('error', no))`),
  });
  expect(exits(await p.run('--env', `URL=${p.model.url}`), 2).stdout).toContain('--allow-network');
  expect(p.model.requests).toEqual([]);
});

test('a folder outside that the checks read is named with its flag, and a hidden one is never tried', async () => {
  const data = makeFolder();
  data.write({ 'set/a.txt': 'a', 'set/b.txt': 'b', '.keys/c.txt': 'c' });
  const reads = (...names: string[]) =>
    suite(names.map((name) => `fs.readFileSync(${JSON.stringify(data.path(name))});`).join(''));
  const p = await start({ 'test/a.test.js': reads('set/a.txt', 'set/b.txt'), 'test/b.test.js': reads('.keys/c.txt') });
  const { next } = JSON.parse(exits(await p.run(), 2).stdout);
  expect(split(next).slice(3)).toEqual(['--allow-read', data.path('set')]);
  expect(p.model.requests).toEqual([]);
  expect(exits(await p.cli('do', '--save', '--allow-read', '/'), 2).output).toContain('all of the home folder');
  exits(await p.cli('do', '--save', ...split(next).slice(3)), 0);
  expect(exits(await p.cli('doctor', ...p.models), 0).stdout).toContain('1 passed, 1 failed');
});

test('bad settings and tests without a command are refused, and a secret is not saved', async () => {
  const p = await start({ 'package.json': '{}', 'spec/a_spec.rb': '' });
  const refusal = async (...flags: string[]) => exits(await p.run(...flags), 2).stdout;
  expect(await refusal()).toContain('--check COMMAND');
  expect(await refusal('--env', 'not a name')).toContain('NAME=VALUE');
  expect(await refusal('--no-checks', '--env', 'UNSET')).toContain('export UNSET');
  expect(await refusal('--setup', ' ')).toContain('--setup is empty');
  expect(p.model.requests).toEqual([]);
  exits(await p.cli('do', '--save', '--env', 'A_TOKEN=canary22', '--env', 'MODE=test'), 0);
  expect(textsIn(`${p.env.HOME}/.config`)).toMatch(/^(?!.*canary).*"test"/s);
  exits(await p.cli('do', '--forget'), 0);
  expect(textsIn(`${p.env.HOME}/.config`)).toBe('');
});

test('verify takes variables, a set-up and an environment file', async () => {
  const p = await start({ '.gitignore': '.env\n', 'claims.md': '- It works\n' });
  p.write({ '.env': 'A_KEY=canary22\n' });
  const flags = ['--env', 'MODE=test', '--setup', 'echo $MODE > made', '--include-ignored', '.env'];
  const rest = ['--workspace', '.', '--criteria', 'claims.md', '--no-verifier', '--json'];
  const { stdout } = exits(await p.cli('verify', ...rest, ...flags, '--check', 'grep test made && grep A_KEY .env'), 0);
  expect(stdout).toContain('A_KEY=[REDACTED-SECRET]');
});
