import { execFileSync } from 'node:child_process';
import * as fs from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { admitSandbox } from '../src/sandbox/admit.ts';
import { probeSandbox } from '../src/sandbox/probe.ts';
import { at, forEachBackend, write } from './support/backends.ts';

const read = (path: string) => fs.readFileSync(at(path), 'utf8');
const git = (folder: string, ...args: string[]) =>
  execFileSync('git', ['-C', at(folder), '-c', 'user.name=t', '-c', 'user.email=t@example.com', ...args], {
    stdio: 'pipe',
  });
const share = (path: string, writable = false) => ({ path, source: at(`ws/${path}`), writable });

function commit(folder: string) {
  write({ [`${folder}/a.txt`]: 'one\n' });
  git(folder, 'init', '-q');
  git(folder, 'add', '.');
  git(folder, 'commit', '-qm', 'first-commit');
}

await forEachBackend(
  ({ name, admitWith, mounts, namespaced, lends, start, sh }) => {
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
      expect(output.includes('wrote')).toBe(name.startsWith('bubblewrap'));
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
      write({ 'ws/a.txt': 'two\n', [`${common.slice(at('.').length)}/harnessie/key`]: 'CANARY' });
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
      const { sandbox } = await admitWith({ HOME: at('home'), PATH });
      const shell = `one; two; three; pytest; cd ${at('home')}; cat ${secrets.join(' ')}; echo x > .cargo/registry/crate`;
      const output = await sh(shell, { shared: [share('.venv'), share('venv')] }, sandbox);
      expect(output).toMatch(/^nvm\nrustup\ncrate\nconda\nbase\n/);
      expect(output).not.toContain('CANARY');
      expect(read('home/.cargo/registry/crate')).toBe('crate\n');
    });

    const inFork = (path: string, writable = false, fork = 'one') => {
      write({ [`forks/${fork}/${path}/`]: '' });
      return {
        workspace: at(`forks/${fork}`),
        shared: [share(path, writable)],
        forks: at('forks'),
        private: [at('forks')],
      };
    };

    test.runIf(lends)(
      "a fork's caches take writes, which reach neither the original nor the next command",
      async () => {
        write(
          Object.fromEntries(Array.from({ length: 60 }, (_, index) => [`ws/node_modules/p${index}/index.js`, 'kept'])),
        );
        write({ 'ws/node_modules/.cache/tool/small': 'kept', 'ws/node_modules/.cache/big/file': 'x'.repeat(5 << 20) });
        const shell = `cd node_modules; cat p0/index.js .cache/tool/small; wc -c < .cache/big/file | tr -d ' '; ls .vite-temp 2>/dev/null
      mkdir -p .vite-temp .cache/new && echo x | tee .vite-temp/config .cache/tool/small
      { echo x > p0/index.js; echo x > .cache/big/file; rm -rf p1; } 2>/dev/null`;
        for (const fork of ['one', 'one', 'two']) {
          expect(await sh(shell, inFork('node_modules', false, fork))).toBe(`keptkept${5 << 20}\nx\n`);
        }
        expect(
          ['p0/index.js', 'p1/index.js', '.cache/tool/small'].map((path) => read(`ws/node_modules/${path}`)),
        ).toEqual(Array(3).fill('kept'));
        expect(fs.readdirSync(at('ws/node_modules'))).toHaveLength(61);
        expect(fs.readdirSync(at('forks')).filter((entry) => entry.startsWith('mirror-')).length).toBeLessThan(2);
      },
    );

    test.runIf(name.includes('without overlays'))(
      'Vitest loads its config, which it writes into node_modules',
      async () => {
        write({ 'forks/one/vitest.config.mjs': 'export default { test: { globals: true } };' });
        write({ 'forks/one/a.test.js': "test('a', () => expect(1).toBe(1));" });
        const shared = [{ path: 'node_modules', source: fs.realpathSync('node_modules'), writable: false }];
        expect(await sh('vitest run', { ...inFork('node_modules'), shared })).toContain('1 passed');
      },
    );

    test.runIf(lends)('links, scripts and editable installs lead to the fork, which sees no other', async () => {
      const [pth, script] = ['.venv/lib/site-packages/_own.pth', `#!/bin/sh\ncat ${at('ws/src/code')}\n`];
      write({ 'ws/src/code': 'OLD', 'forks/one/src/code': 'ONE', 'forks/two/src/code': 'TWO' });
      write({ [`ws/${pth}`]: at('ws/src'), 'ws/.venv/bin/tool': script, 'ws/.venv/lib/big': 'x'.repeat(5 << 20) });
      fs.symlinkSync('../../src', at('ws/.venv/lib/relative'));
      fs.symlinkSync(at('ws/src'), at('ws/.venv/lib/absolute'));
      const shell = `tool; cat "$(cat ${pth})/code" .venv/lib/relative/code .venv/lib/absolute/code`;
      expect(await sh(shell, inFork('.venv'))).toBe('ONE'.repeat(4));
      const peek = `${shell}; cat ${at('forks/one/src/code')} 2>/dev/null`;
      expect(await sh(peek, inFork('.venv', true, 'two'))).toBe('TWO'.repeat(4));
      expect(await sh(shell, inFork('.venv', false, 'two'))).toBe('TWO'.repeat(4));
      expect([read(`ws/${pth}`), read('ws/.venv/bin/tool')]).toEqual([at('ws/src'), script]);
    });

    test.runIf(lends)("what one fork installs is there for another's next command", async () => {
      write({ 'ws/node_modules/a/index.js': 'old', 'ws/node_modules/gone/index.js': '' });
      const look = () => sh('cd node_modules; ls; cat */index.js', inFork('node_modules', false, 'two'));
      expect(await look()).toBe('a\ngone\nold');
      await sh('cd node_modules; rm -r gone; mkdir b; printf B > b/index.js', inFork('node_modules', true));
      expect(await look()).toBe('a\nb\noldB');
      await sh('printf new > node_modules/a/index.js', inFork('node_modules', true));
      expect(await look()).toBe('a\nb\nnewB');
    });
  },
  { variants: true },
);

test.runIf(process.platform === 'linux')(
  'firejail works below /var/tmp, and shows nothing else there',
  async ({ skip }) => {
    const { kind, sandbox } = await admitSandbox({ ...process.env, HARNESSIE_SANDBOX: 'firejail' });
    if (kind !== 'admitted') skip();
    const folder = fs.mkdtempSync('/var/tmp/conformance-');
    onTestFinished(() => fs.rmSync(folder, { recursive: true }));
    onTestFinished(() => vi.unstubAllEnvs());
    vi.stubEnv('TMPDIR', folder);
    expect(await probeSandbox(sandbox)).toBeUndefined();
  },
);
