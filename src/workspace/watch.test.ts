import fs from 'node:fs';
import { describe, expect, onTestFinished, test } from 'vitest';
import { makeWorkspace } from '../../test/support/workspace-fixture.ts';
import { replaceFile } from '../core/replace-file.ts';

async function watched() {
  const made = await makeWorkspace({ 'a/b/c.txt': 'one', 'coverage/lcov.info': '' });
  onTestFinished(() => made.workspace.close());
  expect(await made.workspace.mayHaveChanged()).toBe(true);
  await made.workspace.snapshot('operator');
  expect(await made.workspace.mayHaveChanged()).toBe(false);
  return made;
}
type Made = Awaited<ReturnType<typeof watched>>;

describe.runIf(process.platform === 'linux')('mayHaveChanged', () => {
  test.each<[string, (made: Made) => void]>([
    ['an edit', ({ put }) => put({ 'a/b/c.txt': 'two' })],
    ['a new file', ({ put }) => put({ 'new.txt': '' })],
    ['a mode', ({ at }) => fs.chmodSync(at('a/b/c.txt'), 0o755)],
    ['a removal', ({ at }) => fs.rmSync(at('a/b/c.txt'))],
    ['litter that stops being litter', ({ put }) => put({ 'coverage/notes.md': 'mine' })],
    ['closing', ({ workspace }) => workspace.close()],
  ])('%s counts until the next walk', async (_name, change) => {
    const made = await watched();
    change(made);
    expect(await made.workspace.mayHaveChanged()).toBe(true);
    expect(await made.workspace.mayHaveChanged()).toBe(true);
    await made.workspace.snapshot('operator');
    expect(await made.workspace.mayHaveChanged()).toBe(false);
  });

  test('a folder that a command made anew is watched, and its own events are not counted', async () => {
    const { workspace, at, put } = await watched();
    for (let round = 0; round < 20; round++) {
      fs.rmSync(at('a'), { recursive: true });
      put({ 'a/b/c.txt': 'by the command' });
      await workspace.snapshot('command');
      expect(await workspace.mayHaveChanged()).toBe(false);
      put({ 'a/b/c.txt': 'by the operator' });
      expect(await workspace.mayHaveChanged()).toBe(true);
    }
  });

  test('an edit made while the walk runs counts', async () => {
    const { workspace, objects, put } = await watched();
    const { storeFile } = objects;
    objects.storeFile = (path) => {
      const content = storeFile(path);
      fs.writeFileSync(path, 'after it was read');
      return content;
    };
    put({ 'a/b/c.txt': 'two' });
    await workspace.snapshot('command');
    expect(await workspace.mayHaveChanged()).toBe(true);
  });

  test('a write that is already recorded does not count, but an edit on top of it does', async () => {
    const { workspace, at, put } = await watched();
    replaceFile(at('a/new.txt'), 'one');
    await workspace.snapshotPath('a/new.txt');
    expect(await workspace.mayHaveChanged()).toBe(false);
    put({ 'a/new.txt': 'two' });
    expect(await workspace.mayHaveChanged()).toBe(true);
  });

  test('a recorded write into a new folder counts, since that folder is not watched yet', async () => {
    const { workspace, at } = await watched();
    replaceFile(at('fresh/new.txt'), 'one');
    await workspace.snapshotPath('fresh/new.txt');
    expect(await workspace.mayHaveChanged()).toBe(true);
  });

  test('an edit behind a flood of events in another workspace counts', async () => {
    const other = await watched();
    const { workspace, put } = await watched();
    other.put({ x: '', y: '' });
    for (let n = 0; n < 17_000; n++) fs.chmodSync(other.at(n % 2 ? 'x' : 'y'), 0o644);
    put({ 'a/b/c.txt': 'two' });
    expect(await workspace.mayHaveChanged()).toBe(true);
  });

  test('a file with a second name can change unseen', async () => {
    const { workspace, at, home } = await watched();
    fs.linkSync(at('a/b/c.txt'), `${home}/elsewhere`);
    await workspace.snapshot('operator');
    expect(await workspace.mayHaveChanged()).toBe(true);
  });

  test('a root replaced from above counts', async () => {
    const { workspace, home, root } = await watched();
    fs.renameSync(home, `${home}-moved`);
    onTestFinished(() => fs.rmSync(`${home}-moved`, { recursive: true }));
    fs.mkdirSync(root, { recursive: true });
    expect(await workspace.mayHaveChanged()).toBe(true);
  });
});
