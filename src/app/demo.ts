import fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { packagePath } from '../core/package-path.ts';
import type { RunOptions } from './run-options.ts';

/** Copies the bundled project to a new temporary folder, which stays for the operator to look through. */
export function prepareDemo(): Pick<RunOptions, 'root' | 'workflow' | 'goal'> {
  const root = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), 'harnessie-demo-')));
  fs.cpSync(packagePath('examples', 'demo'), root, { recursive: true });
  return { root, workflow: 'workflows/fix.yaml', goal: 'splitBill loses cents. Make the shares add up to the total.' };
}
