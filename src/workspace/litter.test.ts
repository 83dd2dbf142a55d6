import fs from 'node:fs';
import { expect, test } from 'vitest';
import { makeWorkspace } from '../../test/support/workspace-fixture.ts';

const empty = (...paths) => Object.fromEntries(paths.map((path) => [path, '']));

test('caches, reports and configured globs are never in a tree', async () => {
  const litter = ['__pycache__/a.pyc', '.coverage', 'a.tsbuildinfo', 'target/debug/app', 'out/x', 'a.log'];
  const reports = ['coverage/lcov.info', 'coverage/lcov-report/sorter.js', 'a.egg-info/PKG-INFO'];
  const { workspace, paths } = await makeWorkspace(empty('Cargo.toml', ...litter, ...reports), ['*.log', '/out/']);
  expect(paths()).toEqual(['Cargo.toml']);
  expect(['__pycache__/b', 'coverage/b', 'x/.tox/b'].map(workspace.isCache)).toEqual([true, true, true]);
  expect(['b.log', 'x/coverage/b', 'x/out/b'].map(workspace.isCache)).toEqual([false, false, false]);
});

test.each([
  ['coverage/index.ts'],
  ['coverage/lcov.info', 'coverage/parse.py'],
  ['coverage/plans.json'],
  ['coverage/fixtures/lcov.info'],
  ['target/debug/x.c'],
  ['target/mod.rs', 'Cargo.toml'],
])('source at %s is tracked and never discarded', async (...files) => {
  const { workspace, at, put, paths } = await makeWorkspace();
  put(empty(...files));
  await workspace.discardLitter(0);
  await workspace.snapshot('command');
  expect(paths()).toEqual(expect.arrayContaining(files));
  expect(fs.existsSync(at(files[0]))).toBe(true);
});

test('a tracked path is never litter', async () => {
  const { workspace, put, paths, read } = await makeWorkspace({}, ['*.log']);
  put({ 'a.log': 'deliberate' });
  await workspace.snapshotPath('a.log');
  await workspace.snapshot('command');
  await workspace.discardLitter(0);
  expect([paths(), read('a.log')]).toEqual([['a.log'], 'deliberate']);
});

test('only litter changed since the time goes, even when backdated, and never through a link', async () => {
  const { workspace, at, put } = await makeWorkspace(empty('__pycache__/old.pyc', '__pycache__/edited.pyc', 'p/a.py'));
  await new Promise((resolve) => setTimeout(resolve, 60));
  const since = Date.now();
  put({ '__pycache__/edited.pyc': 'x', 'p/__pycache__/planted.pyc': 'x', '../outside/f': 'mine' });
  fs.utimesSync(at('__pycache__/edited.pyc'), 0, 0);
  fs.symlinkSync('../outside', at('.tox'));
  await workspace.discardLitter(since);
  expect(['', '__pycache__', 'p', '../outside'].map((path) => fs.readdirSync(at(path)))).toEqual([
    ['__pycache__', 'p'],
    ['old.pyc'],
    ['a.py'],
    ['f'],
  ]);
});

test('configured lines read as a .gitignore, but cannot take from the built-in list', async () => {
  const files = empty('a.log', 'keep.log', 'A.LOG', 'build', 'x/build/a', 'a.pyc', '...');
  const { paths } = await makeWorkspace(files, ['*.log', '!keep.log', 'build/', '!*.pyc']);
  expect(paths()).toEqual(['...', 'A.LOG', 'build', 'keep.log', 'x']);
});

test('no line makes litter of a .git or a dependency folder, but a node_modules of caches is litter', async () => {
  const files = empty('.git/HEAD', '.venv/pyvenv.cfg', 'node_modules/a/i.js', 'p/node_modules/.vite/x', '.other/x');
  const { paths } = await makeWorkspace(files, ['.*', 'node_modules/']);
  expect(paths()).toEqual(['.git', '.venv', 'node_modules', 'p']);
});
