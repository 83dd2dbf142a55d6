import { expect, test } from 'vitest';
import { makeRepository } from '../../../test/support/git-fixture.ts';
import { findRepository, findRepositoryHome } from './repository.ts';

test('subfolders and linked worktrees share one home', async () => {
  const { root, home, git, at } = makeRepository({ 'src/a': '' });
  git('worktree', 'add', '-q', '../linked');
  for (const top of [root, `${home}/linked`]) {
    expect(await findRepository(`${top}/src`)).toEqual({ root: top, home: at('.git/harnessie') });
    expect(findRepositoryHome(`${top}/src`)).toBe(at('.git/harnessie'));
  }
  expect([await findRepository(home), findRepositoryHome(home)]).toEqual([undefined, undefined]);
});

test('a bare repository is refused', async () => {
  const { home, git } = makeRepository({});
  git('clone', '-q', '--bare', '.', '../bare');
  await expect(findRepository(`${home}/bare`)).rejects.toMatchObject({ code: 'git.bare' });
});
