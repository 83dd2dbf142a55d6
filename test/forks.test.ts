import fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { forksFolder, listForkFolders, removeForks } from '../src/change/forks.ts';

function setUp(inPlace: boolean) {
  const root = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), 'forks-')));
  const scratch = join(root, '.git/harnessie/run');
  onTestFinished(() => {
    removeForks(scratch);
    vi.unstubAllEnvs();
    fs.rmSync(root, { recursive: true });
  });
  return {
    root,
    scratch,
    place: () => forksFolder({ scratch, sandbox: async () => ({ kind: 'admitted', sandbox: { inPlace } }) }),
  };
}

test("forks that are mounted stay in the run's folder", async () => {
  const { scratch, place } = setUp(false);
  expect(await place()).toBe(join(scratch, 'forks'));
});

test('forks that run in place are private, outside the repository, and at the same path after a resume', async () => {
  const { root, scratch, place } = setUp(true);
  vi.stubEnv('TMPDIR', root);
  const folder = await place();
  expect(folder.startsWith(root)).toBe(false);
  expect(fs.statSync(folder).mode & 0o777).toBe(0o700);
  expect(listForkFolders(scratch)).toEqual([folder]);
  removeForks(scratch);
  expect(fs.existsSync(folder)).toBe(false);
  expect(await place()).toBe(folder);
});

test('a link that has taken the name is neither used nor emptied', async () => {
  const { root, scratch, place } = setUp(true);
  const folder = await place();
  removeForks(scratch);
  fs.symlinkSync(root, folder);
  onTestFinished(() => fs.unlinkSync(folder));
  expect(listForkFolders(scratch)).toEqual([]);
  expect(await place()).not.toBe(folder);
});

test('a removal that is cut short leaves no half of a history for a resume to trust', async () => {
  const { scratch, place } = setUp(false);
  const history = join(await place(), 'histories/one');
  fs.mkdirSync(history, { recursive: true });
  for (const name of ['pack', 'index']) fs.writeFileSync(join(history, name), name);
  const { unlinkSync } = fs;
  const cut = vi.spyOn(fs, 'unlinkSync').mockImplementation((path) => {
    cut.mockRestore();
    unlinkSync(path);
    throw new Error('killed');
  });
  expect(() => removeForks(scratch)).toThrow('killed');
  expect(fs.existsSync(history)).toBe(false);
  removeForks(scratch);
  expect(listForkFolders(scratch)).toEqual([]);
});
