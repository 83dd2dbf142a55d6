// Saves runs of `do` that a release made, for saved-do.test.ts. The model is scripted.
// Usage: node test/saved/make-do.mjs BUILT_CHECKOUT_OF_THE_RELEASE NAME. Never remake a released archive.
import { execFileSync, spawnSync } from 'node:child_process';
import fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { atFixedPlace, done, PLACE, script, turn } from './do-setting.mjs';

const [release, name] = process.argv.slice(2);
if (!release || !name) throw new Error('Usage: node test/saved/make-do.mjs BUILT_CHECKOUT_OF_THE_RELEASE NAME');
const top = fs.mkdtempSync(join(tmpdir(), 'harnessie-saving-'));

const work = (id) => [turn('accept_task'), turn('run_shell', { command: `echo mark >> ${id}` }), done];
const packet = (id, needs) => ({
  id,
  task: `Write ${id}`,
  acceptance: [`${id} exists`],
  out_of_scope: [],
  writes: [id],
  needs,
  checks: [],
});
const files = {
  'models.yaml': {
    schema_version: 1,
    tiers: { mid: { provider: 'mock', model_id: 'scripted', script: 'script.yaml' } },
    routing: { default: { tier: 'mid', effort: 'medium' } },
  },
  'script.yaml': script(
    {
      when: { role: 'orchestrator' },
      turns: [turn('submit_packets', { packets: [packet('a', []), packet('b', ['a'])] })],
    },
    { when: { packet: 'a' }, turns: work('a') },
    // Dear, so that a ceiling can stop the run here.
    { when: { packet: 'b' }, turns: work('b').map((each) => ({ ...each, input_tokens: 100_000 })) },
  ),
};

function cli(folder, expected, args, more = {}) {
  const env = { PATH: '/usr/local/bin:/usr/bin:/bin', HOME: `${PLACE}/home`, ...more };
  const command = [...atFixedPlace(join(top, folder)), process.execPath, resolve(release, 'dist/cli.js'), ...args];
  const { status, stdout, stderr } = spawnSync('bwrap', command, { env });
  if (status !== expected) throw new Error(`${args.join(' ')} exited with ${status}\n${stdout}${stderr}`);
}

function start(folder, expected, flags, env) {
  const cwd = join(top, folder, 'repository');
  fs.mkdirSync(cwd, { recursive: true });
  for (const [file, value] of Object.entries(files)) fs.writeFileSync(join(top, folder, file), JSON.stringify(value));
  fs.writeFileSync(join(cwd, 'README'), 'Start.\n');
  const git = (...args) => execFileSync('git', args, { cwd });
  git('init', '-qb', 'main', '--template=');
  git('add', '.');
  git('-c', 'user.name=Test', '-c', 'user.email=test@example.invalid', 'commit', '-qm', 'Start');
  cli(folder, expected, ['do', 'Write a and b', '--models', '../models.yaml', '--check', 'cat a b', ...flags], env);
}

function readEvents(folder) {
  const log = fs.readdirSync(join(top, folder), { recursive: true }).find((path) => path.endsWith('/events.jsonl'));
  const lines = fs.readFileSync(join(top, folder, log), 'utf8').split('\n');
  return { id: log.split('/').at(-2), events: lines.slice(0, -1).map((line) => JSON.parse(line)) };
}

start('passed', 0, []);
start('held', 2, ['--review-plan']);
start('approved', 2, ['--review-plan']);
cli('approved', 0, ['approve-plan', readEvents('approved').id]);
start('budget', 2, ['--max-tokens', '90000']);

// The kill follows the append that records the second packet's edit.
const { events } = readEvents('passed');
const edit = events.findIndex(({ kind, key }) => kind === 'operation_end' && key.includes('/packet-b/'));
const append = events.slice(0, edit).filter(({ more }) => !more).length + 1;
const kill = new URL(`../crash/kill.mjs?append=${append}&keep=1`, import.meta.url);
start('killed', 137, [], { NODE_OPTIONS: `--import=${kill}` });

const archive = join(import.meta.dirname, `do-${name}.tar.gz`);
execFileSync('tar', [
  '--owner=0',
  '--group=0',
  '--numeric-owner',
  '--exclude=./*/home',
  '-czf',
  archive,
  '-C',
  top,
  '.',
]);
fs.rmSync(top, { recursive: true });
