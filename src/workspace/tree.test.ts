import fc from 'fast-check';
import { expect, test } from 'vitest';
import { applyChanges, diffTrees, EMPTY_TREE, revertPaths } from './tree.ts';

const folder = { kind: 'folder', mode: 0o755 };
const link = (target) => ({ kind: 'link', target });
const treeOf = (entries) =>
  applyChanges(
    EMPTY_TREE,
    Object.entries(entries).map(([path, after]) => ({ path, after })),
  );

test('a hash depends on content alone, and a diff leads from one tree to the other', () => {
  const entries = fc.dictionary(fc.string({ maxLength: 2 }), fc.constantFrom('x', 'y').map(link), { size: 'medium' });
  fc.assert(
    fc.property(entries, entries, (a, b) => {
      const changes = diffTrees(treeOf(a), treeOf(b));
      const reached = applyChanges(treeOf(a), changes);
      expect(reached.hash).toBe(treeOf(b).hash);
      expect(new Map(reached.entries())).toEqual(new Map(Object.entries(b)));
      expect(reached.hash === treeOf(a).hash).toBe(changes.length === 0);
    }),
    { seed: 3 },
  );
});

test.each([
  ['brings back parents', { d: folder, 'd/a': link('1'), 'd/b': link('1') }, { d: link('2') }, 'd/a', ['d', 'd/a']],
  ['drops children', { d: link('1') }, { d: folder, 'd/a': link('2') }, 'd', ['d']],
  ['drops emptied new folders', {}, { d: folder, 'd/e': folder, 'd/e/a': link('1'), x: folder }, 'd/e/a', ['x']],
  ['keeps a new folder in use', {}, { d: folder, 'd/a': link('1'), 'd/b': link('1') }, 'd/a', ['d', 'd/b']],
  ['keeps an old folder', { d: folder }, { d: folder, 'd/a': link('1') }, 'd/a', ['d']],
])('a revert %s', (_, before, after, path, expected) => {
  const tree = revertPaths(treeOf(before), treeOf(after), [path]);
  expect([...tree.entries()].map(([each]) => each).sort()).toEqual(expected);
});
