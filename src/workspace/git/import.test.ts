import { execSync } from 'node:child_process';
import fs from 'node:fs';
import { expect, test } from 'vitest';
import { initRepository, makeRepository } from '../../../test/support/git-fixture.ts';
import { makeLitterTest } from '../litter.ts';
import { importCheckout, importCommit } from './import.ts';

const SHARED = '<shared>';

test('uncommitted work is always listed, and is in the base only when included', async () => {
  const committed = { staged: '1', edited: '1', gone: '1', same: '1' };
  const { put, git, at, take, contents } = makeRepository(committed);
  put({ staged: '2', edited: '2', 'new/a b.js': '2', '__pycache__/a.pyc': '', 'key.pem': 'secret' });
  git('add', 'staged');
  fs.rmSync(at('gone'));
  const [included, ignored] = [await take('include'), await take('ignore')];
  for (const { uncommitted, leftOut } of [included, ignored]) {
    expect([uncommitted, leftOut]).toEqual([['edited', 'gone', 'new/a b.js', 'staged'], ['key.pem']]);
  }
  expect(await contents(included.base)).toEqual({
    '.git': SHARED,
    staged: '2',
    edited: '2',
    same: '1',
    'new/a b.js': '2',
  });
  expect(await contents(ignored.base)).toEqual({ '.git': SHARED, ...committed });
  expect(ignored.carried).toEqual([]);
});

test('of what is untracked only plain source is carried, and the rest is named', async () => {
  const { put, git, at, take, contents } = makeRepository({ 'src/a.js': '1' });
  const key = `ghp_${'a1B2c3'.repeat(6)}`;
  put({ 'src/b.js': '2', 'src/config.js': `exports.key = '${key}';`, '.npmrc': 'x', 'notes/a.md': '', 'key.pem': '' });
  put({ 'staged.json': '{}' });
  git('add', 'staged.json');
  fs.symlinkSync('../.npmrc', at('src/link.js'));
  initRepository(at('other'), { 'c.js': '3' });
  const { base, untracked } = await take();
  expect(await contents(base)).toEqual({ '.git': SHARED, 'src/a.js': '1', 'src/b.js': '2', 'staged.json': '{}' });
  expect(untracked).toEqual(['.npmrc', 'key.pem', 'notes/', 'other', 'src/config.js', 'src/link.js']);
});

test('a new test may have a made-up URL, but not a password for a real host', async () => {
  const { put, take } = makeRepository({ 'src/a.js': '1', 'test/a.js': '1' });
  const url = (host) => `connect('postgres://app:Xk29fq81@${host}/app')`;
  put({ 'test/made-up.js': url('localhost'), 'test/live.js': url('db.corp.net'), 'src/db.js': url('localhost') });
  const { uncommitted, untracked } = await take();
  expect([uncommitted, untracked]).toEqual([['test/made-up.js'], ['src/db.js', 'test/live.js']]);
});

test('a local edit to a committed credential file stays behind, staged or not', async () => {
  const committed = { '.env': 'P=changeme', 'api/.npmrc': '', 'test/a.pem': 'fixture' };
  const { put, git, take, contents } = makeRepository(committed);
  put({ '.env': 'P=real', 'api/.npmrc': 'real', 'test/a.pem': 'real', '.envrc': 'asked for', 'ci.env': 'P=' });
  git('add', 'api', '.envrc', 'ci.env');
  put({ 'ci.env': 'P=real' });
  const { base, privateEdits } = await take();
  expect(await contents(base)).toEqual({ '.git': SHARED, ...committed, '.envrc': 'asked for' });
  expect(privateEdits).toEqual(['.env', 'api/.npmrc', 'ci.env', 'test/a.pem']);
});

test('a secret typed into tracked settings stays behind until it is staged', async () => {
  const url = (host) => `db: postgres://app:Xk29fq81@${host}/app\n`;
  const real = url('db.corp.net');
  const { put, git, take } = makeRepository({
    'db.yml': '',
    'settings.py': '',
    'a.toml': '',
    'b.ini': real,
    'c.yml': '',
  });
  put({ 'db.yml': real, 'settings.py': real, 'a.toml': real, 'b.ini': `${real}pool: 2`, 'c.yml': url('db') });
  git('add', 'a.toml');
  const { uncommitted, privateEdits } = await take();
  expect([uncommitted, privateEdits]).toEqual([
    ['a.toml', 'b.ini', 'c.yml'],
    ['db.yml', 'settings.py'],
  ]);
});

test('a sparse checkout gives the whole commit, and a partial one names the command that completes it', async () => {
  const files = { 'src/a.js': '1', 'test/a.js': '2', 'test/.gitignore': 'out' };
  const { root, home, git, take, contents, objects } = makeRepository(files);
  git('sparse-checkout', 'set', '--sparse-index', 'src');
  const { base, litter, uncommitted } = await take();
  expect([await contents(base), litter, uncommitted]).toEqual([{ '.git': SHARED, ...files }, ['/test/**/out'], []]);

  git('config', 'uploadpack.allowFilter', 'true');
  git('clone', '-q', '--sparse', '--filter=blob:none', `file://${root}`, `${home}/partial`);
  const options = { uncommitted: 'include', includeIgnored: [], isUnreadable: () => false };
  const takePartial = () => importCheckout(`${home}/partial`, objects, options);
  const { next } = await takePartial().catch((error) => error);
  execSync(next, { cwd: `${home}/partial` });
  expect(await contents((await takePartial()).imported.base)).toEqual({ '.git': SHARED, ...files });
});

test('of what is ignored, only dependencies, build products and named paths come along', async () => {
  const tracked = { '.gitignore': '/node_modules\n.env\n*.so\ndata/\nprivate/\n', 'test/node_modules/fixture.js': '' };
  const { put, take, contents } = makeRepository(tracked);
  const along = { 'p/fast.so': 'x', 'p.egg-info/PKG-INFO': 'x', 'data/set/a': 'x' };
  put({ 'node_modules/a/i.js': '', 'p/node_modules/b/i.js': '', 'q/node_modules/.vite/x': '', ...along });
  put({ 'env/pyvenv.cfg': '', 'env/.gitignore': '*', '.env': 'secret', 'private/notes': '', 'data/other': '' });
  const imported = await take('include', ['./data/set/']);
  const shared = { '.git': SHARED, node_modules: SHARED, 'p/node_modules': SHARED, env: SHARED };
  expect(await contents(imported.base)).toEqual({ ...tracked, ...along, ...shared });
  expect([imported.uncommitted, imported.leftOut]).toEqual([[], ['.env', 'data', 'private']]);
});

test.each(['..', '../objects', 'missing', 'out/objects'])('%s cannot be named as an ignored path', async (path) => {
  const { at, take } = makeRepository({});
  fs.symlinkSync('..', at('out'));
  await expect(take('include', [path])).rejects.toMatchObject({ code: 'git.unknown_path' });
});

test('edits that git was told to overlook stay behind, and are named', async () => {
  const { put, git, take, contents } = makeRepository({ settings: 'public' });
  git('update-index', '--skip-worktree', 'settings');
  put({ settings: 'private' });
  const { base, leftOut } = await take();
  expect([(await contents(base)).settings, leftOut]).toEqual(['public', ['settings']]);
});

test('the litter lines agree with git', async () => {
  const { root, put, git, take } = makeRepository({
    '.gitignore': '\ufeff*.log\r\n\r\n# note\r\nbuild/\r\n[\r\n',
    'a [1]/.gitignore': '!keep.log\n/top\nany\nout/ \nx/y\n\\#hash\n',
  });
  put({ '.git/info/exclude': 'mine\n!b.log' });
  const names = ['b.log', 'B.LOG', 'keep.log', 'top', 'any', 'out/f', 'x/y', 'build', 'mine', '#hash'];
  const paths = ['', 'a [1]/', 'a [1]/deep/'].flatMap((prefix) => names.map((name) => prefix + name));
  put(Object.fromEntries(paths.map((path) => [path, ''])));
  const isLitter = makeLitterTest(root, (await take()).litter);
  expect(paths.filter(isLitter)).toEqual(git('check-ignore', ...paths).split('\n'));
});

test('a submodule comes at its commit, and work inside it is named as left out', async () => {
  const { at, put, commit, take, contents } = makeRepository({});
  initRepository(at('lib'), { a: '1', '.gitignore': 'secret' });
  commit();
  put({ 'lib/a': '2', 'lib/secret': '' });
  const { base, leftOut } = await take();
  expect(await contents(base)).toEqual({
    '.git': SHARED,
    'lib/.git': SHARED,
    'lib/a': '1',
    'lib/.gitignore': 'secret',
  });
  expect(leftOut).toEqual(['lib/a', 'lib/secret']);
});

test('a repository without commits, or with conflicts, is refused', async () => {
  const { put, git, commit, take } = makeRepository();
  await expect(take()).rejects.toMatchObject({ code: 'git.no_commits' });
  put({ a: '1' });
  commit();
  put({ a: '2' });
  git('-c', 'user.name=Test', '-c', 'user.email=test@example.com', 'stash');
  put({ a: '3' });
  commit();
  expect(() => git('stash', 'pop')).toThrow();
  await expect(take('ignore')).rejects.toMatchObject({ code: 'git.conflicts' });
});

test('an earlier commit is imported below a subfolder, with what is installed now', async () => {
  const { at, put, git, commit, objects, contents } = makeRepository({ 'p/a': '1', 'p/old': '1', other: '1' });
  put({ 'p/a': '2', 'p/new': '2' });
  fs.rmSync(at('p/old'));
  commit();
  put({ 'p/node_modules/x/i.js': '', 'p/untracked': '' });
  const imported = await importCommit(at('p'), objects, 'HEAD~1');
  expect(imported.commit).toBe(git('rev-parse', 'HEAD~1'));
  expect(await contents(imported.tree)).toEqual({ a: '1', old: '1', node_modules: SHARED });
  for (const ref of ['--all', '^HEAD', 'HEAD~1..HEAD', 'nope', '']) {
    await expect(importCommit(at('p'), objects, ref)).rejects.toMatchObject({ code: 'git.unknown_ref' });
  }
});
