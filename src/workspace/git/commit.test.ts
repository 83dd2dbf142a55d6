import { execFileSync, spawnSync } from 'node:child_process';
import fs from 'node:fs';
import { expect, test } from 'vitest';
import { makeRepository } from '../../../test/support/git-fixture.ts';
import { tryGit } from './git.ts';
import { listCommitHooks } from './hooks.ts';
import { mergeBranch } from './merge.ts';

test.skipIf(spawnSync('ssh-keygen', ['-?']).error)('commits are signed, and a locked key changes nothing', async () => {
  const { root, home, git, put, commit, take, branch } = makeRepository({ a: '1' });
  for (const [name, phrase] of Object.entries({ open: '', locked: 'passphrase' }))
    execFileSync('ssh-keygen', ['-q', '-t', 'ed25519', '-a', '1', '-N', phrase, '-f', `${home}/${name}`]);
  const imported = await take();
  put({ b: '1' });
  commit();
  git('config', 'commit.gpgSign', 'yes');
  git('config', 'gpg.format', 'ssh');
  git('config', 'gpg.ssh.program', `${home}/not-the-users`);
  const make = () => branch(imported, (fork) => fork.put({ a: '2' }));
  const merge = () =>
    mergeBranch(root, {
      name: 'work',
      tip: git('rev-parse', 'work'),
      origin: imported.head,
      carried: undefined,
      checkout: root,
    });
  for (const [step, ref] of [
    [make, 'work'],
    [merge, 'main'],
  ] as const) {
    const before = git('show-ref') + git('status', '-s');
    git('config', 'user.signingKey', `${home}/locked`);
    await expect(step()).rejects.toMatchObject({ code: 'git.signing' });
    expect(git('show-ref') + git('status', '-s')).toBe(before);
    git('config', 'user.signingKey', `${home}/open`);
    await step();
    expect(git('cat-file', 'commit', ref)).toContain('BEGIN SSH SIGNATURE');
  }
});

test('an unattended git that never answers is given up', async () => {
  const { root } = makeRepository();
  const result = await tryGit(root, ['-c', 'alias.wait=!sleep 600', 'wait'], { unattendedSeconds: 0.1 });
  expect(result.ok).toBe(false);
});

test('the hooks that a commit would run are found', async () => {
  const { root, at, git, put } = makeRepository();
  const install = (...paths: string[]) => {
    put(Object.fromEntries(paths.map((path) => [path, '#!/bin/sh\n'])));
    for (const path of paths) fs.chmodSync(at(path), 0o755);
  };
  put({ '.git/hooks/commit-msg': 'not executable' });
  install('.git/hooks/pre-push');
  expect(await listCommitHooks(root)).toEqual([]);
  install('.git/hooks/pre-commit');
  expect(await listCommitHooks(root)).toEqual(['pre-commit']);
  install('.husky/_/h', '.husky/_/pre-commit', '.husky/_/commit-msg', '.husky/commit-msg');
  git('config', 'core.hooksPath', '.husky/_');
  expect(await listCommitHooks(root)).toEqual(['commit-msg']);
});
