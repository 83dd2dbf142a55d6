import fs from 'node:fs';
import { expect, test } from 'vitest';
import { makeRepository } from '../../../test/support/git-fixture.ts';
import { mergeBranch } from './merge.ts';

/** Nine lines, of which some are replaced. */
const text = (edits: Record<number, string> = {}, end = '\n') =>
  Array.from({ length: 9 }, (_, i) => (edits[i] ?? i) + end).join('');
const FILES = {
  both: text(),
  mine: text(),
  work: text(),
  gone: 'x',
  'old/a': 'x',
  '.env': 'A=\n',
  '.gitignore': '*.log',
};
const CARRIED = { both: text({ 0: 'carried' }), mine: text({ 0: 'carried' }), draft: text() };
const WORK = { both: text({ 0: 'carried', 4: 'work' }), work: text({ 4: 'work' }), 'new/a.log': 'made\n' };

/** A checkout with uncommitted changes, and a branch of two commits: those changes, then some work. */
function start() {
  const repository = makeRepository(FILES);
  const { root, git, put, at, commit } = repository;
  git('config', 'user.name', 'User');
  git('config', 'user.email', 'user@example.com');
  const carry = () => {
    put(CARRIED);
    fs.rmSync(at('gone'));
  };
  git('switch', '-qc', 'run');
  carry();
  commit();
  put(WORK);
  git('rm', '-q', 'old/a');
  git('add', '-f', 'new');
  git('commit', '-qam', 'Work');
  git('switch', '-q', 'main');
  carry();
  git('add', 'mine');
  const [origin, carried] = git('rev-parse', 'main', 'run^').split('\n') as [string, string];
  const read = (path: string) => fs.readFileSync(at(path), 'utf8');
  return {
    ...repository,
    read,
    merge: (folder = root) =>
      mergeBranch(folder, { name: 'run', tip: git('rev-parse', 'run'), origin, carried, checkout: root }),
    status: () => git('status', '--porcelain').split('\n').filter(Boolean),
    state: () => [
      git('rev-parse', 'HEAD'),
      git('ls-files', '-sv'),
      fs
        .readdirSync(root, { recursive: true, encoding: 'utf8' })
        .filter((path) => !path.startsWith('.git/'))
        .map((path) => [path, fs.lstatSync(at(path)).isFile() && read(path)]),
    ],
  };
}
type Checkout = ReturnType<typeof start>;

test('it fast-forwards over the carried changes and writes only what the work changed', async () => {
  const { put, at, git, read, merge, status } = start();
  put({ '.env': 'A=password\n', later: 'x' });
  fs.chmodSync(at('work'), 0o600);
  expect(await merge()).toMatchObject({ kind: 'fast_forward', written: ['both', 'new/a.log', 'old/a', 'work'] });
  expect([status(), git('rev-parse', 'HEAD')]).toEqual([[' M .env', '?? later'], git('rev-parse', 'run')]);
  expect([read('.env'), fs.statSync(at('work')).mode & 0o777]).toEqual(['A=password\n', 0o600]);
  expect(fs.existsSync(at('old'))).toBe(false);
  expect(await merge()).toMatchObject({ kind: 'already_merged' });
});

test('later edits stay, staged or not', async () => {
  const { put, at, git, read, merge, status } = start();
  put({ work: text({ 8: 'staged' }), mine: text({ 0: 'again' }) });
  git('add', 'work');
  put({ work: text({ 0: 'later', 8: 'staged' }), both: text({ 0: 'again' }) });
  fs.rmSync(at('draft'));
  expect(await merge()).toMatchObject({ kept: ['both', 'draft', 'mine', 'work'] });
  expect(status()).toEqual([' M both', ' D draft', ' M mine', 'MM work']);
  expect([read('both'), read('work'), `${git('show', ':work')}\n`]).toEqual([
    text({ 0: 'again', 4: 'work' }),
    text({ 0: 'later', 4: 'work', 8: 'staged' }),
    text({ 4: 'work', 8: 'staged' }),
  ]);
});

test.each<[string, string, (checkout: Checkout) => unknown]>([
  [
    'another file is committed',
    'merge_commit',
    ({ put, git }) => [put({ x: '' }), git('add', 'x'), git('commit', '-m.', 'x')],
  ],
  ['the carried changes are committed', 'merge_commit', ({ put, commit }) => [put({ mine: 'again' }), commit()]],
  ['the start is amended', 'replayed', ({ git }) => [git('rm', '.env'), git('commit', '--amend', '-m.')]],
  ['HEAD is detached', 'fast_forward', ({ git }) => git('switch', '--detach')],
  ['the carried changes are stashed', 'fast_forward', ({ git }) => git('stash', '-u')],
  ['a new file is announced', 'fast_forward', ({ git }) => git('add', '-N', 'draft')],
  ['a merge was killed among the files', 'fast_forward', ({ put }) => put(WORK)],
  ['a merge was killed before HEAD moved', 'fast_forward', ({ git }) => git('read-tree', '--reset', '-u', 'run')],
])('when %s, the checkout ends clean with the work', async (_, kind, prepare) => {
  const checkout = start();
  prepare(checkout);
  const hadEnv = fs.existsSync(checkout.at('.env'));
  expect(await checkout.merge()).toMatchObject({ kind, kept: [] });
  expect([checkout.status(), checkout.read('both'), checkout.read('draft')]).toEqual([[], WORK.both, text()]);
  expect(checkout.git('log', '--oneline', '--full-history', '--', '.env') !== '').toBe(hadEnv);
  expect(await checkout.merge()).toMatchObject({ kind: 'already_merged' });
});

test.each<[string, string[], (checkout: Checkout) => unknown]>([
  ['edits', ['work'], ({ put }) => put({ work: text({ 4: 'other' }) })],
  ['edits', ['old/a'], ({ put }) => put({ 'old/a': 'edited' })],
  ['edits', ['work'], ({ put, git }) => [put({ work: 'only staged' }), git('add', 'work'), put({ work: text() })]],
  ['commits', ['work'], ({ put, commit }) => [put({ work: text({ 4: 'other' }) }), commit()]],
  ['untracked', ['new/a.log'], ({ put }) => put({ 'new/a.log': 'ignored' })],
  ['untracked', ['new/a.log/b'], ({ put }) => put({ 'new/a.log/b': '' })],
  ['untracked', ['new'], ({ at, home }) => fs.symlinkSync(home, at('new'))],
])('a conflict with %s in %s changes nothing', async (cause, paths, prepare) => {
  const checkout = start();
  prepare(checkout);
  const before = checkout.state();
  expect(await checkout.merge()).toEqual({ kind: 'refused', cause, paths });
  expect(checkout.state()).toEqual(before);
});

test.each(['refs/heads/main.lock', 'index.lock', 'MERGE_HEAD'])('with %s, all stays as it was', async (name) => {
  const { put, merge, state } = start();
  const before = state().map((part) => (Array.isArray(part) ? part.sort() : part));
  put({ [`.git/${name}`]: '' });
  await expect(merge()).rejects.toMatchObject({ name: 'OperatorError' });
  expect(state().map((part) => (Array.isArray(part) ? part.sort() : part))).toEqual(before);
});

test("another worktree gets all of the branch, with the user's own commits on it", async () => {
  const { git, home, merge, state } = start();
  const [other, before] = [`${home}/other`, state()];
  git('worktree', 'add', '-q', other, 'run');
  git('-C', other, 'mv', 'draft', 'final');
  git('-C', other, 'commit', '-qm', 'Rename');
  git('-C', other, 'switch', '-qc', 'side', 'main');
  expect(await merge(other)).toMatchObject({ kind: 'fast_forward', into: 'side', kept: [] });
  expect([git('-C', other, 'status', '--porcelain'), state()]).toEqual(['', before]);
});

test('files outside a sparse checkout stay out', async () => {
  const { git, at, merge, status } = start();
  git('sparse-checkout', 'set', '--no-cone', '/*', '!/work');
  await merge();
  expect([status(), fs.existsSync(at('work')), git('ls-files', '-v', 'work')]).toEqual([[], false, 'S work']);
});

test("line endings and the user's filters apply, and the repository's own filter is refused", async () => {
  const { git, put, read, merge, home } = start();
  git('config', 'core.autocrlf', 'true');
  put({ work: text({ 8: 'later' }, '\r\n'), '.git/info/attributes': '*.log filter=case' });
  git('config', 'filter.case.smudge', `touch ${home}/ran`);
  await expect(merge()).rejects.toMatchObject({ code: 'git.filter' });
  git('config', '--remove-section', 'filter.case');
  git('config', '--global', 'filter.case.smudge', 'tr a-z A-Z');
  await merge();
  expect([read('work'), read('new/a.log')]).toEqual([text({ 4: 'work', 8: 'later' }, '\r\n'), 'MADE\r\n']);
  expect(fs.existsSync(`${home}/ran`)).toBe(false);
});

test('files become folders, links and programs, also outside the cone of a sparse index', async () => {
  const { root, at, git, put, commit } = makeRepository({ a: '1', 'b/c': '1', d: '1', e: '1', 'far/f': '1' });
  const origin = git('rev-parse', 'HEAD');
  git('switch', '-qc', 'run');
  for (const path of ['a', 'b', 'd']) fs.rmSync(at(path), { recursive: true });
  put({ 'a/-odd "é"\n*': '2', b: '2', 'far/f': '2' });
  fs.symlinkSync('b', at('d'));
  fs.chmodSync(at('e'), 0o755);
  commit();
  git('switch', '-q', 'main');
  git('sparse-checkout', 'set', '--cone', '--sparse-index', '--skip-checks', 'a', 'b');
  put({ e: 'edited' });
  const branch = { name: 'run', tip: git('rev-parse', 'run'), origin, carried: undefined, checkout: root };
  expect(await mergeBranch(root, branch)).toMatchObject({ kind: 'fast_forward', kept: ['e'] });
  expect(git('write-tree')).toBe(git('rev-parse', 'run^{tree}'));
  expect([git('status', '--porcelain'), git('diff', '--summary'), fs.existsSync(at('far'))]).toEqual([
    ' M e',
    '',
    false,
  ]);
});
