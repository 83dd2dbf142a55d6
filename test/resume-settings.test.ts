/** A halt on a setting, the command that it prints, and the work that is kept. The model is scripted. */
import fs from 'node:fs';
import { split } from 'shlex';
import { expect, test } from 'vitest';
import { listWantedHosts } from '../src/change/install-hosts.ts';
import { resume } from '../src/index.ts';
import { packet, plan } from './support/delegation.ts';
import { initRepository } from './support/git-fixture.ts';
import { accept, done, serveModel, verdict, write } from './support/model-server.ts';
import { exits, makeFolder } from './support/project.ts';

const suite = (tests: Record<string, string>) =>
  Object.entries(tests)
    .map(([name, body]) => `require('node:test')('${name}', () => require('assert').ok(${body}));\n`)
    .join('');
const IS_TWO = `require('../src/n').n === 2`;
const FIX = write('src/n.js', 'exports.n = 2;\n');
const manifest = (more = {}) => JSON.stringify({ scripts: { test: 'node --test test/*.test.js' }, ...more });

async function start(files: object = {}, steps = [FIX], writes = ['src/']) {
  const model = await serveModel({
    orchestrator: plan(packet('fix', { task: 'Make it two', writes })),
    worker: [accept, ...steps, done()],
    verifier: verdict(),
  });
  const folder = makeFolder();
  initRepository(folder.root, {
    'package.json': manifest(),
    '.gitignore': 'data\nnode_modules\n',
    'src/n.js': 'exports.n = 1;\n',
    'test/a.test.js': suite({ two: IS_TWO }),
    ...files,
  });
  const cli = async (exit: number, ...args: string[]) =>
    JSON.parse(exits(await folder.cli(...args, '--json'), exit).stdout);
  const halt = (...flags: string[]) =>
    cli(2, 'do', 'Two', '--model', 'm', '--base-url', model.url, '--no-exam', ...flags);
  const turns = () => model.requests.filter(({ role }) => role === 'worker').length;
  return { ...folder, model, cli, halt, turns };
}

const logOf = ({ folder }) => fs.readFileSync(`${folder}/events.jsonl`, 'utf8');
const changesOf = (run) =>
  logOf(run)
    .split('\n')
    .filter((line) => line.includes('"settings_changed"'))
    .map((line) => JSON.parse(line).settings);

test('settings last, a bad one changes nothing, and the kept work passes with no new turn', async () => {
  const p = await start();
  p.write({ 'data/x': 'needed\n' });
  const check = 'npm test && test -f data/x && echo $A_TOKEN | grep -q right && ! test -f src/later.js';
  const halted = await p.halt('--check', check, '--env', 'A_TOKEN=canary_wrong');
  const [before, turns] = [logOf(halted), p.turns()];
  const at = { root: p.root, env: p.env, runId: 'last', passEnv: ['A_TOKEN=canary_wrong'] };
  for (const bad of [{ includeIgnored: ['missing'] }, { allowRead: ['/no/such'] }, { includeIgnored: ['../'] }])
    await expect(resume({ ...at, ...bad, unprotect: ['test'] })).rejects.toThrow(/not/);
  expect(logOf(halted)).toBe(before);

  p.write({ 'src/later.js': '', 'src/n.js': 'exports.n = 7;\n' });
  const right = { ...at, passEnv: ['A_TOKEN=canary_right'] };
  const stop = new AbortController();
  const onStart = () => stop.abort();
  expect((await resume({ ...right, includeIgnored: ['data'], signal: stop.signal, onStart })).status).toBe(
    'interrupted',
  );
  const passed = await resume(right);
  expect([passed.status, p.turns()]).toEqual(['passed', turns]);
  expect(changesOf(passed)).toEqual([{ include_ignored: ['data'], env: ['A_TOKEN'] }]);
  expect(logOf(passed)).not.toContain('canary');
  await expect(resume({ ...right, checks: ['true'] })).rejects.toMatchObject({ code: 'do.finished' });
});

test('an unclear --allow-failing gives way to the tests that it fits', async () => {
  const p = await start({ 'test/b.test.js': suite({ 'flaky one': 'false', 'flaky other': 'false' }) });
  const halted = await p.halt('--allow-failing', 'flaky', '--allow-failing', 'nothing like it');
  const passed = await p.cli(0, ...split(halted.next).slice(1));
  expect(changesOf(passed)).toEqual([
    { allow_failing: ['test/b.test.js > flaky one', 'test/b.test.js > flaky other'] },
  ]);
});

test('an install that has no network names the host that it asked for', async () => {
  const adding = write('package.json', manifest({ dependencies: { a: '1.0.0' } }));
  const p = await start({ '.npmrc': 'registry=https://packages.invalid/\n' }, [FIX, adding], ['src/', 'package.json']);
  const { next, run_id: id } = await p.halt();
  expect(next).toBe(`harnessie resume ${id} --allow-host packages.invalid`);
});

test.each([
  [
    '[The network allowlist refused: a.example:443, b.example:8443. Only the operator can add a host.]',
    ['a.example'],
    ['b.example:8443'],
  ],
  ['npm error request to https://me:secret@a.example/x failed: cache mode', false, ['a.example']],
  ['request to https://*.a.example/x failed', false, []],
  ['request to https://a.example/x failed', true, []],
])('the hosts wanted in %j', (output, network, hosts) => {
  expect(listWantedHosts(output, network)).toEqual(hosts);
});
