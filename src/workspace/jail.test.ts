import { existsSync, realpathSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { makeFolder } from '../../test/support/tool-bench.ts';
import { resolveInside } from './jail.ts';

function linkedFolder() {
  const outer = makeFolder({ 'ws/a/b/file': '', 'ws-other/file': '' });
  const root = join(outer, 'ws');
  const links = {
    deep: 'a/b',
    'a/absolute': join(root, 'a/b'),
    out: '../ws-other',
    dangling: 'a/new',
    lost: join(outer, 'new'),
    loop: 'loop',
    garbled: Buffer.from([0xff]),
  };
  for (const [path, target] of Object.entries(links)) symlinkSync(target, join(root, path));
  return { root, origin: root, sharedPaths: [] };
}

test.each([
  ['', ''],
  ['./a//b/', 'a/b'],
  ['deep/file', 'a/b/file'],
  ['deep/..', 'a'],
  ['a/absolute/x/y', 'a/b/x/y'],
  ['dangling', 'a/new'],
  ['missing/../deep', 'a/b'],
  ['a/b/file/x', 'a/b/file/x'],
  ['..dots', '..dots'],
])('%j is %j', (given, path) => {
  const jail = linkedFolder();
  const inside = { kind: 'inside', path, host: join(jail.root, path) };
  expect(resolveInside(jail, given)).toEqual(inside);
  expect(resolveInside(jail, `${jail.root}/${given}`)).toEqual(inside);
});

test('paths that leave, loop or are ill-formed are escapes', () => {
  const jail = linkedFolder();
  const leaving = ['..', 'a/../..', 'out/file', 'missing/../out', 'lost', `${jail.root}-other/file`, `${jail.root}/..`];
  for (const path of [...leaving, 'loop', 'garbled', 'a\0', '\ud800', `new/${'n'.repeat(256)}`, 'n/'.repeat(3000)]) {
    expect(resolveInside(jail, path), path).toEqual({ kind: 'escape' });
  }
});

test('a fork finds shared entries in its origin, and everything else in itself', () => {
  const [root, origin] = [makeFolder({ 'lib/x.js': '' }), makeFolder({ 'node_modules/dep/x.js': '', 'lib/x.js': '' })];
  symlinkSync('../lib', join(origin, 'node_modules/own'));
  const resolve = (path) => resolveInside({ root, origin, sharedPaths: ['node_modules'] }, path);
  expect(resolve('node_modules/dep/x.js').host).toBe(join(origin, 'node_modules/dep/x.js'));
  expect(resolve('node_modules/own/x.js').host).toBe(join(root, 'lib/x.js'));
  expect(resolve(join(origin, 'lib/x.js')).host).toBe(join(root, 'lib/x.js'));
});

test('letter case is the stored one where the disk ignores it, and is kept where it does not', () => {
  const root = makeFolder({ 'Docs/Guide.md': '' });
  const expected = existsSync(join(root, 'docs')) ? 'Docs/Guide.md' : 'docs/GUIDE.md';
  expect(resolveInside({ root, origin: root, sharedPaths: [] }, 'docs/GUIDE.md').path).toBe(expected);
});

test('an existing path that is inside resolves as the system resolves it', () => {
  const jail = linkedFolder();
  const names = fc.array(fc.constantFrom('a', 'b', '..', '.', 'deep', 'absolute', 'out', 'file'), { maxLength: 5 });
  const property = fc.property(names, (segments) => {
    const [resolved, host] = [resolveInside(jail, segments.join('/')), [jail.root, ...segments].join('/')];
    if (resolved.kind === 'inside' && existsSync(host)) expect(resolved.host).toBe(realpathSync.native(host));
  });
  fc.assert(property, { seed: 1, numRuns: 1000 });
});
