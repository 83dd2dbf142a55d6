import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import { expect, test } from 'vitest';
import { makeRepository } from '../../../test/support/git-fixture.ts';
import { sortFilters } from './filters.ts';
import type { Imported } from './import.ts';
import { mergeBranch } from './merge.ts';
import { openGit } from './session.ts';
import { findUnstorable } from './storable.ts';

const lacks = (program: string) => spawnSync(program, ['version']).status !== 0;

function start(attributes: string, setUp: string[][], files: Record<string, string>) {
  const repository = makeRepository({ '.gitattributes': attributes, code: '1' });
  const { root, git, put, at, commit, objects } = repository;
  for (const args of setUp) git(...args);
  put(files);
  commit();
  const merge = ({ head }: Imported) =>
    mergeBranch(root, {
      name: 'work',
      tip: git('rev-parse', 'work'),
      origin: head,
      carried: undefined,
      checkout: root,
    });
  async function refusals(imported: Imported, writes: Record<string, string>) {
    const changes = [];
    for (const [path, text] of Object.entries(writes)) {
      const hash = await objects.writeBlob(Buffer.from(text));
      changes.push({ path, after: { kind: 'file', mode: 0o644, size: text.length, hash } as const });
    }
    const tree = await objects.loadTree(imported.base);
    const found = await findUnstorable(await openGit(root), { objects, imported, tree, changes });
    return [...found.keys()].map(({ path }) => path).sort();
  }
  const touch = (path: string) => fs.utimesSync(at(path), 1000, 1000);
  return { ...repository, merge, refusals, touch, read: (path: string) => fs.readFileSync(at(path), 'utf8') };
}

test.each([
  ['"git-crypt" clean', true],
  ['"/usr/bin/git-crypt" clean --key-name=team', true],
  ['"/repository/bin/git-crypt" clean', false],
  ['./git-crypt clean', false],
  ['/proc/self/cwd/git-crypt clean', false],
  ['git-crypt clean; true', false],
])("the repository's own %s runs: %s", (value, runs) => {
  const { working } = sortFilters('/repository', [{ key: 'filter.git-crypt.clean', value, isOwn: true }]);
  expect(working).toEqual(runs ? ['git-crypt'] : []);
});

test('a filter that does not run costs neither the branch nor the merge', async () => {
  const setUp = ['clean', 'smudge'].map((step) => ['config', `filter.rot.${step}`, 'tr a-z n-za-m']);
  const files = { 'touched.r': 'one', 'edited.r': 'two', 'gone.r': 'three' };
  const { git, put, take, branch, contents, merge, refusals, touch, at } = start('*.r filter=rot', setUp, files);
  touch('gone.r');
  git('status');
  touch('touched.r');
  put({ 'edited.r': 'longer', 'new.r': 'new' });
  git('add', 'new.r');
  const imported = await take();
  expect(imported.carried).toEqual([]);
  expect(await contents(imported.base)).toMatchObject({ 'touched.r': 'one' });
  expect(await contents((await take('ignore')).base)).toMatchObject({ 'touched.r': 'one', 'edited.r': 'gjb' });
  expect(await refusals(imported, { 'touched.r': 'x', copy: 'one', code: '2' })).toEqual(['copy', 'touched.r']);
  expect(await refusals(imported, { '.gitattributes': '' })).toEqual(['.gitattributes']);
  expect(await refusals(imported, { '.gitattributes': '*.r filter=rot\n*.c text' })).toEqual([]);
  await branch(imported, (fork) => fs.rmSync(fork.at('gone.r')));
  expect(await merge(imported)).toMatchObject({ kind: 'fast_forward', written: ['gone.r'] });
  expect([git('status', '-s'), fs.existsSync(at('gone.r'))]).toEqual([' M edited.r\nA  new.r', false]);
});

test("a global filter sees no worker's file, and its failure commits nothing", async () => {
  const { git, take, branch } = start('*.f filter=own', [], {});
  git('config', '--global', 'filter.own.clean', 'sh ./helper');
  const made = branch(await take(), (fork) => fork.put({ helper: 'cat', 'a.f': 'plain' }));
  await expect(made).rejects.toMatchObject({ code: 'git.failed' });
});

test.skipIf(lacks('git-crypt'))('git-crypt content is given only when named, and is committed encrypted', async () => {
  const repository = start('*.key filter=git-crypt', [['crypt', 'init']], { 'a.key': 'PLAIN' });
  const { git, put, take, branch, contents, merge, refusals, touch, read } = repository;
  touch('a.key');
  const sealed = await take();
  expect(sealed).toMatchObject({ carried: [], privateEdits: [], keptEncrypted: ['a.key'] });
  expect((await contents(sealed.base))['a.key']).toMatch(/^\0GITCRYPT/);
  expect(await refusals(sealed, { 'a.key': 'x', 'b.key': 'x' })).toEqual(['a.key']);
  put({ 'a.key': 'PLAIN, edited' });
  expect(await take()).toMatchObject({ base: sealed.base, privateEdits: ['a.key'] });
  put({ 'a.key': 'PLAIN' });
  const named = await take('include', ['a.key']);
  expect((await contents(named.base))['a.key']).toBe('PLAIN');
  expect(await refusals(named, { 'a.key': 'x', copy: 'PLAIN' })).toEqual(['copy']);
  await branch(named, (fork) => fork.put({ 'a.key': 'CHANGED' }));
  expect(git('cat-file', 'blob', 'work:a.key')).toMatch(/^\0GITCRYPT/);
  await merge(named);
  expect([read('a.key'), git('status', '-s')]).toEqual(['CHANGED', '']);
  git('crypt', 'lock');
  const locked = await take();
  expect(locked).toMatchObject({ carried: [], keptEncrypted: [] });
  expect(await refusals(locked, { 'b.key': 'x' })).toEqual(['b.key']);
});

test.skipIf(lacks('git-lfs'))('LFS files are committed as pointers, and a missing object stops nothing', async () => {
  const pointer = `version https://git-lfs.github.com/spec/v1\noid sha256:${'a'.repeat(64)}\nsize 5\n`;
  const files = { 'a.bin': 'large', 'absent.bin': pointer };
  const repository = start('*.bin filter=lfs -text', [['lfs', 'install', '--local']], files);
  const { git, take, branch, contents, merge, refusals, touch, read } = repository;
  for (const path of Object.keys(files)) touch(path);
  const imported = await take();
  expect([imported.carried, await contents(imported.base)]).toMatchObject([[], files]);
  await branch(imported, (fork) => fork.put({ 'a.bin': 'larger', 'moved.bin': pointer }));
  expect(git('cat-file', 'blob', 'work:a.bin')).toMatch(/^version .*size 6$/s);
  await merge(imported);
  expect([read('a.bin'), read('moved.bin'), git('status', '-s')]).toEqual(['larger', pointer, '']);
  git('lfs', 'uninstall', '--local');
  expect(await refusals(await take(), { 'b.bin': 'x' })).toEqual(['b.bin']);
});
