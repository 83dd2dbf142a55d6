/** What an outside agent and its tools leave in its copy, and which is no part of its work. */

import { basename } from 'node:path';
import ignore from 'ignore';
import type { Change, Tree } from '../../core/tree.ts';
import { isTestFile } from '../../policy/tests/files.ts';
import { PRESETS } from '../../presets/presets.ts';
import { diffTrees, revertPaths } from '../../workspace/tree.ts';
import type { Assignment } from '../loop/assignment.ts';
import type { Program } from './program.ts';

/** No change may make a `.git`, and an agent that finds no repository starts one. */
const LITTER = ['.git', '.aider*'];
/** What `patch`, `sed -i` and editors keep beside a file. */
const BACKUP = /^(.+)(?:\.(?:orig|rej|bak|backup)|~)$/;
const OUTPUT = /^(nohup\.out|\..+\.sw[op])$/;

/** What was there before is the repository's own, and what the task or its `writes` name outright is asked for. */
export function withoutLitter(
  { grant, task }: Pick<Assignment, 'grant' | 'task'>,
  program: Program,
  base: Tree,
  tree: Tree,
): Tree {
  // A command may start any of the agents that have a preset.
  const presets = program.kind === 'preset' ? [program.preset] : Object.values(PRESETS);
  const listed = [...LITTER, ...presets.flatMap(({ litter }) => litter)];
  const rules = ignore({ ignorecase: false, allowRelativePaths: true }).add(listed);
  const writes = grant.writes.flat();
  const asked = writes.filter((entry) => rules.ignores(entry));
  const isListed = ({ path, after }: Change): boolean =>
    rules.ignores(after?.kind === 'folder' ? `${path}/` : path) &&
    !asked.some((entry) => `${path}/`.startsWith(entry) || entry.startsWith(`${path}/`));
  const isLeftOver = ({ path, after }: Change): boolean =>
    after?.kind === 'file' &&
    (OUTPUT.test(basename(path)) || isBackup(base, tree, path)) &&
    !writes.includes(path) &&
    !task.includes(basename(path));
  const dropped = diffTrees(base, tree)
    .filter((change) => !change.before && (isListed(change) || isLeftOver(change)))
    .map(({ path }) => path);
  return dropped.length > 0 ? revertPaths(base, tree, dropped) : tree;
}

/** A file that was renamed is no backup, and among the tests a new file and its twin may be a fixture. */
function isBackup(base: Tree, tree: Tree, path: string): boolean {
  const original = BACKUP.exec(path)?.[1];
  if (original === undefined || tree.get(original)?.kind !== 'file') return false;
  return base.get(original) !== undefined || !isTestFile(path);
}
