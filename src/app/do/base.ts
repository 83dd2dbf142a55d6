/** What `harnessie do` reads from the code that it starts with. */

import fs from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { findClosest, quote } from '../../config/documents/suggest.ts';
import { OperatorError } from '../../core/problem.ts';
import type { DoLaunch } from '../../core/results/launch.ts';
import type { Tree } from '../../core/tree.ts';
import { compileProtectGlob } from '../../policy/authority/glob.ts';
import { readsAsQuestion } from '../../policy/questions.ts';
import { hasTestName } from '../../policy/tests/files.ts';
import { findSuites, TELLING } from '../../toolchains/suites.ts';
import { locateDependency } from '../../workspace/environments.ts';
import { readEntry } from '../../workspace/git/gather.ts';
import { runGit, toRecords } from '../../workspace/git/git.ts';
import type { Imported } from '../../workspace/git/import.ts';
import { applyChanges, parentsOf } from '../../workspace/tree.ts';
import type { Objects } from '../../workspace/workspace.ts';

/** Only a warning, because the path may be that of a new file, such as a first conftest.py. */
export function listIdleLifts(base: Tree, { unprotect }: DoLaunch): string[] {
  if (unprotect.length === 0) return [];
  const paths = [...base.entries()].map(([path]) => path);
  return unprotect
    .filter((pattern) => !paths.some(compileProtectGlob(pattern).matches))
    .map((pattern) => {
      const meant = paths.find((path) => path.endsWith(`/${pattern}`)) ?? findClosest(pattern, paths);
      const hint =
        meant === undefined ? 'Paths start from the top of the repository.' : `Did you mean ${quote(meant)}?`;
      return `--unprotect ${quote(pattern)} matches no existing file. ${hint}`;
    });
}

/** The base may differ from the checkout at `root`, whose dependency folders it still uses. */
export function detectInBase(objects: Objects, base: Tree, root: string): string[] {
  const folder = fs.mkdtempSync(join(tmpdir(), 'harnessie-base-'));
  try {
    const telling = [...base.entries()].filter(([path]) => TELLING.test(path));
    const contents = telling.flatMap(([, entry]) => (entry.kind === 'file' ? entry : []));
    objects.withBlobs(contents, () => {
      for (const [path, entry] of telling) {
        fs.mkdirSync(dirname(join(folder, path)), { recursive: true });
        if (entry.kind === 'file') objects.copyBlob(entry.hash, join(folder, path));
        if (entry.kind === 'shared' || entry.kind === 'link')
          fs.symlinkSync(locateDependency(root, path), join(folder, path));
      }
    });
    return findSuites(folder).map(({ command }) => command);
  } finally {
    fs.rmSync(folder, { recursive: true, force: true });
  }
}

const PROGRAM = /\.(?:[cm]?[jt]sx?|py|rs|go|c|cc|cpp|java|kt|rb|php|cs|swift|exs|sh|bats)$/;
const OTHER_TEST_NAME = /(?:_(?:test|spec)\.(?:rb|exs)|Tests?\.(?:java|kt|php|cs|swift))$/;
const NOT_OURS =
  /(?:^|\/)(?:node_modules|vendor|third[-_]party|examples?|templates?|(?:__)?fixtures(?:__)?|testdata)\//;

/**
 * For a base in which no test command was found. Its tests would go unrun, and a branch could break them.
 * A question makes no branch, so it is let through, and the test is given back to bar any plan.
 */
export function requireNoTests(base: Tree, goal = ''): string | undefined {
  const isTest = (path: string): boolean =>
    PROGRAM.test(path) &&
    !NOT_OURS.test(path) &&
    (hasTestName(path) || OTHER_TEST_NAME.test(path) || /^tests?\//.test(path));
  const [test] = [...base.entries()].find(([path, { kind }]) => kind === 'file' && isTest(path)) ?? [];
  if (test === undefined || readsAsQuestion(goal)) return test;
  const message = `This repository has tests, such as ${quote(test)}, and no command that runs them was found. Add --check COMMAND to name it, or --no-checks to let only a model judge the work.`;
  throw new OperatorError('do.no_test_command', message);
}

/** `base` with the checkout's version of each file that differs there. It stays on this machine, and no agent sees it. */
export async function readInstalledFor(
  objects: Objects,
  root: string,
  { head, base, uncommitted }: Imported,
): Promise<string> {
  const start = await objects.loadTree(base);
  const staged = toRecords(await runGit(root, ['diff-index', '--cached', '--name-only', '-z', head, '--']));
  const changes = [...new Set([...staged, ...uncommitted])]
    .filter((path) => parentsOf(path).every((parent) => start.get(parent)?.kind === 'folder'))
    .map((path) => ({ path, before: start.get(path), after: readEntry(objects, root, path) }))
    .filter(({ before, after }) => [before, after].every((entry) => (entry?.kind ?? 'file') === 'file'));
  const tree = applyChanges(start, changes);
  await objects.saveTree(tree, start);
  return tree.hash;
}
