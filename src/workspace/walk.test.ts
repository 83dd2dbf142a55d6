import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { expect, onTestFinished, test, vi } from 'vitest';
import { makeWorkspace } from '../../test/support/workspace-fixture.ts';
import { removeFolder } from './open.ts';

function shiftClock(ms) {
  const now = Date.now();
  vi.spyOn(Date, 'now').mockReturnValue(now + ms);
  onTestFinished(() => vi.restoreAllMocks());
}

test('settled files are not read again, yet an edit that keeps size and mtime is seen', async () => {
  const { workspace, objects, start, at, put } = await makeWorkspace({ a: '1', b: '2' });
  fs.utimesSync(at('a'), 1000, 1000);
  await new Promise((resolve) => setTimeout(resolve, 40));
  await workspace.snapshot('command');
  const reads = vi.spyOn(objects, 'storeFile');
  put({ a: '3' });
  fs.utimesSync(at('a'), 1000, 1000);
  expect((await workspace.snapshot('command')).hash).not.toBe(start.hash);
  expect(reads.mock.calls.map(([path]) => path)).toEqual([at('a')]);
});

test('a file as young as the last look is read again', async () => {
  shiftClock(0);
  const { workspace, objects, at, put } = await makeWorkspace({ a: '1' });
  put({ b: '2' });
  await workspace.snapshotPath('b');
  const reads = vi.spyOn(objects, 'storeFile');
  await workspace.snapshot('command');
  expect(reads.mock.calls.map(([path]) => path).sort()).toEqual([at('a'), at('b')]);
});

test('snapshotPath sees one path with its parents, and agrees with a walk', async () => {
  const { workspace, at, put, paths } = await makeWorkspace({ 'old/deep/x': '' });
  put({ 'a/b/c': '1', other: '' });
  fs.rmSync(at('old'), { recursive: true });
  await workspace.snapshotPath('a/b/c');
  await workspace.snapshotPath('old/deep/x');
  expect(paths()).toEqual(['a', 'a/b', 'a/b/c']);
  expect((await workspace.snapshotPath('other')).hash).toBe((await workspace.snapshot('command')).hash);
  await expect(workspace.snapshotPath('../x')).rejects.toThrow('not a workspace path');
});

test.each([
  ['operator', ['.git', 'env', 'node_modules']],
  ['networked_command', ['env', 'node_modules']],
  ['command', []],
])('what the %s brings in is shared: %j', async (author, shared) => {
  const { workspace, put } = await makeWorkspace();
  put({ '.git/HEAD': '', 'node_modules/m': '', 'env/pyvenv.cfg': '' });
  await workspace.snapshot(author);
  expect(workspace.sharedPaths).toEqual(shared);
  await workspace.snapshot(author === 'operator' ? 'command' : 'operator');
  expect(workspace.sharedPaths).toEqual(shared);
});

test('a temporary name hides nothing from a later snapshot', async () => {
  const { workspace, put, paths } = await makeWorkspace();
  put({ '.harnessie-0123456789ab.tmp': 'payload' });
  await workspace.snapshot('command');
  expect(paths()).toEqual(['.harnessie-0123456789ab.tmp']);
});

test.runIf(process.platform === 'linux')('pipes and names that are not UTF-8 are special and removable', async () => {
  const { root, workspace, start, at, put } = await makeWorkspace({ '\ufffd': 'a real name' });
  const odd = Buffer.concat([Buffer.from(`${root}/`), Buffer.of(0xff)]);
  fs.mkdirSync(odd);
  fs.writeFileSync(Buffer.concat([odd, Buffer.from('/é')]), '');
  execFileSync('mkfifo', [at('pipe')]);
  put({ '\ufffd': 'edited' });
  const tree = await workspace.snapshot('command');
  expect([...tree.entries()].map(([, entry]) => entry.kind).sort()).toEqual(['file', 'special', 'special']);
  await workspace.restore(start);
  expect(fs.readdirSync(root)).toEqual(['\ufffd']);
});

test('a file that vanishes while it is read is absent, but a failing store is an error', async () => {
  const { workspace, objects, store, put, paths } = await makeWorkspace();
  put({ a: '1' });
  const storeFile = objects.storeFile;
  vi.spyOn(objects, 'storeFile').mockImplementationOnce((path) => {
    fs.rmSync(path);
    return storeFile(path);
  });
  await workspace.snapshot('command');
  expect(paths()).toEqual([]);
  put({ a: '1' });
  await removeFolder(store);
  await expect(workspace.snapshot('command')).rejects.toThrow('ENOENT');
});

test('a huge file and a path past the system limit are refused, and can be removed', async () => {
  const { root, workspace, at, put } = await makeWorkspace();
  put({ huge: '' });
  fs.truncateSync(at('huge'), 5 * 2 ** 30);
  await expect(workspace.snapshot('command')).rejects.toThrow('larger than 4 GiB');
  fs.rmSync(at('huge'));
  const name = 'n'.repeat(200);
  fs.mkdirSync(at(name));
  for (let i = 0; i < 30; i++) {
    fs.mkdirSync(at('next'));
    fs.renameSync(at(name), at(`next/${name}`));
    fs.renameSync(at('next'), at(name));
  }
  await expect(workspace.snapshot('command')).rejects.toMatchObject({ code: 'workspace.too_large' });
  await removeFolder(root);
  expect(fs.existsSync(root)).toBe(false);
});
