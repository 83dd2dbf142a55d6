import { expect, test } from 'vitest';
import { drawMap } from './map.ts';

const FILE = { kind: 'file', mode: 0o644, size: 0, hash: '' };
const OPEN = { isUnreadable: () => false, sift: (text) => text };

function treeOf(paths, others = {}) {
  const entries = new Map(Object.entries(others));
  for (const path of paths) {
    entries.set(path, FILE);
    for (let at = path.indexOf('/'); at !== -1; at = path.indexOf('/', at + 1))
      entries.set(path.slice(0, at), { kind: 'folder', mode: 0o755 });
  }
  return { hash: '', get: (path) => entries.get(path), entries: () => entries };
}

test('a small repository is shown whole, without its dependencies, and a name stays on its line', () => {
  const tree = treeOf(['.npmrc', 'a b\n## c', 'src/x/y.js'], { node_modules: { kind: 'shared' } });
  expect(drawMap(tree, 'goal', OPEN)).toBe('./: src/ "a b\\n## c" .npmrc\nsrc/: x/\nsrc/x/: y.js');
});

test('among 100,000 files it is bounded, and starts with what the goal names', () => {
  const many = Array.from({ length: 100_000 }, (_, n) => `src/part${n % 1000}/invoice${n}.ts`);
  const tree = treeOf([...many, 'src/z/deep/taxRounding.ts', 'src/z/util.ts']);
  const map = drawMap(tree, 'Mend the rounding of invoices, as `src/z/util.ts` does.', OPEN);
  expect(map.length).toBeLessThan(3700);
  expect(map.split('\n').slice(1, 3)).toEqual(['src/z/util.ts', 'src/z/deep/taxRounding.ts']);
});

test.each([0, 5000])('unreadable paths, and what they link to, are left out beside %i other files', (count) => {
  const others = Array.from({ length: count }, (_, n) => `lib/f${n}.js`);
  const tree = treeOf([...others, 'private/keys.txt', 'vault/keys.txt', 'open/keys.txt'], {
    'private/link': { kind: 'link', target: '../vault' },
  });
  const map = drawMap(tree, 'Read keys.txt', { ...OPEN, isUnreadable: (path) => path.startsWith('private') });
  expect(map).toContain('open/');
  expect(map).not.toMatch(/private|vault/);
});
