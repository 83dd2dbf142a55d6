import { expect, test } from 'vitest';
import { initRepository } from '../../test/support/git-fixture.ts';
import { makeFolder } from '../../test/support/project.ts';
import { findHolder } from './branch.ts';

test('a branch is held once all of its changes are, even if they were edited since', async () => {
  const { root } = makeFolder();
  const { git, put, commit } = initRepository(root, { a: '1', b: '1' });
  const save = (files: Record<string, string>) => [put(files), commit()];
  git('switch', '-qc', 'work');
  save({ a: '2', b: '2' });
  const branch = { name: 'work', tip: git('rev-parse', 'HEAD').trim() };
  expect(await findHolder(root, branch)).toBeUndefined();
  git('switch', '-q', 'main');
  expect(await findHolder(root, branch)).toBeUndefined();
  save({ a: '2', c: '1' });
  expect(await findHolder(root, branch)).toBeUndefined();
  save({ a: '1' });
  git('merge', '-q', '--squash', 'work');
  commit();
  save({ a: '3' });
  expect(await findHolder(root, branch)).toBe('main');
});
