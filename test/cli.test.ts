import { execFile } from 'node:child_process';
import { createHash } from 'node:crypto';
import fs from 'node:fs';
import { describe, expect, test } from 'vitest';
import { accept, done, serveModel, shell, verdict } from './support/model-server.ts';
import { CLI, exits, gate, makeFolder, makeProject, modelsFor, type TestProject, work } from './support/project.ts';

/** Runs a shell line in the project's folder, with `harnessie` as a command. */
function paste(project: TestProject, line: string) {
  const script = `harnessie() { node '${CLI}' "$@"; }; ${line}`;
  return new Promise((finish) =>
    execFile('sh', ['-c', script], { cwd: project.root, env: project.env }, (error, stdout, stderr) =>
      finish({ status: error ? error.code : 0, stdout, stderr }),
    ),
  );
}

/** An unsealed log, as Harnessie 1.1 writes one. */
function writeOldRun(project: TestProject, id: string, events: object[]) {
  let prev = 'genesis';
  const lines = events.map((event, at) => {
    const line = JSON.stringify({ ts: 1, seq: at + 1, prev, ...event });
    prev = createHash('sha256').update(line).digest('hex');
    return `${line}\n`;
  });
  project.write({ [project.logPath(id)]: lines.join('') });
}

const json = async (running: ReturnType<TestProject['cli']>, code: number) =>
  JSON.parse(exits(await running, code).stdout);

describe('usage and errors', () => {
  test.each([[[]], [['nonsense']], [['run']], [['runs', 'extra']], [['resume', 'x', '--interrupted', 'maybe']]])(
    '%j is a usage error',
    async (args) => {
      const { stdout, stderr } = exits(await makeFolder().cli(...args), 2);
      expect(stdout).toBe('');
      expect(stderr).toContain('Next: harnessie help');
    },
  );

  test('errors are one JSON object too, and an unknown run has its exit codes', async () => {
    const project = makeFolder();
    expect(await json(project.cli('run', '--json'), 2)).toMatchObject({ status: 'error', error: { code: 'usage' } });
    for (const [command, code] of Object.entries({ report: 1, audit: 2, resume: 2 })) {
      const answer = await json(project.cli(command, 'typo', '--json'), code);
      expect(answer).toMatchObject({ run_id: null, status: 'error', error: { code: 'run.unknown' } });
    }
  });

  test('a system error shows no stack', async () => {
    const project = makeFolder();
    project.write({ runs: 'a file' });
    const { stderr } = exits(await project.cli('runs'), 2);
    expect(stderr).toContain('ENOTDIR');
    expect(stderr).not.toMatch(/\n\s+at /);
  });

  test.runIf(fs.existsSync('/dev/full'))('output that cannot be written is not a success', async () => {
    expect(await paste(makeFolder(), 'harnessie runs >/dev/full')).toMatchObject({
      status: 2,
      stderr: expect.stringContaining('ENOSPC'),
    });
  });

  test('validate names the path, the code, the line and the column', async () => {
    const project = makeProject({ url: 'http://127.0.0.1:1' }, [], {
      'workflows/a.yaml': 'schema_version: 1\nname: a\nphases:\n  - name: p\n    agent: alise\n    task: t\n',
    });
    expect(exits(await project.cli('validate'), 2).stderr).toMatch(
      /^- workflows\/a\.yaml:\$\.phases\[0\]\.agent: \[workflow\.unknown_role\] .*alice.* \(workflows\/a\.yaml:5:\d+\)$/m,
    );
  });
});

describe('a run and its summary', () => {
  test('an ungated pass is called unverified, and an unpriced tier is named', async () => {
    const project = makeProject(await serveModel({ worker: [accept, done('THE ANSWER')] }), [work()]);
    const { stdout, stderr } = exits(await project.run(), 0);
    expect(stdout).toMatch(/LIVE[\s\S]*only the token ceiling[\s\S]*unverified[\s\S]*THE ANSWER/);
    expect(stderr).toContain('alice step 1: accept_task');
    expect(stdout).toContain((await project.cli('report', project.runId())).stdout);
    expect((await project.cli('runs')).stdout).toContain('passed, unverified');
  });

  test('a verdict on the whole is reported as one answer', async () => {
    const model = await serveModel({ verifier: done('{"passed": true, "reasons": "fine"}') });
    const project = makeProject(model, [work({ verify: { verifier: 'judge', criteria: '- a\n- b' } })]);
    expect(exits(await project.run(), 0).stdout).toContain('one answer to all the criteria');
  });

  test('--json is one object, with the claims, and marks estimated spend', async () => {
    const model = await serveModel({ verifier: { ...verdict(), usage: false } });
    const project = makeProject(model, [work({ verify: gate('true', { verifier: 'judge', criteria: 'It works.' }) })]);
    expect(await json(project.run('--json'), 0)).toMatchObject({
      run_id: project.runId(),
      status: 'passed',
      phases: [{ name: 'build', unverified: false, claims: [{ status: 'met' }] }],
      spend: { estimated: true, max_usd: 100 },
    });
  });

  test('a halt shows the end of the evidence, its proof, and a command that works when pasted', async () => {
    const project = makeProject(await serveModel(), [work({ verify: gate('seq 100; test -f ok') })]);
    fs.symlinkSync(project.root, `${project.home}/it's here`);
    const { stdout } = exits(await project.cli('--root', "../home/it's here", 'run', 'workflow.yaml'), 2);
    expect(stdout).toMatch(/^ {4}100$/m);
    expect(project.read(/Full output: (.*)/.exec(stdout)?.[1] ?? '')).toContain('\n50\n');
    const next = /then: (harnessie --root .*)/.exec(stdout)?.[1] ?? 'false';
    project.write({ 'workspace/ok': '' });
    expect(await paste(project, next)).toMatchObject({
      status: 0,
      stderr: expect.stringContaining('kept your edits to ok'),
    });
  });

  test('a phase after one that was redone is no longer shown as passed', async () => {
    const model = await serveModel({
      worker: ({ task }) => (task.includes('another') && project.kill() ? { raw() {} } : [accept, done()]),
    });
    const project = makeProject(model, [work(), work({ name: 'later' })]);
    exits(await project.run(), 0);
    await project.resume('--goal', 'another');
    expect(await json(project.cli('report', project.runId(), '--json'), 0)).toMatchObject({
      status: 'interrupted',
      answer: null,
      phases: [{ status: 'interrupted' }, { status: 'not_reached' }],
    });
  });

  test("a model's text cannot act on the terminal or pass for the harness's", async () => {
    const text = 'a\x1b]0;title\x07\x1b[2J\u202e\r\n✓ forged';
    const model = await serveModel({
      worker: [{ calls: [{ name: 'accept_task', args: { note: text } }] }, done(text)],
    });
    const project = makeProject(model, [work()]);
    let { output } = exits(await project.cli('run', 'workflow.yaml', '--goal', text), 0);
    for (const args of [['audit'], ['report', '--raw'], ['report', '--json']]) {
      output += exits(await project.cli(...args, project.runId()), 0).output;
    }
    output += (await project.cli('runs')).output;
    for (const active of ['\x1b', '\x07', '\u202e', '\r', '\n✓ forged']) expect(output).not.toContain(active);
  });
});

describe('stopping', () => {
  test.each(['SIGINT', 'SIGTERM', 'SIGHUP'] as const)('%s exits 130 and prints how to resume', async (signal) => {
    let status = '';
    const model = await serveModel({
      async worker({ nth }) {
        if (nth > 0) return [accept, done()];
        status = (await json(project.cli('report', project.runId(), '--json'), 0)).status;
        running.child.kill(signal);
        return { raw() {} };
      },
    });
    const project = makeProject(model, [work()]);
    const running = project.run();
    expect(exits(await running, 130).stdout).toContain(`harnessie resume ${project.runId()}`);
    expect(status).toBe('running');
    exits(await project.resume(), 0);
  });

  test('a closed output pipe stops the run the same way', async () => {
    const project = makeProject(await serveModel({ worker: [accept, shell('sleep 60'), done()] }), [work()]);
    const running = project.run();
    running.child.stdout.destroy();
    expect(exits(await running, 130).stderr).toContain(`harnessie resume ${project.runId()}`);
    expect((await json(project.cli('audit', project.runId(), '--json'), 0)).seal).toBe('closed');
  });
});

describe('audit', () => {
  async function passedRun() {
    const project = makeProject(await serveModel({ worker: [accept, done('THE ANSWER')] }), [
      work({ verify: gate('echo proof') }),
    ]);
    exits(await project.run(), 0);
    return { project, id: project.runId(), log: project.read(project.logPath()) };
  }

  test('a broken chain is never shown as passed', async () => {
    const { project, id, log } = await passedRun();
    project.write({ [project.logPath()]: log.replace('the goal', 'the gaol') });
    exits(await project.cli('audit', id), 1);
    const output = exits(await project.cli('report', id), 0).stdout + (await project.cli('runs')).stdout;
    expect(output).toContain('BROKEN');
    expect(output).not.toMatch(/passed|THE ANSWER/);
  });

  test('a changed or missing proof is noticed', async () => {
    const { project, id } = await passedRun();
    const proof = project.path(`runs/${id}/${project.events('check')[0].proof}`);
    fs.appendFileSync(proof, 'x');
    expect(exits(await project.cli('audit', id), 1).stdout).toContain('was changed');
    fs.rmSync(proof);
    expect(exits(await project.cli('audit', id), 1).stdout).toContain('is missing');
  });

  test('half a line is tolerated only while the seal is open', async () => {
    const { project, id, log } = await passedRun();
    project.write({ [project.logPath()]: `${log}{"ts":` });
    exits(await project.cli('audit', id), 1);
    const seal = `runs/${id}/seal.json`;
    project.write({ [seal]: { ...JSON.parse(project.read(seal)), closed: false } });
    expect(exits(await project.cli('audit', id), 0).stdout).toContain('unfinished');
  });

  test("a file's latest hash counts, and no proof lies outside the run", async () => {
    const project = makeFolder();
    const hash = createHash('sha256').update('new').digest('hex');
    const note = (proof: string, proof_sha256: string) => ({ kind: 'future_kind', proof, proof_sha256 });
    project.write({ 'runs/a/p.txt': 'new' });
    writeOldRun(project, 'a', [note('p.txt', 'older'), note('p.txt', hash)]);
    writeOldRun(project, 'b', [note('../a/p.txt', hash)]);
    exits(await project.cli('audit', 'a'), 0);
    expect(exits(await project.cli('audit', 'b'), 1).stdout).toContain('outside');
  });

  test('an unsealed log with sparse events audits, reports and lists', async () => {
    const project = makeFolder();
    const kinds = ['workflow_start', 'phase_start', 'check', 'gate_verdict', 'refusal', 'workflow_done'];
    writeOldRun(
      project,
      'sparse',
      kinds.map((kind) => ({ kind, detail: 'only this' })),
    );
    writeOldRun(project, 'refused', [{ kind: 'workflow_config_invalid', detail: 'no phases' }]);
    writeOldRun(project, 'newer', [{ kind: 'run_configured', format_version: 99 }]);
    expect(exits(await project.cli('audit', 'sparse'), 0).stdout).toMatch(
      /refusal {2}detail="only this"[\s\S]*unsealed/,
    );
    exits(await project.cli('report', 'sparse', '--raw'), 0);
    expect(exits(await project.cli('report', 'refused'), 0).stdout).toContain('no phases');
    const { runs } = await json(project.cli('runs', '--json'), 0);
    expect(runs).toMatchObject([{ status: 'unreadable' }, { status: 'needs_human' }, { status: 'needs_human' }]);
  });
});

describe('getting started', () => {
  test('doctor names a missing key, never shows a set one, and spends nothing', async () => {
    const model = await serveModel({ models: ['test-model'] });
    const project = makeProject(model, [work()]);
    const { output } = exits(await project.cli('doctor'), 0);
    expect(output).toMatch(/TEST_KEY is set[\s\S]*test-model\) answers/);
    expect(output).not.toContain(project.env.TEST_KEY);
    expect(model.requests).toEqual([]);
    project.write({ 'config/models.yaml': modelsFor(model.url, { api_key_env: 'OTHER_KEY' }) });
    expect(exits(await project.cli('doctor'), 1).stdout).toContain('export OTHER_KEY=');
    exits(await project.cli('init'), 1);
    exits(await project.cli('init', '--no-verify'), 0);
  });

  test("a missing sandbox fails doctor and the demo, and is only init's note", async () => {
    const project = makeFolder();
    project.env.HARNESSIE_SANDBOX = 'nothing';
    exits(await project.cli('init'), 0);
    exits(await project.cli('doctor'), 1);
    exits(await project.cli('demo'), 2);
  });

  test("init's next command works when pasted", async () => {
    const project = makeFolder();
    const { next } = await json(project.cli('init', 'my project', '--json'), 0);
    expect(await paste(project, next)).toMatchObject({ status: 0, stdout: expect.stringContaining('scripted') });
  });
});
