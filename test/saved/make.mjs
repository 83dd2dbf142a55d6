// Saves runs in the current format, for saved-formats.test.ts. Run it once for each format version, after a build.
import { execFileSync, spawnSync } from 'node:child_process';
import fs from 'node:fs';
import { dirname, join } from 'node:path';

const CLI = join(import.meta.dirname, '../../dist/cli.js');
const version = Number(process.argv[2]);
if (!version) throw new Error('Usage: node test/saved/make.mjs FORMAT_VERSION');
// A run of `do` records where its checkout is, so the test unpacks it at the same place.
const top = `/tmp/harnessie-format-${version}`;

const turn = (tool, args) => ({ tool, args, input_tokens: 100, output_tokens: 10 });
const done = (report) => turn('task_complete', { report });
const work = (command) => [turn('accept_task'), turn('run_shell', { command }), done('Done.')];
const packet = (id) => ({
  id,
  task: `Write ${id}`,
  acceptance: [`${id} exists`],
  out_of_scope: [],
  writes: [id],
  needs: [],
  checks: [],
});
const stance = (option) => [
  done(JSON.stringify({ stance: 'recommend', option, summary: `Take ${option}.`, objections: [] })),
];
const script = {
  schema_version: 1,
  conversations: [
    {
      when: { role: 'verifier' },
      turns: [turn('submit_verdict', { claims: [{ claim: 'It is there.', status: 'met', evidence: 'Scripted.' }] })],
    },
    { when: { phase: 'decide', agent: 'alice' }, turns: stance('tabs') },
    { when: { phase: 'decide', agent: 'bob' }, turns: stance('spaces') },
    { when: { role: 'orchestrator' }, turns: [turn('submit_packets', { packets: [packet('a'), packet('b')] })] },
    { when: { packet: 'a' }, turns: work('echo mark >> a') },
    { when: { packet: 'b' }, turns: work('echo mark >> b') },
    { when: { phase: 'polish' }, turns: work('echo mark >> c') },
    {
      when: { phase: 'finish' },
      turns: [
        turn('accept_task'),
        turn('read_file', { path: 'contact' }),
        turn('save_fact', { title: 'Indent style', body: 'Tabs were chosen.' }),
        done('Write to [EMAIL_1].'),
      ],
    },
  ],
};
const route = { tier: 'mid', effort: 'medium' };
const models = {
  schema_version: 1,
  tiers: { mid: { provider: 'mock', model_id: 'scripted', script: 'script.yaml' } },
  routing: { default: route },
};
const gate = (command) => ({ checks: [{ name: 'tests', command }] });
const phases = [
  { name: 'build', mode: 'delegate', task: '{goal}', verify: gate('cat a b') },
  { name: 'polish', agent: 'alice', phase_type: 'edit', task: 'Write c', verify: gate('cat c') },
  { name: 'decide', mode: 'adversarial', task: 'Tabs or spaces?', positions: [{ agent: 'alice' }, { agent: 'bob' }] },
  { name: 'finish', agent: 'bob', task: 'Say whom to tell of this: {decide}' },
];

function write(folder, files) {
  for (const [name, value] of Object.entries(files)) {
    fs.mkdirSync(dirname(join(top, folder, name)), { recursive: true });
    fs.writeFileSync(join(top, folder, name), typeof value === 'string' ? value : JSON.stringify(value, null, 1));
  }
}

function cli(folder, expected, args, more = {}) {
  const env = { PATH: '/usr/local/bin:/usr/bin:/bin', HOME: join(top, 'home'), ...more };
  const { status, stdout, stderr } = spawnSync(process.execPath, [CLI, ...args], { cwd: join(top, folder), env });
  if (status !== expected) throw new Error(`${args.join(' ')} exited with ${status}\n${stdout}${stderr}`);
}

const copy = (from, to) => execFileSync('cp', ['-a', from, to], { cwd: top });

fs.rmSync(top, { recursive: true, force: true });
write('project', {
  'agents/orchestrator.md': 'You plan.\n',
  'agents/workers/alice.md': 'You are alice.\n',
  'agents/workers/bob.md': 'You are bob.\n',
  'agents/verifiers/judge.md': 'You judge.\n',
  'config/models.yaml': models,
  'script.yaml': script,
  'config/boundary.yaml': { schema_version: 1, enabled: true },
  'config/tools.yaml': { schema_version: 1, shell: { worker: 'any', verifier: 'any' } },
  'workflow.yaml': { schema_version: 1, name: 'saved', phases },
  'workspace/contact': 'owner@made-up-company.net\n',
});
const kill = new URL('../crash/kill.mjs?append=22&keep=0.5', import.meta.url);
cli('project', null, ['run', 'workflow.yaml', '--goal', 'Write a and b'], { NODE_OPTIONS: `--import=${kill}` });
const [id] = fs.readdirSync(join(top, 'project/runs')).filter((name) => /^\d/.test(name));
copy('project', 'killed');
cli('project', 2, ['resume', id]);
copy('project', 'staged');
cli('project', 0, ['approve-maiden', id, 'polish']);
cli('project', 2, ['resume', id]);
copy('project', 'contested');
cli('project', 0, ['arbitrate', id, 'decide', '--decision', 'Tabs.', '--by', 'operator']);
cli('project', 0, ['resume', id]);
fs.renameSync(join(top, 'project'), join(top, 'passed'));

write('.', { 'models.yaml': models, 'script.yaml': script, 'repository/README': 'Start.\n' });
const identity = ['-c', 'user.name=Test', '-c', 'user.email=test@example.invalid'];
for (const args of [
  ['init', '-qb', 'main', '--template='],
  ['add', '.'],
  [...identity, 'commit', '-qm', 'Start'],
]) {
  execFileSync('git', args, { cwd: join(top, 'repository') });
}
copy('repository', 'agents');
cli('repository', 2, ['do', 'Write a and b', '--models', '../models.yaml', '--check', 'cat a b', '--review-plan']);

// Two outside agents finish without a model, and the ceiling then keeps the verifier's request from being sent.
const agents = ['echo mark > a', 'echo mark > b'].flatMap((command) => ['--agent-command', command]);
const server = ['--model', 'unasked', '--base-url', 'http://127.0.0.1:9/v1', '--max-tokens', '1'];
cli('agents', 2, ['do', 'Write b', '--check', 'cat b', '--no-plan', '--no-exam', ...agents, ...server]);

const archive = join(import.meta.dirname, `format-${version}.tar.gz`);
execFileSync('tar', ['--owner=0', '--group=0', '--numeric-owner', '--exclude=./home', '-czf', archive, '-C', top, '.']);
fs.rmSync(top, { recursive: true });
