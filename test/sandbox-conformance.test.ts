import { execFileSync, spawn, spawnSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import * as fs from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { buildSync } from 'esbuild';
import { afterEach, beforeEach, describe, expect, onTestFinished, test, vi } from 'vitest';
import { admitSandbox } from '../src/sandbox/admit.ts';

let root: string;
const at = (path: string) => join(root, path);
const read = (path: string) => fs.readFileSync(at(path), 'utf8');
const has = (program: string) => spawnSync(program, ['--version']).status === 0;
const isRunning = (mark: string) => execFileSync('ps', ['-A', '-ww', '-o', 'args']).includes(mark);
const git = (folder: string, ...args: string[]) =>
  execFileSync('git', ['-C', at(folder), '-c', 'user.name=t', '-c', 'user.email=t@example.com', ...args], {
    stdio: 'pipe',
  });
const share = (path: string, writable = false) => ({ path, source: at(`ws/${path}`), writable });
const profileWith = (changes = {}) => ({
  ...{ workspace: at('ws'), mountAt: at('ws'), network: false },
  ...{ readOnly: [], hidden: [], shared: [], extraReadOnly: [], private: [] },
  ...changes,
});

function write(files: Record<string, string>) {
  for (const [path, text] of Object.entries(files)) {
    fs.mkdirSync(path.endsWith('/') ? at(path) : dirname(at(path)), { recursive: true });
    if (!path.endsWith('/')) fs.writeFileSync(at(path), text, { mode: 0o755 });
  }
}

function commit(folder: string) {
  write({ [`${folder}/a.txt`]: 'one\n' });
  git(folder, 'init', '-q');
  git(folder, 'add', '.');
  git(folder, 'commit', '-qm', 'first-commit');
}

async function listen(...where) {
  const server = createServer((socket) => socket.end('REACHED')).listen(...where);
  onTestFinished(() => void server.close());
  await once(server, 'listening');
  return server.address();
}

beforeEach(() => {
  root = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), 'conformance-')));
  write({ 'ws/': '' });
});
afterEach(() => fs.rmSync(root, { recursive: true, force: true }));

for (const name of ['bubblewrap', 'firejail', 'docker', 'seatbelt']) {
  const env = { ...process.env, HARNESSIE_SANDBOX: name, SOME_API_KEY: 'CANARY' };
  const admission = await admitSandbox(env);
  const mounts = name === 'bubblewrap' || name === 'docker';
  const namespaced = name !== 'seatbelt';
  const lends = name !== 'docker';

  const start = (run, profile = {}, limits = {}, signal = new AbortController().signal, sandbox = admission.sandbox) =>
    sandbox.run(profileWith(profile), { run, timeoutSeconds: 100, maxOutputBytes: 8000, ...limits }, signal);
  async function sh(shell: string, profile = {}, sandbox = admission.sandbox) {
    const result = await start({ shell: `echo ran; ${shell}` }, profile, {}, undefined, sandbox);
    expect(result).toMatchObject({ kind: 'finished', output: expect.stringMatching(/^ran\n/) });
    return result.output.slice(4);
  }
  const connect = (to: string) =>
    `node -e 'net.connect(${to}).on("error", () => console.log("refused")).pipe(process.stdout)'`;

  describe.skipIf(admission.kind !== 'admitted')(name, () => {
    test("output keeps its order, stdin is empty, and the exit code is the command's own", async () => {
      const shell = 'echo a; echo b >&2; echo c >/dev/stderr; cat; [[ $CI ]] && echo "bwrap: failed"; exit 1';
      expect(await start({ shell })).toEqual({
        kind: 'finished',
        exitCode: 1,
        output: 'a\nb\nc\nbwrap: failed\n',
        timedOut: false,
      });
      expect(await start({ argv: ['no-such-program'] })).toMatchObject({ exitCode: 127 });
      expect(await start({ shell: 'kill -9 $$' })).toMatchObject({ exitCode: 137, timedOut: false });
      expect(await start({ argv: ['printf', '%s', '$HOME; *'] })).toMatchObject({ output: '$HOME; *' });
      expect(await sh('(: </dev/tty) 2>/dev/null || echo none')).toBe('none\n');
    });

    test('what cannot be set up never starts', async () => {
      const many = Array.from({ length: 1001 }, (_, index) => `f${index}`);
      write(Object.fromEntries(many.map((path) => [`ws/${path}`, ''])));
      for (const profile of [
        { readOnly: ['missing'] },
        { hidden: ['../ws2'] },
        { readOnly: many },
        { workspace: at('gone') },
      ]) {
        expect(await start({ shell: 'touch ran' }, profile)).toMatchObject({ kind: 'not_started' });
      }
      expect(await start({ shell: 'touch ran\0' })).toMatchObject({ kind: 'not_started' });
      expect(fs.existsSync(at('ws/ran'))).toBe(false);
    });

    test('only the workspace keeps writes, and nothing beside it is seen', async () => {
      write({ outside: 'CANARY', 'extra/file': 'lent', 'extra/state/key': 'CANARY' });
      const output = await sh(
        `touch in ~/h $TMPDIR/t && echo wrote; cat ../outside ../extra/file ../extra/state/key; env
        cat /proc/${process.pid}/environ; touch ../out ../extra/out`,
        { extraReadOnly: [at('extra')], private: [at('extra/state')] },
      );
      expect(output).toMatch(/wrote[\s\S]*lent/);
      expect(output).not.toMatch(/CANARY|VITEST/);
      expect(['ws/in', 'out', 'extra/out'].map((path) => fs.existsSync(at(path)))).toEqual([true, false, false]);
      expect(await sh('ls ~/h $TMPDIR/t 2>/dev/null')).toBe('');
    });

    test.runIf(lends)('system folders are read-only even for root, and hold no host secret', async () => {
      const shell = 'for f in / /run /etc /usr /proc/sys/kernel/hostname; do [ -w $f ] && echo $f; done';
      expect(await sh(`${shell}; [ -s /etc/shadow ] && [ -r /etc/shadow ] && echo shadow`)).toBe('');
    });

    test.runIf(lends && namespaced)("with the network on, the host's resolver and certificates are there", async () => {
      const shell = 'cat /etc/resolv.conf /etc/ssl/certs/*.crt 2>/dev/null | cksum';
      expect(await sh(shell, { network: true })).toBe(execFileSync('sh', ['-c', shell]).toString());
    });

    test('protected paths survive writes, removal and the renaming of a parent', async () => {
      write({ 'ws/a/b/kept': 'kept', 'ws/c/.env': 'CANARY', 'ws/c/keys/key': 'CANARY' });
      const output = await sh(
        'cat c/.env c/keys/key; for f in a/b/kept c/.env c/keys/key; do echo x > $f; rm -f $f; done; mv a/b a/z; mv a y; mv c x; touch a/b/new',
        { readOnly: ['a/b/kept'], hidden: ['c/.env', 'c/keys'] },
      );
      expect(output).not.toContain('CANARY');
      expect(['a/b/kept', 'c/.env', 'c/keys/key', 'a/b/new'].map((path) => read(`ws/${path}`))).toEqual([
        'kept',
        'CANARY',
        'CANARY',
        '',
      ]);
      await sh('touch top a/inner', { readOnly: [''], shared: [share('a', true)] });
      expect(['ws/top', 'ws/a/inner'].filter((path) => fs.existsSync(at(path)))).toEqual([]);
    });

    test('a link among the paths mounts nothing from outside, and hides what it leads to inside', async () => {
      write({ 'outside/key': 'CANARY', 'ws/real': 'CANARY' });
      for (const link of ['lane', 'node_modules']) fs.symlinkSync(at('outside'), at(`ws/${link}`));
      fs.symlinkSync('real', at('ws/.env'));
      const profile = { readOnly: ['lane', 'lane/key'], hidden: ['.env'], shared: [share('node_modules', true)] };
      expect(await sh('cat lane/key node_modules/key ../outside/key .env real', profile)).not.toContain('CANARY');
    });

    test("a fork inside a private folder sees its own code and the shared folders, never the original's code", async () => {
      commit('ws');
      const fork = 'ws/.git/harnessie/fork';
      write({ 'ws/code': 'OLD', 'ws/node_modules/.bin/tool': '#!/bin/sh\necho TOOL', 'ws/node_modules/key': 'CANARY' });
      write({
        [`${fork}/code`]: 'NEW',
        [`${fork}/node_modules/`]: '',
        [`${fork}/.git/`]: '',
        'ws/.git/harnessie/key': 'CANARY',
      });
      const output = await sh(
        `cat code ${at('ws/code')} node_modules/key .git/harnessie/key; tool; git log --oneline; touch made node_modules/new`,
        {
          workspace: at(fork),
          shared: [share('node_modules'), share('.git')],
          hidden: ['node_modules/key'],
          private: [at('ws/.git/harnessie')],
        },
      );
      expect(output).toMatch(mounts ? /^NEWNEW/ : /^NEW/);
      expect(output).toMatch(/TOOL[\s\S]*first-commit/);
      expect(output).not.toMatch(/OLD|CANARY/);
      expect([`${fork}/made`, 'ws/made', 'ws/node_modules/new'].map((path) => fs.existsSync(at(path)))).toEqual([
        true,
        false,
        false,
      ]);
      expect(fs.readdirSync(at(`${fork}/node_modules`))).toEqual([]);
    });

    test('a dependency folder keeps writes only when it is writable', async () => {
      write({ 'ws/node_modules/': '' });
      const output = await sh('touch node_modules/a && echo wrote', { shared: [share('node_modules')] });
      expect(output.includes('wrote')).toBe(!admission.notes?.some((note) => note.includes('read-only')));
      await sh('touch node_modules/b', { shared: [share('node_modules', true)] });
      expect(fs.readdirSync(at('ws/node_modules'))).toEqual(['b']);
    });

    test.each(['repository', 'worktree', 'submodule'])('git reads a %s and cannot change it', async (kind) => {
      commit(kind === 'repository' ? 'ws' : 'main');
      if (kind === 'worktree') git('main', 'worktree', 'add', '-q', at('ws'));
      if (kind === 'submodule') {
        fs.rmdirSync(at('ws'));
        git('.', 'init', '-q');
        git('.', '-c', 'protocol.file.allow=always', 'submodule', 'add', '-q', at('main'), 'ws');
      }
      const common = git('ws', 'rev-parse', '--path-format=absolute', '--git-common-dir').toString().trim();
      write({ 'ws/a.txt': 'two\n', [`${common.slice(root.length)}/harnessie/key`]: 'CANARY' });
      const output = await sh(
        `git status -s; git diff; git log --oneline; cat ${common}/harnessie/key; touch ${common}/hooks/x; mv .git moved`,
        { shared: [share('.git', true)], private: [join(common, 'harnessie')] },
      );
      expect(output).toMatch(/M a.txt[\s\S]*\+two[\s\S]*first-commit/);
      expect(output).not.toContain('CANARY');
      expect([join(common, 'hooks/x'), at('ws/moved')].filter((path) => fs.existsSync(path))).toEqual([]);
    });

    test("a .git file that names another checkout's repository is refused", async () => {
      commit('main');
      git('main', 'worktree', 'add', '-q', at('other'));
      for (const target of ['main/.git', 'main/.git/worktrees/other']) {
        write({ 'ws/.git': `gitdir: ${at(target)}\n` });
        expect(await start({ shell: 'git log' }, { shared: [share('.git')] })).toMatchObject({ kind: 'not_started' });
      }
    });

    test.runIf(lends)('toolchains under HOME work, and the rest of HOME stays hidden', async () => {
      const secrets = ['.ssh/id', '.npmrc', '.cargo/credentials.toml', '.local/share/token', 'conda/.condarc'];
      write(Object.fromEntries(secrets.map((path) => [`home/${path}`, 'CANARY'])));
      write({
        'home/.nvm/versions/node/v22/bin/one': '#!/bin/sh\necho nvm',
        'home/.cargo/bin/two': '#!/bin/sh\ncat $RUSTUP_HOME/settings $CARGO_HOME/registry/crate',
        'home/.rustup/settings': 'rustup\n',
        'home/.cargo/registry/crate': 'crate\n',
        'home/conda/conda-meta/': '',
        'home/conda/bin/three': '#!/bin/sh\necho conda',
        'home/.local/bin/': '',
        'home/python/lib/python3.12/os.py': 'base\n',
        'ws/.venv/pyvenv.cfg': `home = ${at('home/python/bin')}\r\n`,
        'ws/.venv/bin/pytest': `#!/bin/sh\ncat ${at('home/python/lib/python3.12/os.py')}`,
        'ws/venv/pyvenv.cfg': `home = ${at('home/.ssh')}\n`,
      });
      const folders = ['.nvm/versions/node/v22/bin', '.cargo/bin', 'conda/bin', '.local/bin', ''];
      const PATH = [...folders.map((folder) => at(`home/${folder}`)), '/usr/bin', '/bin'].join(':');
      const { sandbox } = await admitSandbox({ HARNESSIE_SANDBOX: name, HOME: at('home'), PATH });
      const shell = `one; two; three; pytest; cd ${at('home')}; cat ${secrets.join(' ')}; echo x > .cargo/registry/crate`;
      const output = await sh(shell, { shared: [share('.venv'), share('venv')] }, sandbox);
      expect(output).toMatch(/^nvm\nrustup\ncrate\nconda\nbase\n/);
      expect(output).not.toContain('CANARY');
      expect(read('home/.cargo/registry/crate')).toBe('crate\n');
    });

    test('listeners outside are reached only over the network, and only when it is on', async () => {
      const { port } = await listen(0, '127.0.0.1');
      await listen(at('own.sock'));
      const shell = `${connect(`${port}, "127.0.0.1"`)}; ${connect(`"${at('own.sock')}"`)}`;
      expect(await sh(shell)).toBe('refused\nrefused\n');
      expect(await sh(shell, { network: true })).toBe(lends ? 'REACHEDrefused\n' : 'refused\nrefused\n');
    });

    test.runIf(namespaced)('with the network off, a private loopback works and has a name', async () => {
      const script =
        's = net.createServer((c) => { c.end("hello"); s.close() }).listen(0, "localhost", () => net.connect(s.address().port, "localhost").pipe(process.stdout))';
      expect(await sh(`node -e '${script}'`)).toBe('hello');
    });

    const linger = (mark: string) =>
      `${namespaced ? 'setsid' : ''} sh -c 'trap "" TERM; touch up; sleep 300; : ${mark}' >/dev/null 2>&1 &
      until [ -e up ]; do sleep 0.02; done;`;

    test.each(['exit', 'timeout', 'abort'])('no process is left after an %s', async (ending) => {
      const mark = randomUUID();
      const controller = new AbortController();
      const shell = `echo partial; ${linger(mark)} ${ending === 'exit' ? '' : 'sleep 300'}`;
      const running = start({ shell }, {}, ending === 'timeout' ? { timeoutSeconds: 2 } : {}, controller.signal);
      if (ending === 'abort') {
        await vi.waitUntil(() => fs.existsSync(at('ws/up')), 60_000);
        controller.abort(new Error('stopped'));
        await expect(running).rejects.toThrow('stopped');
      } else expect(await running).toMatchObject({ output: 'partial\n', timedOut: ending === 'timeout' });
      expect(isRunning(mark)).toBe(false);
    });

    function startHarness(shell: string, options = {}) {
      const command = { run: { shell }, timeoutSeconds: 100, maxOutputBytes: 1000 };
      const contents = `import { admitSandbox } from '../src/sandbox/admit.ts';
        const { sandbox } = await admitSandbox(process.env);
        const result = await sandbox.run(${JSON.stringify(profileWith())}, ${JSON.stringify(command)}, new AbortController().signal);
        console.log(JSON.stringify({ ...result, peakKb: process.resourceUsage().maxRSS }));`;
      buildSync({
        stdin: { contents, resolveDir: import.meta.dirname },
        bundle: true,
        platform: 'node',
        format: 'esm',
        outfile: at('harness.mjs'),
      });
      return spawn(process.execPath, [at('harness.mjs')], { env: { ...env, TMPDIR: root }, ...options });
    }
    const readResult = async (harness) => JSON.parse((await harness.stdout.toArray()).join(''));

    test('no process outlives a killed harness', async () => {
      const mark = randomUUID();
      const harness = startHarness(`${linger(mark)} sleep 300`);
      await vi.waitUntil(() => fs.existsSync(at('ws/up')), 60_000);
      expect(isRunning(mark)).toBe(true);
      harness.kill('SIGKILL');
      await vi.waitUntil(() => !isRunning(mark), 60_000);
    });

    test('a file that the harness inherited does not reach a command', async () => {
      write({ outside: 'CANARY' });
      const file = fs.openSync(at('outside'), 'r');
      const harness = startHarness('cat <&40; echo ran', {
        stdio: ['pipe', 'pipe', ...Array(38).fill('ignore'), file],
      });
      fs.closeSync(file);
      expect((await readResult(harness)).output).toMatch(/^(?!CANARY)[\s\S]*ran/);
    });

    test('a gigabyte of output keeps its head, tail and exit code in little memory', async () => {
      const result = await readResult(startHarness('echo START; head -c 1000000000 /dev/zero >&2; echo END; exit 7'));
      expect(result).toMatchObject({
        exitCode: 7,
        output: expect.stringMatching(/^START[\s\S]*of 1000000010 bytes[\s\S]*END\n$/),
      });
      expect(result.peakKb).toBeLessThan(200_000);
    });

    const projects = {
      'npm test': {
        'ws/package.json': '{"scripts": {"test": "node --test"}}',
        'ws/sum.test.js': 'require("node:test")("sum", () => require("node:assert").equal(1 + 1, 2));',
      },
      pytest: { 'ws/test_sum.py': 'def test_sum():\n    assert 1 + 1 == 2\n' },
      'cargo test': {
        'ws/Cargo.toml': '[package]\nname = "sum"\nversion = "0.1.0"\nedition = "2021"\n[lib]\ndoctest = false\n',
        'ws/src/lib.rs': '#[test]\nfn sum() { assert_eq!(1 + 1, 2); }\n',
      },
    };
    for (const [shell, files] of Object.entries(projects)) {
      test.runIf(lends && admission.kind === 'admitted' && has(shell.split(' ')[0]))(
        `${shell} works inside`,
        async () => {
          write(files);
          expect(await start({ shell })).toMatchObject({
            exitCode: 0,
            output: expect.stringMatching(/pass 1|1 passed/),
          });
        },
      );
    }
  });
}
