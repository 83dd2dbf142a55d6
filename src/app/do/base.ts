/** What `harnessie do` reads from the code that it starts with. */

import fs from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { findClosest, quote } from '../../config/documents/suggest.ts';
import type { DoLaunch } from '../../core/results/launch.ts';
import type { Tree } from '../../core/tree.ts';
import { compileProtectGlob } from '../../policy/authority/glob.ts';
import { findSuites, TELLING } from '../../toolchains/suites.ts';
import { locateDependency } from '../../workspace/environments.ts';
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
    for (const [path, entry] of base.entries()) {
      if (!TELLING.test(path)) continue;
      fs.mkdirSync(dirname(join(folder, path)), { recursive: true });
      if (entry.kind === 'file') objects.copyBlob(entry.hash, join(folder, path));
      if (entry.kind === 'shared' || entry.kind === 'link')
        fs.symlinkSync(locateDependency(root, path), join(folder, path));
    }
    return findSuites(folder).map(({ command }) => command);
  } finally {
    fs.rmSync(folder, { recursive: true, force: true });
  }
}
