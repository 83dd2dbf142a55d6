import fs from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { makeWorkspace } from '../../test/support/workspace-fixture.ts';
import { openObjects } from './objects.ts';

const damaged = { code: 'workspace.object_damaged' };

test.each([10, 3 << 20])('a damaged blob of %i bytes fails closed and is replaced when seen', async (size) => {
  const bytes = Buffer.alloc(size, 'x');
  const { store, objects, start, at } = await makeWorkspace({ a: bytes });
  const { hash } = start.get('a');
  const blob = join(store, 'blobs', hash);
  expect([store, blob].map((path) => fs.statSync(path).mode & 0o777)).toEqual([0o700, 0o600]);
  fs.writeFileSync(blob, Buffer.alloc(size, 'y'));
  await expect(objects.readBlob(hash)).rejects.toMatchObject(damaged);
  expect(() => objects.copyBlob(hash, at('copy'))).toThrow('damaged');
  objects.storeFile(at('a'));
  expect((await objects.readBlob(hash)).equals(bytes)).toBe(true);
});

test('trees are deltas, and a damaged one is replaced without a cycle', async () => {
  const { store, workspace, start, put } = await makeWorkspace({ first: '1' });
  put({ second: '2' });
  const next = await workspace.snapshot('command');
  expect(fs.readFileSync(join(store, 'trees', next.hash), 'utf8')).not.toContain('first');
  fs.writeFileSync(join(store, 'trees', start.hash), JSON.stringify({ parent: next.hash, changes: [] }));
  const objects = openObjects(store);
  await expect(objects.loadTree(next.hash)).rejects.toMatchObject(damaged);
  await objects.saveTree(start, next);
  expect((await objects.loadTree(next.hash)).get('first')).toEqual(start.get('first'));
  const file = join(store, 'trees', start.hash);
  fs.writeFileSync(file, fs.readFileSync(file, 'utf8').replace('first', 'other'));
  await expect(objects.loadTree(start.hash)).rejects.toMatchObject(damaged);
});
