import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { expect, test } from 'vitest';
import { makeWorkspace } from '../../test/support/workspace-fixture.ts';
import { renderDiff } from './render-diff.ts';
import { diffTrees } from './tree.ts';

const lines = (word, count) => Array.from({ length: count }, (_, i) => `${word} ${i}\n`).join('');

test('git can apply the diff, also of a rewrite too large to compare', async () => {
  const files = { a: lines('a', 20), gone: 'x\n', big: lines('old', 1100) };
  const { root, objects, workspace, start, at, put } = await makeWorkspace(files);
  put({ a: lines('a', 20).replace('a 9', 'nine'), 'd/new': 'no newline', big: lines('new', 1100) });
  fs.rmSync(at('gone'));
  fs.symlinkSync('a', at('link'));
  const after = await workspace.snapshot('command');
  const input = await renderDiff(objects, diffTrees(start, after), { maxChars: 1e6 });
  await workspace.restore(start);
  execFileSync('git', ['apply'], { cwd: root, input });
  expect(diffTrees(after, await workspace.snapshot('command'))).toEqual([]);
});

test('every path is listed, and a large file does not crowd out the others', async () => {
  const { objects, workspace, start, put } = await makeWorkspace();
  put({ a: lines('a', 5000), b: lines('b', 5000), c: Buffer.of(0, 255), 'n\nl': 'small\0', '.env': 'SECRET' });
  const changes = diffTrees(start, await workspace.snapshot('command'));
  const text = await renderDiff(objects, changes, { maxChars: 3000, omit: (path) => path === '.env' });
  expect(text.length).toBeLessThanOrEqual(3000);
  for (const part of ['A .env (not shown)', '+a 0', '+b 4999', '[clipped', 'Binary', '+small']) {
    expect(text).toContain(part);
  }
  expect(text).not.toContain('SECRET');
  expect(await renderDiff(objects, changes, { maxChars: 10 })).toMatch(/A c\nA "n\\nl"\n\n\[clipped: no room/);
});
