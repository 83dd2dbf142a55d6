import fs from 'node:fs';
import { expect, test, vi } from 'vitest';
import { initRepository, makeRepository } from '../../../test/support/git-fixture.ts';

test('carried work comes first, then a commit per difference, and the checkout is untouched', async () => {
  const { put, git, at, take, branch } = makeRepository({ a: '1\n', gone: '1\n', 'dir/x': '1\n' });
  put({ a: '2\n', mine: '1\n' });
  git('add', 'mine');
  fs.rmSync(at('gone'));
  const state = () => [fs.readFileSync(at('.git/index')), git('--no-optional-locks', 'status', '-sb')];
  const before = state();
  const made = await branch(
    await take(),
    (fork) => fork.put({ a: '2\n3\n', 'node_modules/x/i.js': '' }),
    (fork) => fs.mkdirSync(fork.at('empty')),
    (fork) => {
      fs.rmSync(fork.at('dir'), { recursive: true });
      fs.symlinkSync('a', fork.at('dir'));
      fs.chmodSync(fork.at('mine'), 0o755);
      fork.put({ '-odd "é"\n*': 'x\n' });
    },
  );
  expect(state()).toEqual(before);
  expect(made.commits).toEqual(git('rev-list', '--reverse', 'main..work').split('\n'));
  expect(git('log', '--format=%an: %s', 'main..work').split('\n')).toEqual(
    ['Step 3', 'Step 1', 'Carry over uncommitted work'].map((subject) => `Harnessie: ${subject}`),
  );
  expect(git('diff', '--name-status', '--no-renames', 'main', 'work~2')).toBe('M\ta\nD\tgone\nA\tmine');
  expect(git('ls-tree', '-rz', 'work').replace(/ blob \w+\t/g, ' ')).toBe(
    ['100644 -odd "é"\n*', '100644 a', '120000 dir', '100755 mine', ''].join('\0'),
  );
  expect(made.stat).toEqual({ files: 5, insertions: 3, deletions: 1 });
});

test('without a difference there is no branch, even with carried work', async () => {
  const { put, git, take, branch } = makeRepository({ a: '1' });
  put({ a: '2' });
  expect(await branch(await take(), () => {})).toMatchObject({ branch: undefined, commits: [] });
  expect(git('branch')).toBe('* main');
});

test('a repeated call returns its branch, and other work never replaces it', async () => {
  const { git, take, branch } = makeRepository({ a: '1' });
  git('config', 'user.name', 'Test');
  git('config', 'user.email', 'test@example.com');
  const imported = await take();
  const made = await branch(imported, (fork) => fork.put({ a: '2' }));
  vi.stubEnv('GIT_COMMITTER_DATE', '2001-01-01T00:00:00Z');
  expect(await branch(imported, (fork) => fork.put({ a: '2' }))).toEqual(made);
  await expect(branch(imported, (fork) => fork.put({ a: '3' }))).rejects.toMatchObject({ code: 'git.branch_exists' });
  expect(git('log', '-1', '--format=%H %an', 'work')).toBe(`${made.commits[0]} Test`);
  git('branch', '-f', 'work', git('commit-tree', '-p', 'work', '-m', 'Mine', 'main^{tree}'));
  expect(await branch(imported, (fork) => fork.put({ a: '2' }))).toEqual(made);
});

test('line endings and modes are stored as git add would store them', async () => {
  const { git, at, take, branch } = makeRepository({ '.gitattributes': '*.bat eol=crlf', 'a.bat': '1\r\n' });
  git('config', 'core.fileMode', 'false');
  fs.chmodSync(at('a.bat'), 0o755);
  await branch(await take(), (fork) => fork.put({ 'a.bat': '1\r\n2\r\n' }));
  expect(git('cat-file', 'blob', 'work:a.bat')).toBe('1\n2');
  expect(git('ls-tree', 'work', 'a.bat')).toMatch(/^100644/);
});

test("the user's ignored files are never committed, and a change to one is reported", async () => {
  const { put, git, take, branch } = makeRepository({ '.gitignore': '.env\n*.so\n*.log' });
  put({ '.env': 'secret', 'a.so': '', 'key.pem': '' });
  const edits = { '.env': 'secret, edited', 'key.pem': 'x', 'run.log': '', 'x/.git/HEAD': '', a: '' };
  const made = await branch(await take('include', ['.env']), (fork) => fork.put(edits));
  expect(git('ls-tree', '-r', '--name-only', 'work')).toBe('.gitignore\na');
  expect(made.withheld).toEqual(['.env', 'key.pem', 'x/.git/HEAD']);
});

test('a moved submodule is carried, and a change inside one is refused', async () => {
  const { at, git, commit, take, branch } = makeRepository({});
  const lib = initRepository(at('lib'), { a: '1' });
  commit();
  lib.put({ a: '2' });
  lib.commit();
  const imported = await take();
  await expect(branch(imported, (fork) => fork.put({ 'lib/a': '3' }))).rejects.toMatchObject({ code: 'git.submodule' });
  await branch(imported, (fork) => fork.put({ b: '' }));
  expect(git('rev-parse', 'work:lib')).toBe(lib.git('rev-parse', 'HEAD'));
});

test('a name that git passes over is an error', async () => {
  const { take, branch } = makeRepository({});
  await expect(branch(await take(), (fork) => fork.put({ 'git~1': '' }))).rejects.toMatchObject({
    code: 'git.bad_path',
  });
});

test("none of the repository's programs run, and a file that needs its filter is not committed", async () => {
  const files = { '.gitattributes': "*.enc filter=a=b'c\n*.big filter=lfs\n* diff=d", 'a.enc': '1', 'a.big': '1' };
  const { home, at, put, git, commit, take, branch } = makeRepository(files);
  const lib = initRepository(at('lib'), { '.gitattributes': '*.enc filter=inner', 'a.enc': '1' });
  commit();
  const program = `${home}/program`;
  fs.writeFileSync(program, `#!/bin/sh\ntouch ${home}/ran\n`, { mode: 0o755 });
  const keys = ['clean', 'smudge'].map((key) => `filter.a=b'c.${key}`);
  for (const key of [...keys, 'filter.lfs.process', 'diff.d.textconv', 'core.fsmonitor', 'gpg.program']) {
    git('config', key, program);
  }
  lib.git('config', 'filter.inner.clean', program);
  git('config', "filter.a=b'c.required", 'true');
  fs.mkdirSync(at('.git/hooks'), { recursive: true });
  for (const hook of ['reference-transaction', 'post-index-change']) fs.copyFileSync(program, at(`.git/hooks/${hook}`));
  put({ 'a.enc': '2', 'a.big': '2', 'lib/a.enc': '2' });
  const imported = await take('ignore');
  await expect(branch(imported, (fork) => fork.put({ 'b.enc': '' }))).rejects.toMatchObject({ code: 'git.filter' });
  expect((await branch(imported, (fork) => fork.put({ b: '' }))).branch).toBe('work');
  expect(fs.existsSync(`${home}/ran`)).toBe(false);
});

test("a filter from the user's global configuration is applied", async () => {
  const { git, take, branch } = makeRepository({ '.gitattributes': '*.up filter=upper' });
  git('config', '--global', 'filter.upper.clean', 'tr a-z A-Z');
  await branch(await take(), (fork) => fork.put({ 'a.up': 'text' }));
  expect(git('cat-file', 'blob', 'work:a.up')).toBe('TEXT');
});
