import { expect, test } from 'vitest';
import { makeWorkspace } from '../../test/support/workspace-fixture.ts';
import { mergeTrees } from './merge.ts';
import { removeFolder } from './open.ts';

async function merge(base, ours, theirs) {
  const { objects, workspace, start, at, put, read } = await makeWorkspace(base);
  const sides = [];
  for (const files of [ours, theirs]) {
    for (const [path, content] of Object.entries(files)) {
      if (content === null) await removeFolder(at(path));
      else put({ [path]: content });
    }
    sides.push(await workspace.snapshot('command'));
    await workspace.restore(start);
  }
  const result = await mergeTrees(objects, start, ...sides);
  if (result.kind === 'conflict') return result.paths;
  await workspace.restore(await objects.loadTree(result.tree.hash));
  const files = [...result.tree.entries()].filter(([, entry]) => entry.kind === 'file');
  return Object.fromEntries(files.map(([path]) => [path, read(path)]));
}

test.each([
  ['distant edits', { f: 'a\r\nb\r\nc' }, { f: 'é\r\nb\r\nc' }, { f: 'a\r\nb\r\nC' }, { f: 'é\r\nb\r\nC' }],
  ['a shared edit', { f: 'a\nb\nc\n' }, { f: 'A\nb\nc\n' }, { f: 'A\nb\n' }, { f: 'A\nb\n' }],
  ['one new folder', {}, { 'd/a': '1' }, { 'd/b': '2' }, { 'd/a': '1', 'd/b': '2' }],
  ['a file in a removed folder', { 'd/a': '1' }, { d: null }, { 'd/b': '2' }, { 'd/b': '2' }],
  ['adjacent edits', { f: 'a\nb\n' }, { f: 'A\nb\n' }, { f: 'a\nB\n' }, ['f']],
  ['two appends', { f: 'a\n' }, { f: 'a\nb\n' }, { f: 'a\nc\n' }, ['f']],
  ['two new files', {}, { f: '1' }, { f: '2' }, ['f']],
  ['modify and delete', { f: '1' }, { f: '2' }, { f: null }, ['f']],
  ['binary edits', { f: 'a\n\0\nc' }, { f: 'A\n\0\nc' }, { f: 'a\n\0\nC' }, ['f']],
  ['a file in a folder that became a file', { 'd/a': '' }, { d: null, './d': '' }, { 'd/b': '' }, ['d']],
])('%s, in either order', async (_, base, ours, theirs, expected) => {
  expect(await merge(base, ours, theirs)).toEqual(expected);
  expect(await merge(base, theirs, ours)).toEqual(expected);
});
