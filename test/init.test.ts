import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { split } from 'shlex';
import { describe, expect, onTestFinished, test } from 'vitest';
import { parse } from 'yaml';
import { initProject } from '../src/app/project/init.ts';
import { loadUnreadable } from '../src/config/ignore-file.ts';
import { checkInward } from '../src/run/manifests.ts';

const WORKFLOW = 'workflows/build-and-verify.yaml';
const manifest = (script: string) => JSON.stringify({ scripts: { test: script } });

function put(root: string, files: Record<string, string>) {
  for (const [name, text] of Object.entries(files)) {
    fs.mkdirSync(dirname(join(root, name)), { recursive: true });
    fs.writeFileSync(join(root, name), text);
  }
  return root;
}

function folder(files: Record<string, string> = {}) {
  const root = fs.mkdtempSync(join(tmpdir(), 'harnessie init '));
  onTestFinished(() => fs.rmSync(root, { recursive: true }));
  return put(root, files);
}

const read = (root: string, file: string) => fs.readFileSync(join(root, file), 'utf8');
const gateOf = (root: string) => parse(read(root, WORKFLOW)).phases[1].verify;

describe('initProject', () => {
  test('gates the workflow on the detected tests', () => {
    const root = folder({ 'workspace/go.mod': '' });
    expect(initProject({ root }).testCommand).toBe('go test ./...');
    expect(gateOf(root)).toMatchObject({ max_attempts: 4, checks: [{ name: 'tests', command: 'go test ./...' }] });
  });

  test('gates it on every suite', () => {
    const root = folder({ 'workspace/go.mod': '', 'workspace/my #api/pytest.ini': '' });
    const python = "cd './my #api' && python3 -m pytest";
    expect(initProject({ root }).testCommand).toBe(`(go test ./...) && (${python})`);
    expect(gateOf(root).checks).toEqual([
      { name: 'tests', command: 'go test ./...' },
      { name: 'tests-2', command: python },
    ]);
  });

  test('says that there is no check, and adds it once the code has arrived', () => {
    const root = folder();
    expect(initProject({ root }).notes.join('\n')).toMatch(/which is empty.*has no check/s);
    expect(gateOf(root).checks).toBeUndefined();
    put(root, { 'workspace/Cargo.toml': '' });
    expect(initProject({ root }).written).toEqual([WORKFLOW]);
    expect(gateOf(root).checks[0].command).toBe('cargo test');
  });

  test('does not claim a check for the commented example in an edited workflow', () => {
    const root = folder();
    initProject({ root });
    put(root, { [WORKFLOW]: `${read(root, WORKFLOW)}# mine\n`, 'workspace/package.json': manifest('jest') });
    const { written, notes } = initProject({ root });
    expect(written).toEqual([]);
    expect(notes.join('\n')).toContain('add `npm test` to its checks');
  });

  test('explains that code in the root is out of sight', () => {
    const { notes, testCommand } = initProject({ root: folder({ 'go.mod': '', '.git/HEAD': '' }) });
    expect(testCommand).toBeUndefined();
    expect(notes[0]).toMatch(/agents see only workspace.*git clone/);
  });

  test('replaces a file only under force, and only ever appends to .gitignore', () => {
    const root = folder({ 'config/models.yaml': 'mine', '.gitignore': 'runs/\r\ndist' });
    expect(initProject({ root })).toMatchObject({
      kept: ['config/models.yaml'],
      next: expect.stringMatching(/validate$/),
    });
    expect(read(root, 'config/models.yaml')).toBe('mine');
    const ignored = read(root, '.gitignore');
    expect(ignored).toMatch(/^runs\/\r\ndist\r\n#.*\r\n\/\.harnessie\/\r\n\/\.maiden\/\r\n\/\.boundary\/\r\n$/);
    initProject({ root, force: true });
    expect(read(root, 'config/models.yaml')).toContain('provider: mock');
    expect(read(root, '.gitignore')).toBe(ignored);
  });

  test('pins with record, so that a first edit halts nothing', () => {
    const root = folder();
    initProject({ root });
    expect(checkInward(root).events).toMatchObject([{ kind: 'inward_manifest_verified' }]);
    put(root, { 'agents/orchestrator.md': 'Mine.' });
    expect(checkInward(root)).toEqual({ events: [expect.objectContaining({ policy: 'record' })] });
  });

  test('keeps the policy of a manifest, and renews only the pins of what it wrote', () => {
    const root = folder({ 'agents/orchestrator.md': 'Mine.' });
    initProject({ root });
    const manifest = read(root, 'INWARD_MANIFEST.yaml').replace('on_divergence: record', 'on_divergence: refuse');
    put(root, { 'INWARD_MANIFEST.yaml': manifest, 'agents/workers/other.md': 'Unreviewed.' });
    initProject({ root, force: true });
    expect(checkInward(root).halt?.evidence).toBe('added: agents/workers/other.md');
    expect(initProject({ root: put(root, { 'INWARD_MANIFEST.yaml': '[' }) }).notes.join()).toContain('malformed');
  });

  test('hides environment files and private keys, and keeps a list that exists', () => {
    const root = folder();
    initProject({ root });
    const secret = ['.env', 'api/.env.local', 'deploy/id_ed25519', 'tls/server.pem'];
    const open = ['.env.example', 'id_rsa.pub', '.env/bin/python', '.venv/lib/site-packages/certifi/cacert.pem'];
    const { matches } = loadUnreadable([root]);
    expect([...secret, ...open].filter((path) => matches(path, false))).toEqual(secret);
    initProject({ root: put(root, { '.harnessieignore': 'mine' }), force: true });
    expect(read(root, '.harnessieignore')).toBe('mine');
  });

  test('offers to protect the files of the runner, without blocking a new dependency', () => {
    const root = folder({ 'workspace/package.json': manifest('jest') });
    initProject({ root });
    expect(read(root, WORKFLOW)).toContain('# protect: [package.json]');
    expect(gateOf(root).protect).toBeUndefined();
  });

  test('names a path that is in the way', () => {
    expect(() => initProject({ root: folder({ workspace: '' }) })).toThrow(/Cannot write the project.*workspace/);
  });
});

describe('a new project, through the command line', () => {
  const cli = (...args: string[]) =>
    spawnSync(process.execPath, [resolve('dist/cli.js'), ...args], {
      encoding: 'utf8',
      env: { PATH: process.env.PATH },
    });

  test('runs its next command with no key, and says that the reply is scripted', () => {
    const root = folder();
    const result = cli(...split(initProject({ root }).next).slice(1));
    expect(result.status, result.stderr).toBe(0);
    expect(result.stdout).toContain('Scripted reply');
    expect(fs.readdirSync(join(root, 'workspace'))).toEqual([]);
  });

  test('does not pass real work on the mock, even when the tests already pass', () => {
    const root = folder({ 'workspace/package.json': manifest('node --version') });
    initProject({ root });
    const result = cli('--root', root, 'run', WORKFLOW, '--goal', 'Add a feature');
    expect(result.status).toBe(2);
    expect(fs.readdirSync(join(root, 'runs'))).not.toEqual([]);
  });

  test.each(['Mock', 'Anthropic', 'A local server'])('is valid with the "%s" block of models.yaml', (name) => {
    const root = folder({ 'workspace/go.mod': '' });
    initProject({ root });
    const models = read(root, 'config/models.yaml').replace(/^ {2}# --- (.*)\n((?:.+\n)+)/gm, (_, title, block) =>
      title.startsWith(name) ? block.replace(/^ {2}# /gm, '  ') : '',
    );
    expect(parse(models).tiers.mid.provider === 'mock').toBe(name === 'Mock');
    const result = cli('--root', put(root, { 'config/models.yaml': models }), 'validate');
    expect(result.status, result.stderr).toBe(0);
    expect(result.stdout + result.stderr).not.toMatch(/warning/i);
  });
});
