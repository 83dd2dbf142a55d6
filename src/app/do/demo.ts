import fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { packagePath } from '../../core/package-path.ts';
import { OperatorError } from '../../core/problem.ts';
import { tryGit } from '../../workspace/git/git.ts';
import type { DoChoices } from './do.ts';

const GOAL = 'Stop splitBill losing cents, and add addTip(cents, percent)';
const FIRST_COMMIT = [
  ['init', '--template='],
  ['symbolic-ref', 'HEAD', 'refs/heads/main'],
  ['add', '--force', '.'],
  ['-c', 'user.name=Harnessie', '-c', 'user.email=harnessie@localhost', 'commit', '-m', 'Split a bill'],
];

/** Makes the bundled repository in a new temporary folder, which stays for the operator to look through. */
export async function prepareDemo(): Promise<{ root: string; choices: DoChoices }> {
  const root = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), 'harnessie-demo-')));
  fs.cpSync(packagePath('examples/demo/repository'), root, { recursive: true });
  for (const args of FIRST_COMMIT) {
    const { ok, stderr } = await tryGit(root, args);
    if (!ok) throw new OperatorError('demo.no_repository', `git could not make the demo's repository: ${stderr}`);
  }
  return { root, choices: { goal: GOAL, models: { file: packagePath('examples/demo/models.yaml') } } };
}
