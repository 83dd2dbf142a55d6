import { execSync } from 'node:child_process';
import fs from 'node:fs';
import { expect, test } from 'vitest';
import { cloneOf, findUncommittable } from '../src/change/clone.ts';
import { prepareRepository } from '../src/cluster/origin.ts';
import { createBranch } from '../src/workspace/git/branch.ts';
import { forkWorkspace } from '../src/workspace/open.ts';
import { diffTrees, EMPTY_TREE } from '../src/workspace/tree.ts';
import { admitted, copyBench } from './support/copy-bench.ts';
import { initRepository, makeRepository } from './support/git-fixture.ts';

const confined = (await admitted()).kind === 'admitted';

test('a copy holds just what a clone of the branch does, and leaves the repository alone', async () => {
  const repository = makeRepository({
    '.gitattributes': '*.sh text\n*.bat eol=crlf\n',
    '.gitignore': '*.log\n',
    'old.sh': 'saved\r\n',
    'old.bat': 'saved\n',
    'later.txt': 'plain\n',
    'emptied/file': '',
  });
  const { root, home, objects, git, at } = repository;
  initRepository(at('vendor'), { lib: '' });
  repository.commit();
  const { services, imported, work } = await copyBench(repository);
  const files = { 'new.sh': 'a\r\n', 'new.bat': 'a\n', 'run.log': '', 'out/x': '', '.gitignore': '*.log\nout\n' };
  const tree = await work({ ...files, 'docs/.gitattributes': '* ident', 'docs/a': '$Id$' }, (fork) => {
    fs.mkdirSync(`${fork}/empty`);
    fs.rmSync(`${fork}/emptied/file`);
    fs.chmodSync(`${fork}/new.sh`, 0o700);
    fs.chmodSync(`${fork}/later.txt`, 0o400);
    fs.symlinkSync('new.sh', `${fork}/link`);
  });
  const stored = git('count-objects');
  const copy = await cloneOf(services, tree);
  expect(git('count-objects')).toBe(stored);

  const made = await createBranch(root, objects, { name: 'work', imported, commits: [{ message: 'Work', tree }] });
  expect(made.withheld).toEqual(['out/x', 'run.log']);
  const clone = await forkWorkspace({ root: `${home}/clone`, origin: root, objects, litter: [], tree: EMPTY_TREE });
  execSync(`umask 022; git clone -qb work '${root}' .`, { cwd: clone.root });
  expect(diffTrees(await clone.snapshot('operator'), await objects.loadTree(copy))).toEqual([]);
  const afresh = { ...services, checkout: { git: { ...services.checkout.git } } };
  expect(await cloneOf(afresh, copy)).toBe(copy);
});

test('a machine without the checkout comes to the same copy', async () => {
  const repository = makeRepository({ '.gitattributes': '*.sh text\n', '.gitignore': '*.log\n*.so\n', 'a.c': '' });
  repository.put({ 'a.so': '', 'mine.log': '' });
  const { home, objects } = repository;
  const { services, imported, work } = await copyBench(repository, { includeIgnored: ['mine.log'] });
  const tree = await work({ 'a.sh': '\r\n', 'a.log': '', 'mine.log': 'x', 'a.c': 'x' }, (fork) =>
    fs.mkdirSync(`${fork}/empty`),
  );
  const git = await prepareRepository(home, objects, await objects.loadTree(imported.base), imported);
  expect(await cloneOf({ objects, checkout: { git } }, tree)).toBe(await cloneOf(services, tree));
});

test.runIf(confined)(
  'what is lent is as the operator left it, looks old, and goes when its sources change',
  async () => {
    const repository = makeRepository({ '.gitignore': '*.so\n_version.py\ndata\n', 'p/fast.c': '', 'p/slow.py': '' });
    repository.put({ 'p/fast.so': 'built\n', 'p/_version.py': '', 'data/set': 'mine\n' });
    const { work, open, events } = await copyBench(repository, { includeIgnored: ['data'] });
    const kept = await open(await work({ 'p/slow.py': 'x', 'p/fast.so': 'forged', 'data/set': 'forged' }));
    expect((await kept.sh('test p/fast.so -ot p/fast.c && cat p/fast.so data/set')).stdout).toBe('built\nmine\n');
    expect(events.filter(({ kind }) => kind === 'copies_lent')).toMatchObject([
      { products: { paths: ['p/_version.py', 'p/fast.so'] }, included: { paths: ['data/set'] } },
    ]);
    const outdated = await open(await work({ 'p/fast.c': 'x' }));
    expect((await outdated.sh('ls p; false')).output).toMatch(
      /^_version.py\nfast.c\nslow.py\n.*must build it: "p\/fast.so"/s,
    );
  },
);

test('a change that no commit can hold is refused, with the reason', async () => {
  const repository = makeRepository({ '.gitattributes': '*.key filter=crypt\n', 'gone.key': '' });
  initRepository(repository.at('lib'), { a: '' });
  repository.commit();
  repository.git('config', 'filter.crypt.clean', 'cat');
  const { services, imported, work } = await copyBench(repository);
  const files = { 'lib/a': 'x', 'a.key': '', 'a\\.git': '', '.git:x': '', 'library/a': '', '.github/a': '' };
  const tree = await repository.objects.loadTree(await work(files, (fork) => fs.rmSync(`${fork}/gone.key`)));
  const changes = diffTrees(await repository.objects.loadTree(imported.base), tree);
  const refused = await findUncommittable({ services, grant: { role: 'worker' } }, tree, changes);
  expect(Object.fromEntries([...refused].map(([{ path }, { detail }]) => [path, detail]))).toEqual({
    'lib/a': expect.stringContaining('nested repository "lib"'),
    'a.key': expect.stringContaining('the filter "crypt"'),
    'a\\.git': expect.stringContaining('git refuses'),
    '.git:x': expect.stringContaining('git refuses'),
  });
});
