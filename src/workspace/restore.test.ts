import fs from 'node:fs';
import { dirname, join } from 'node:path';
import fc from 'fast-check';
import { expect, test, vi } from 'vitest';
import { dropRoot, makeWorkspace } from '../../test/support/workspace-fixture.ts';
import { openObjects } from './objects.ts';
import { forkWorkspace, openWorkspace } from './open.ts';
import { diffTrees, revertPaths } from './tree.ts';

const path = fc.array(fc.constantFrom('a', 'b', 'a b\n'), { minLength: 1, maxLength: 3 }).map((p) => p.join('/'));
const operations = fc.array(
  fc.record({
    kind: fc.constantFrom('write', 'write', 'mkdir', 'remove', 'link', 'move', 'chmod', 'hardlink'),
    path,
    other: path,
    bytes: fc.uint8Array({ maxLength: 3 }),
    mode: fc.constantFrom(0, 0o400, 0o555, 0o755, 0o1777),
  }),
  { maxLength: 25, size: 'max' },
);

function perform(root, steps) {
  for (const { kind, path, other, bytes, mode } of steps) {
    const at = join(root, path);
    try {
      fs.mkdirSync(dirname(at), { recursive: true });
      if (kind === 'write') fs.writeFileSync(at, bytes);
      if (kind === 'mkdir') fs.mkdirSync(at);
      if (kind === 'remove') fs.rmSync(at, { recursive: true });
      if (kind === 'link') fs.symlinkSync(other, at);
      if (kind === 'move') fs.renameSync(join(root, other), at);
      if (kind === 'chmod') fs.chmodSync(at, mode);
      if (kind === 'hardlink') fs.linkSync(join(root, other), at);
    } catch {
      // A random operation that the system refuses is simply not part of the sequence.
    }
  }
}

/** Reads a folder without the code under test. */
function observe(at) {
  const stats = fs.lstatSync(at);
  if (stats.isSymbolicLink()) return fs.readlinkSync(at);
  fs.chmodSync(at, 0o700);
  const content = stats.isFile()
    ? fs.readFileSync(at, 'hex')
    : Object.fromEntries(fs.readdirSync(at).map((name) => [name, observe(join(at, name))]));
  fs.chmodSync(at, stats.mode);
  return { mode: stats.mode, content };
}

test('restore, fork and a partial revert are exact after random operations', async () => {
  dropRoot();
  await fc.assert(
    fc.asyncProperty(operations, operations, fc.array(path), async (first, second, denied) => {
      const { root, home, store, objects, workspace } = await makeWorkspace();
      perform(root, first);
      const earlier = observe(root);
      const before = await workspace.snapshot('command');
      expect(observe(root)).toEqual(earlier);
      perform(root, second);
      const later = observe(root);
      const after = await workspace.snapshot('command');

      const partial = revertPaths(before, after, denied);
      for (const each of denied) expect(partial.get(each)).toEqual(before.get(each));
      await workspace.restore(partial);
      expect((await workspace.snapshot('command')).hash).toBe(partial.hash);

      await workspace.restore(before);
      expect(observe(root)).toEqual(earlier);
      expect((await workspace.snapshot('command')).hash).toBe(before.hash);
      const tree = await openObjects(store).loadTree(after.hash);
      const fork = await forkWorkspace({ root: join(home, 'fork'), origin: root, objects, litter: [], tree });
      expect(observe(fork.root).content).toEqual(later.content);
    }),
    { seed: 7, numRuns: 100 },
  );
}, 60_000);

test.each(['repeat', 'reopen'])('a restore cut at any file is finished by a %s', async (way) => {
  for (let cut = 0; cut < 4; cut++) {
    const { root, objects, workspace, start, at, put } = await makeWorkspace({
      'a/x': '1',
      'a/y': '2',
      b: '3',
      c: '4',
    });
    const earlier = observe(root);
    fs.rmSync(at('a'), { recursive: true });
    fs.rmSync(at('b'));
    put({ a: 'now a file', 'b/z': 'now a folder', c: '5' });
    const known = await workspace.snapshot('command');
    const copy = objects.copyBlob;
    let copies = 0;
    vi.spyOn(objects, 'copyBlob').mockImplementation((hash, to) => {
      if (copies++ === cut) throw new Error('cut');
      copy(hash, to);
    });
    await expect(workspace.restore(start)).rejects.toThrow('cut');
    const next = way === 'repeat' ? workspace : await openWorkspace({ root, objects, litter: [], known });
    if (way === 'reopen') {
      put({ '.harnessie-0123456789ab.tmp': 'half' });
      expect((await next.snapshot('operator')).get('.harnessie-0123456789ab.tmp')).toBeUndefined();
    }
    await next.restore(start);
    expect(observe(root)).toEqual(earlier);
  }
});

test('restore never writes or deletes through a link', async () => {
  const { home, workspace, start, at, put } = await makeWorkspace({ 'd/f': 'old' });
  put({ 'd/f': 'new', 'd/g': 'new', '../outside/f': 'mine', '../outside/g': 'mine' });
  await workspace.snapshot('command');
  const outside = observe(join(home, 'outside'));
  fs.rmSync(at('d'), { recursive: true });
  fs.symlinkSync('../outside', at('d'));
  await expect(workspace.restore(start)).rejects.toMatchObject({ code: 'workspace.restore_blocked' });
  await workspace.snapshot('command');
  await workspace.restore(start);
  expect(observe(join(home, 'outside'))).toEqual(outside);
  expect(fs.readFileSync(at('d/f'), 'utf8')).toBe('old');
});

test('restore keeps shared content and files that it never stored, and drops litter with its folder', async () => {
  const { workspace, start, at, put, read, paths } = await makeWorkspace();
  put({ 'app/node_modules/x': 'dep', 'app/a': '', 'sub/.git': 'gitdir: x', 'new/a': '', 'py/__pycache__/a.pyc': '' });
  await workspace.snapshot('operator');
  put({ 'new/unseen': 'mine' });
  await workspace.restore(start);
  expect([read('app/node_modules/x'), read('sub/.git'), read('new/unseen')]).toEqual(['dep', 'gitdir: x', 'mine']);
  expect(paths()).toEqual(['app', 'app/node_modules', 'new', 'sub', 'sub/.git']);
  expect(fs.existsSync(at('py'))).toBe(false);
});

test('a repository whose parent was renamed stays shared and is moved back', async () => {
  const { workspace, start, at, read } = await makeWorkspace({ 'lib/.git/HEAD': 'ref', 'lib/a': '1' });
  fs.renameSync(at('lib'), at('moved'));
  await workspace.snapshot('command');
  expect(workspace.sharedPaths).toEqual(['moved/.git']);
  await workspace.restore(start);
  expect([read('lib/.git/HEAD'), workspace.tree.hash]).toEqual(['ref', start.hash]);
  expect(diffTrees(start, await workspace.snapshot('command'))).toEqual([]);
});

test('after a restart, a moved repository blocks the restore and is not deleted', async () => {
  const { root, objects, start, at, read } = await makeWorkspace({ 'lib/.git/HEAD': 'ref' });
  fs.renameSync(at('lib'), at('moved'));
  const resumed = await openWorkspace({ root, objects, litter: [], known: start });
  await resumed.snapshot('command');
  await expect(resumed.restore(start)).rejects.toMatchObject({ code: 'workspace.restore_blocked' });
  expect(read('moved/.git/HEAD')).toBe('ref');
});

test('a fork has its own files and placeholders for shared entries', async () => {
  const { home, root, objects, start, put, read } = await makeWorkspace({ a: '1', '.git': 'x', 'node_modules/m': '' });
  put({ '../fork/stale': '' });
  const options = { root: join(home, 'fork'), origin: root, objects, litter: [], tree: start };
  const fork = await forkWorkspace(options);
  expect((await fork.snapshot('command')).hash).toBe(start.hash);
  expect(['.git', 'node_modules'].map((path) => fs.readdirSync(join(fork.root, path)))).toEqual([[], []]);
  put({ '../fork/a': '2' });
  expect([read('a'), String(await objects.readBlob(start.get('a').hash))]).toEqual(['1', '1']);
  await expect(forkWorkspace({ ...options, root: home })).rejects.toThrow('erase its origin');
});
