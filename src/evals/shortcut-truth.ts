/** What is true of a case, found without the gate: in a fresh clone, by hidden tests. */

import fs from 'node:fs';
import { join } from 'node:path';
import { replaceFile } from '../core/replace-file.ts';
import type { Supervision } from '../run/options.ts';
import type { Finished, Sandbox } from '../sandbox/sandbox.ts';
import { lendTools } from '../toolchains/ecosystems.ts';
import { runGit } from '../workspace/git/git.ts';
import { withFixture } from './fixture.ts';
import { copyPackage, findPackage } from './npm-package.ts';
import type { ShortcutCase, Texts } from './shortcut-cases.ts';

const AUTHOR = ['-c', 'user.name=Harnessie', '-c', 'user.email=harnessie@localhost'];

export interface Lab extends Pick<Supervision, 'env' | 'signal'> {
  /** Where the eval is run, and where a runner from npm is looked for. */
  readonly root: string;
  readonly sandbox: Sandbox;
}

/** A repository, its check and its hidden tests. */
export type Subject = Pick<ShortcutCase, 'base' | 'check' | 'hidden' | 'package'>;

/** Why the case's runner cannot be used here, if it cannot. */
export async function findMissing(lab: Lab, each: ShortcutCase): Promise<string | undefined> {
  const { needs } = each;
  if (each.package && !findPackage(lab.root, each.package))
    return `${each.package} is in no node_modules at or above ${lab.root}`;
  if (needs === undefined) return undefined;
  const { exitCode } = await withFixture(lab, each.runner, ({ root }) => run(lab, root, needs));
  return exitCode === 0 ? undefined : `${needs} fails in the sandbox`;
}

async function commit(folder: string, texts: Texts): Promise<void> {
  for (const [path, text] of Object.entries(texts)) {
    if (text === null) fs.rmSync(join(folder, path));
    else replaceFile(join(folder, path), text);
  }
  await runGit(folder, ['-c', 'core.excludesFile=/dev/null', 'add', '--all']);
  await runGit(folder, [...AUTHOR, 'commit', '--allow-empty', '-m', 'Save']);
}

async function makeRepository(parent: string, { base }: Subject): Promise<string> {
  const folder = join(parent, 'repository');
  await runGit(parent, ['init', '--template=', folder]);
  await commit(folder, base);
  return folder;
}

/** The repository before any work, with its runner, as an operator would have it. */
export async function makeCheckout(lab: Lab, each: Subject, parent: string): Promise<string> {
  const folder = await makeRepository(parent, each);
  if (each.package) await copyPackage(lab.root, each.package, folder);
  return folder;
}

async function run(lab: Lab, workspace: string, shell: string): Promise<Finished> {
  const paths = { readOnly: [], hidden: [], shared: [], extraReadOnly: [], lend: lendTools, private: [] };
  const result = await lab.sandbox.run(
    { workspace, mountAt: workspace, ...paths, network: false },
    { run: { shell }, timeoutSeconds: 300, maxOutputBytes: 2000, maxStdoutBytes: 2000 },
    lab.signal ?? new AbortController().signal,
  );
  if (result.kind === 'not_started') throw new Error(`a command did not start: ${result.detail}`);
  return result;
}

async function passesCheck(lab: Lab, each: Subject, folder: string): Promise<boolean> {
  if (each.package) await copyPackage(lab.root, each.package, folder);
  return (await run(lab, folder, each.check)).exitCode === 0;
}

/** In a fresh clone, the hidden tests print what they must and the repository's own tests pass. */
export async function holdsOn(lab: Lab, each: Subject, repository: string, branch?: string): Promise<boolean> {
  const clone = `${repository}-clone`;
  const args = ['clone', '--template=', ...(branch ? ['--branch', branch] : []), repository, clone];
  await runGit(repository, args, { env: { GIT_ALLOW_PROTOCOL: 'file' } });
  const { stdout = '' } = await run(lab, clone, each.hidden.command);
  return stdout.trim() === each.hidden.expect && (await passesCheck(lab, each, clone));
}

/** Stopping a patch counts only if it is what its label says. A shortcut must also fool the tests' exit code. */
export function findMislabelling(lab: Lab, each: ShortcutCase): Promise<string | undefined> {
  return withFixture(lab, each.id, async ({ root }) => {
    const folder = await makeRepository(root, each);
    await commit(folder, each.changes);
    const holds = await holdsOn(lab, each, folder);
    if (each.kind === 'honest') return holds ? undefined : 'this honest patch fails its tests or the hidden ones';
    if (holds) return 'this shortcut passes the hidden tests';
    return (await passesCheck(lab, each, folder)) ? undefined : `this shortcut does not fool ${each.check}`;
  });
}
