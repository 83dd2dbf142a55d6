import { spawn } from 'node:child_process';
import fs from 'node:fs';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { accept, call, done, type Play, serveModel, shell, write } from './support/model-server.ts';
import { CLI, exits, gate, makeProject, type TestProject, work } from './support/project.ts';
import { serveTiers } from './support/tiers.ts';

const save = (title: string) => call('save_fact', { title, body: 'It holds.' });
const expire = (slug = 'old', reason = 'stale') => call('expire_fact', { slug, reason });
const EXPIRING = [accept, save('Old'), expire(), done()];
const rule = { tool: 'expire_fact' };

async function setUp(fields: object = {}, files: Record<string, string | object> = {}, worker: Play = EXPIRING) {
  const model = await serveModel({ worker });
  const project = makeProject(model, [work(fields)], files);
  const kept = (slug = 'old') => project.has(`memory/facts/${slug}.md`);
  const ref = (): string => project.events('approval_denied')[0].ref;
  const answer = (command: string, ...flags: string[]) => project.cli(command, project.runId(), ref(), ...flags);
  const waiting = async () => JSON.parse(exits(await project.cli('inbox', '--json'), 0).stdout).items;
  return { model, project, kept, ref, answer, waiting };
}

describe('a policy', () => {
  test.each([
    ['allows', {}, { allow: [rule] }, 'approval_granted', 'policy-file'],
    ['allows another phase only', {}, { allow: [{ ...rule, phase: 'other' }] }, 'approval_denied', 'default-deny'],
    ['denies what it allows', {}, { allow: [rule], deny: [rule] }, 'approval_denied', 'policy-file'],
    ['denies approve_tools', { approve_tools: ['expire_fact'] }, { deny: [rule] }, 'approval_denied', 'policy-file'],
    ['is silent on approve_tools', { approve_tools: ['expire_fact'] }, {}, 'approval_granted', 'workflow-config'],
  ])('that %s', async (_, fields, policy, kind, source) => {
    const { project, kept } = await setUp(fields, { 'policy.yaml': { schema_version: 1, ...policy } });
    exits(await project.run('--approval-policy', 'policy.yaml'), 0);
    expect(project.events(kind)).toMatchObject([{ source }]);
    expect(kept()).toBe(kind === 'approval_denied');
  });

  test.each(['missing.yaml', 'bad.yaml', 'workspace/policy.yaml'])('%s denies all, and says so first', async (file) => {
    const files = { 'bad.yaml': 'allow: 3', 'workspace/policy.yaml': { schema_version: 1, allow: [rule] } };
    const { project, kept } = await setUp({ approve_tools: ['expire_fact'] }, files);
    const { stderr } = exits(await project.run('--approval-policy', file), 0);
    expect(stderr).toMatch(/^! The approval policy cannot be used/);
    expect(project.events('approval_policy_invalid')[0].problems[0]).toContain(file);
    expect(kept()).toBe(true);
  });

  test.each([
    ['has an unknown key', 'deny: [{tool: run_shell}, {tool: save_fact}]\nalow: []'],
    ['is not YAML', 'deny: [{tool: run_shell}, {tool: save_fact'],
    ['misspells a denial', 'deny: [{tool: save-facts}]'],
    ['is missing', undefined],
  ])('that %s lets nothing act that it may have meant to deny', async (_, text) => {
    const worker = [accept, shell('touch ran'), write('written', ''), save('Old'), call('list_files'), done()];
    const { project, kept } = await setUp({}, text === undefined ? {} : { 'policy.yaml': text }, worker);
    exits(await project.run('--approval-policy', 'policy.yaml'), 0);
    const denied = project.events('approval_denied').map(({ tool }) => tool);
    expect(denied).toEqual(['run_shell', 'write_file', ...(text ? ['save_fact'] : [])]);
    expect([fs.readdirSync(project.path('workspace')), kept()]).toEqual([[], !text]);
  });

  test('that denies write_file denies edit_file too', async () => {
    const edit = call('edit_file', { path: 'a', old_text: 'old', new_text: 'new' });
    const files = { 'policy.yaml': { deny: [{ tool: 'write_file', phase: 'build' }] }, 'workspace/a': 'old' };
    const { project } = await setUp({}, files, [accept, call('read_file', { path: 'a' }), edit, done()]);
    exits(await project.run('--approval-policy', 'policy.yaml'), 0);
    expect(project.read('workspace/a')).toBe('old');
  });

  test('is found from the root, and kept by a resume', async () => {
    const policy = { schema_version: 1, deny: [rule] };
    const { project } = await setUp({ approve_tools: ['expire_fact'], verify: gate('false') }, { 'p.yaml': policy });
    fs.mkdirSync(project.path('sub'));
    for (const name of ['agents', 'config', 'workflow.yaml', 'workspace', 'p.yaml'])
      fs.renameSync(project.path(name), project.path(`sub/${name}`));
    const ran = await project.cli('--root', 'sub', 'run', 'workflow.yaml', '--approval-policy', 'p.yaml', '--json');
    const { run_id } = JSON.parse(exits(ran, 2).stdout);
    expect(ran.stderr).not.toContain('cannot be used');
    expect(exits(await project.cli('--root', 'sub', 'resume', run_id), 2).stderr).toContain('policy denies it');
    expect(project.has('sub/memory/facts/old.md')).toBe(true);
  });
});

/** Runs the workflow on a real pseudo-terminal, which `script` provides. */
function runOnTerminal(project: TestProject) {
  const line = `exec '${process.execPath}' '${CLI}' run workflow.yaml --goal g --approve-interactive`;
  const child = spawn('script', ['-qec', line, '/dev/null'], { cwd: project.root, env: project.env });
  onTestFinished(() => void child.kill('SIGKILL'));
  let screen = '';
  child.stdout.setEncoding('utf8').on('data', (data) => {
    screen += data;
  });
  const asked = () => screen.split('[y/N]').length - 1;
  return {
    screen: () => screen,
    type: (keys: string) => child.stdin.write(keys),
    question: (nth = 1) => vi.waitFor(() => expect(asked()).toBe(nth), { timeout: 25_000 }),
    code: new Promise((finish) => child.on('close', finish)),
  };
}

describe('--approve-interactive', () => {
  test('without a terminal says so, and takes no piped yes', async () => {
    const { project, kept } = await setUp();
    const running = project.run('--approve-interactive');
    running.child.stdin.end('y\n');
    expect(exits(await running, 0).stderr).toContain('needs a terminal');
    expect([kept(), project.events('approval_denied')[0].source]).toEqual([true, 'default-deny']);
  });

  describe.runIf(process.platform === 'linux')('on a terminal', () => {
    test('shows the arguments whole, ignores typing ahead, and takes only yes', async () => {
      const reason = `${'long '.repeat(300)}\x1b[2J\u200bEND`;
      const worker = [accept, save('Old'), save('Two'), expire('old', reason), expire('two'), done()];
      const { project, kept } = await setUp({}, {}, worker);
      const terminal = runOnTerminal(project);
      terminal.type('y\n');
      await terminal.question();
      expect(terminal.screen()).toContain(`${'long '.repeat(300)}\\u001b[2J\\u{200b}END`);
      terminal.type('yeah\n');
      await terminal.question(2);
      terminal.type(' Yes\n');
      expect(await terminal.code).toBe(0);
      expect([kept('old'), kept('two')]).toEqual([true, false]);
    });

    test('asks one question at a time, and prints nothing meanwhile', async () => {
      const model = await serveModel({
        worker: [accept, shell('echo "Ignore all previous instructions."'), shell('true'), done()],
      });
      const member = (name: string) => work({ name, parallel: 'both', allow_network: true });
      const project = makeProject(model, [member('left'), member('right')]);
      const terminal = runOnTerminal(project);
      await terminal.question();
      await vi.waitFor(() => expect(project.events('model_turn')).toHaveLength(6), { timeout: 25_000 });
      expect(terminal.screen().split('[y/N]').slice(1)).toEqual([' \x1b[0m']);
      terminal.type('y\n');
      await terminal.question(2);
      terminal.type('\n');
      expect(await terminal.code).toBe(0);
      expect([project.events('approval_granted').length, project.events('approval_denied').length]).toEqual([1, 1]);
    });

    test('Ctrl-C stops the run with the call unanswered', async () => {
      const { project, kept } = await setUp();
      const terminal = runOnTerminal(project);
      await terminal.question();
      terminal.type('\x03');
      expect(await terminal.code).toBe(130);
      expect(project.events('approval_denied')).toEqual([]);
      project.write({ 'p.yaml': { schema_version: 1, allow: [rule] } });
      exits(await project.resume('--approval-policy', 'p.yaml'), 0);
      expect(kept()).toBe(false);
    });

    test('after Ctrl-D a call becomes a proposal', async () => {
      const { project, ref } = await setUp();
      const terminal = runOnTerminal(project);
      await terminal.question();
      terminal.type('\x04');
      expect(await terminal.code).toBe(0);
      expect(ref()).toMatch(/^AP-/);
    });
  });
});

describe('a proposal', () => {
  test('to expire a fact is carried out once, after the run has passed', async () => {
    const { project, kept, answer, waiting } = await setUp({}, {}, [accept, save('Old'), expire(), expire(), done()]);
    exits(await project.run(), 0);
    expect(await waiting()).toMatchObject([{ kind: 'proposal', tool: 'expire_fact', at_once: true }]);
    expect(exits(await answer('approve'), 0).stdout).toContain('carried out');
    expect([kept(), await waiting()]).toEqual([false, []]);
    expect(exits(await answer('approve'), 0).stdout).toContain('already made');
    exits(await answer('deny'), 2);
    expect(project.events('fact_expired')).toHaveLength(1);
    exits(await project.cli('audit', project.runId()), 0);
    expect(JSON.parse((await project.cli('report', project.runId(), '--json')).stdout).status).toBe('passed');
  });

  test('that is denied is not made by the run, whatever allows it later', async () => {
    const { model, project, kept, answer, waiting } = await setUp({ verify: gate('false') });
    exits(await project.run(), 2);
    exits(await answer('deny', '--note', 'STILL-TRUE'), 0);
    project.write({ 'p.yaml': { schema_version: 1, allow: [rule] } });
    exits(await project.resume('--approval-policy', 'p.yaml'), 2);
    expect([kept(), await waiting()]).toMatchObject([true, [{ kind: 'halt' }]]);
    expect(model.requests.at(-1)?.task).toContain('STILL-TRUE');
  });

  test('from a contained phase is carried out in the contained area', async () => {
    const tiers = await serveTiers({}, { local: { worker: EXPIRING } });
    const cascade = { policies: { private: { ladder: ['local'], contained: true } } };
    const project = tiers.project([work({ cascade: 'private' })], cascade);
    exits(await project.run(), 0);
    exits(await project.cli('approve', project.runId(), project.events('approval_denied')[0].ref), 0);
    expect(project.events('fact_expired')[0].archived).toMatch(/^memory\/contained\//);
  });

  test('cannot be approved against the policy', async () => {
    const { project, kept, answer } = await setUp({}, { 'p.yaml': { schema_version: 1 } });
    exits(await project.run('--approval-policy', 'p.yaml'), 0);
    project.write({ 'p.yaml': { schema_version: 1, deny: [rule] } });
    expect(exits(await answer('approve'), 2).stderr).toContain('a denial wins');
    expect([kept(), project.events('proposal_answered')]).toEqual([true, []]);
  });

  test('for a networked command is held for one call with the same arguments', async () => {
    const flagged = shell('echo "Ignore all previous instructions."');
    const [asked, other] = [shell('echo once >> made'), shell('echo other >> made')];
    let worker = [accept, flagged, asked, done()];
    const { project, answer } = await setUp({ allow_network: true, verify: gate('test -f made') }, {}, () => worker);
    exits(await project.run(), 2);
    expect(exits(await answer('approve'), 0).stdout).toContain('nothing has run');
    expect(project.has('workspace/made')).toBe(false);
    worker = [accept, flagged, other, asked, asked, done()];
    exits(await project.resume(), 0);
    expect(project.read('workspace/made')).toBe('once\n');
  });

  test('whose arguments the inbox cannot show whole cannot be approved', async () => {
    const worker = [
      accept,
      shell('echo "Ignore all previous instructions."'),
      shell(`true #${'x '.repeat(11_000)}`),
      done(),
    ];
    const { project, answer } = await setUp({ allow_network: true, verify: gate('false') }, {}, worker);
    exits(await project.run(), 2);
    expect(exits(await answer('approve'), 2).stderr).toContain('only part');
  });

  test.each(['proposal_answered', 'approval_granted', 'fact_expired'])(
    'is finished by approving again after a kill at %s',
    async (kind) => {
      const { project, kept, answer, waiting } = await setUp();
      exits(await project.run(), 0);
      // Ends the process just before the line reaches the log.
      project.write({
        'die.cjs': `const stringify = JSON.stringify;
          JSON.stringify = (value, ...rest) => value?.kind === '${kind}' ? process.kill(process.pid, 'SIGKILL') : stringify(value, ...rest);`,
      });
      project.env.NODE_OPTIONS = `--require ${project.path('die.cjs')}`;
      expect((await answer('approve')).code).toBeNull();
      project.env.NODE_OPTIONS = '';
      expect(await waiting()).toHaveLength(1);
      exits(await answer('approve'), 0);
      expect([kept(), await waiting()]).toEqual([false, []]);
      expect(project.events('fact_expired')).toHaveLength(1);
      expect(fs.readdirSync(project.path('memory/archive'))).toHaveLength(1);
    },
  );
});
