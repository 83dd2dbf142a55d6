import { execFileSync } from 'node:child_process';
import * as fs from 'node:fs';
import { expect, test } from 'vitest';
import { ownGitFolders } from '../src/change/git-folders.ts';
import { hiddenPaths } from '../src/change/unreadable.ts';
import { findCommit } from '../src/workspace/git/git.ts';
import { openObjects } from '../src/workspace/objects.ts';
import { forkWorkspace, openWorkspace } from '../src/workspace/open.ts';
import { at, forEachBackend, write } from './support/backends.ts';

const env = {
  ...{ PATH: process.env.PATH, GIT_CONFIG_GLOBAL: '/dev/null', GIT_CONFIG_NOSYSTEM: '1', GIT_ALLOW_PROTOCOL: 'file' },
  ...{ GIT_AUTHOR_NAME: 't', GIT_AUTHOR_EMAIL: 't@example.com' },
  ...{ GIT_COMMITTER_NAME: 't', GIT_COMMITTER_EMAIL: 't@example.com' },
};
const SAVE = 'save() { git add -A && git commit -qm "$1"; }';
const asUser = (script: string, folder = 'ws') =>
  execFileSync('sh', ['-ec', `${SAVE}; ${script}`], { cwd: at(folder), env, encoding: 'utf8', stdio: 'pipe' });
const TWO_COMMITS =
  'echo 1 > a; mkdir d; echo 1 > d/b; save first; git tag -am one v1; echo 2 > a; echo 2 > d/b; save second';
const EVERYTHING =
  'git cat-file --batch-all-objects --batch | tr -cd "[:print:]" | grep -o "CANARY[a-z]*"; grep -rs CANARY .';

await forEachBackend(({ sh }) => {
  /** A fork of `ws` as it is on disk, in which `*.pem` is unreadable. Like those of `do`, it lies in the git folder. */
  async function copy(scratch = at('ws/.git/harnessie')) {
    const [origin, objects] = [at('ws'), openObjects(at('objects'))];
    const tree = await (await openWorkspace({ root: origin, objects, litter: [] })).snapshot('operator');
    const fork = await forkWorkspace({ root: `${scratch}/forks/one`, origin, objects, litter: [], tree });
    const toolbox = {
      ...{ objects, scratch, project: { tools: { readOnlyPaths: [] } } },
      checkout: { base: tree.hash, commit: await findCommit(origin, 'HEAD') },
      unreadable: { patterns: ['*.pem'], matches: (path) => path.endsWith('.pem') },
    };
    const hidden = hiddenPaths(toolbox, fork);
    return async (script: string, user = 'agent') => {
      const gitFolders = await ownGitFolders(toolbox, fork, hidden, user);
      return sh(script, { workspace: fork.root, hidden: [...hidden], gitFolders, private: [scratch] });
    };
  }

  test('git works across commands, changes nothing real, and is fresh for each check', async () => {
    const head = asUser(`git init -q; ${TWO_COMMITS}; git rev-parse HEAD`);
    const run = await copy();
    expect(await run('git status -s; git rev-parse HEAD; git describe --dirty')).toBe(
      `${head}v1-1-g${head.slice(0, 7)}\n`,
    );
    expect(await run('echo 3 > a; git diff | tail -1; git stash -q; cat a')).toBe('+3\n2\n');
    expect(await run('git stash pop -q; echo 3 > d/b; git checkout -- d/b; git commit -qam mine; cat d/b')).toBe('2\n');
    await run(
      'git config alias.planted status; touch .git/index.lock; for p in $(git count-objects -v | sed -n "s/^alternate: //p"); do rm -rf $p/pack; done',
    );
    expect(await run('git log --format="%an %s"; git reset -q')).toBe('Harnessie mine\nt second\nt first\n');
    const check = 'git config alias.planted; git status -s; git config alias.planted log';
    expect([await run(check, 'check'), await run(check, 'check')]).toEqual([' M a\n', ' M a\n']);
    expect(asUser('git status -s; git stash list; git rev-parse HEAD')).toBe(head);
  });

  test("it holds nothing of the user's but what the commit reaches", async () => {
    asUser(`git init -q; ${TWO_COMMITS}; git checkout -qb side; echo CANARYbranch > a; save side; git tag side-tag
      git checkout -q -; echo CANARYstash > a; git stash -q; echo CANARYloose | git hash-object -w --stdin
      git notes add -m CANARYnote; git config user.name CANARYname; echo CANARYfile > .git/credentials
      echo "echo CANARYhook" > .git/hooks/pre-commit; printf "CANARYrule\\nmine\\n" > .git/info/exclude; touch mine`);
    const script = `${EVERYTHING}; git config -l | grep CANARY; git for-each-ref --format="%(refname)"; git status -s`;
    expect(await (await copy())(script)).toBe('refs/heads/main\nrefs/tags/v1\n');
  });

  test('what a credential file once held is in no commit, and harmless settings cost no commit its id', async () => {
    const harmless = asUser(`git init -q; echo a=1 > .npmrc; echo A= > .env.example; save first
      echo a=2 > .npmrc; echo B= > .env.example; save second; git rev-parse HEAD
      mkdir .aws; echo CANARYaws > .aws/credentials; echo CANARYremoved > prod.env; echo CANARYblanked > .env
      echo _authToken=CANARYnpm > .npmrc; save oops
      git rm -qr .aws prod.env; echo P= > .env; echo a=3 > .npmrc; save undone`);
    const script = `${EVERYTHING}; git status -s; git fsck --no-progress; git show HEAD:.env; git rev-parse HEAD~2`;
    expect(await (await copy())(script)).toBe(`P=\n${harmless}`);
  });

  test.each(['sha1', 'sha256'])('an unreadable file is in no commit of a %s history', async (format) => {
    const first = asUser(`git init -q --object-format=${format}; echo 1 > a; save clean; git rev-parse HEAD
      mkdir -p k/deep; echo CANARYrenamed > k/deep/notes; save notes; git mv k/deep/notes k/deep/old.pem; save moved
      git checkout -qb side; echo 1 > b; save side; git checkout -q -; git rm -qr k; save removed
      git merge -q --no-commit side 2>/dev/null; echo CANARYmerge > merged.pem; save merge; git tag -am two v2
      echo CANARYnow > "n 1.pem"; cp a same.pem; echo CANARYtarget > target; ln -s target link.pem; save last`);
    const run = await copy();
    expect(await run(`${EVERYTHING}; git status -s; git fsck --no-progress; git log -p >/dev/null`)).toBe('');
    expect(await run('git rev-list --max-parents=0 HEAD; git rev-list --count HEAD; git describe --abbrev=0')).toBe(
      `${first}7\nv2\n`,
    );
    expect(await run('echo 2 > a; git stash -qu; git stash pop -q; git add -A; git commit -qm x; git ls-files')).toBe(
      'a\nb\n',
    );
  });

  test.each([
    ['a linked worktree', 'git -C main worktree add -q ../ws', 'second first'],
    ['a shallow clone', 'git clone -q --depth 1 file://$PWD/main ws', 'second'],
    ['a clone with alternates', 'git clone -q --shared main ws', 'second first'],
    ['a blobless clone', 'git clone -q --filter=blob:none file://$PWD/main ws', 'second first'],
    ['a treeless clone', 'git clone -q --filter=tree:0 file://$PWD/main ws', 'second'],
    ['a sparse checkout', 'git clone -q --sparse main ws', 'second first'],
    ['a checkout with CRLF', 'git clone -q -c core.autocrlf=true main ws', 'second first'],
    [
      'a checkout with a filter',
      'git clone -q -c filter.f.smudge="tr 2 x" -c filter.f.clean="tr x 2" main ws',
      'second first',
    ],
  ])('git works in a copy of %s', async (_, make, log) => {
    write({ 'main/key.pem': 'CANARY', 'main/.gitattributes': 'd/b filter=f\n' });
    asUser(`git init -q; git config uploadpack.allowFilter true; ${TWO_COMMITS}`, 'main');
    asUser(make, '.');
    const run = await copy(at('home'));
    const script = `${EVERYTHING}; git status -s; echo $(git log --format=%s); git config core.safecrlf false; echo 3 > a; git stash -q; git stash pop -q`;
    expect(await run(`${script}; git commit -qam x; git show --format= --name-only`)).toBe(`${log}\na\n`);
  });

  test('a submodule and a nested repository have their own, and a stray pointer has none', async () => {
    write({ 'main/key.pem': 'CANARY' });
    asUser(`git init -q; ${TWO_COMMITS}`, 'main');
    asUser(`git init -q; printf "inner\\nstray\\n" > .gitignore; git submodule add -q ../main lib; save outer
      git clone -q ../main inner; git -C lib config user.name CANARY; mkdir stray; echo "gitdir: ../../main/.git" > stray/.git`);
    const script = `for d in . lib inner stray; do (cd $d; ${EVERYTHING}; git status -s; git log -1 --format=%s); done`;
    expect(await (await copy())(script)).toBe('outer\nsecond\nsecond\nouter\n');
  });

  test('a repository with no commit gets an empty one', async () => {
    asUser('git init -q; touch a');
    expect(await (await copy())('git status -s')).toBe('?? a\n');
  });

  test.each([
    ['a repository', `cd ws; git init -q --object-format=sha256; ${TWO_COMMITS}; git update-index --split-index`],
    ['a linked worktree', `git init -q main; cd main; ${TWO_COMMITS}; git pack-refs --all; git worktree add -q ../ws`],
  ])('a project sees only what git needs of %s', async (_, make) => {
    const common = asUser(
      `${make}; git config user.name CANARY; mkdir .git/git-crypt; echo CANARY | tee .git/git-crypt/key .git/hooks/x >/dev/null; pwd`,
      '.',
    ).trim();
    write({ 'ws/a': '3\n', 'fork/.git/': '' });
    asUser('cp -r a d ../fork');
    const shared = [{ path: '.git', source: at('ws/.git'), writable: false }];
    const script = `grep -rs CANARY . ${common}/.git; git config -l | grep CANARY; git status -s; git -C d describe --abbrev=0
      (touch .git/new || git tag new || git add a) 2>/dev/null && echo wrote
      git init -q $TMPDIR/other; git -C $TMPDIR/other tag`;
    for (const workspace of [at('ws'), at('fork')]) expect(await sh(script, { workspace, shared })).toBe(' M a\nv1\n');
    expect(fs.readdirSync(at('fork/.git'))).toEqual([]);
  });
});
