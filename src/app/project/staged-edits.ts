/** The files of a staged copy that the run did not put there, and that removing the copy would lose. */
import fs from 'node:fs';
import { join } from 'node:path';
import { sha256 } from '../../core/hash.ts';
import type { Tree } from '../../core/tree.ts';
import { isDependencyFolder, makeLitterTest } from '../../workspace/litter.ts';

/** It only reads. Litter and installed dependencies are no edits, and neither is a removal. */
export function listStagedEdits(root: string, recorded: readonly Tree[]): string[] {
  const isLitter = makeLitterTest(root, []);

  function isRecorded(path: string): boolean {
    const hash = sha256(fs.readFileSync(join(root, path)));
    return recorded.map((tree) => tree.get(path)).some((entry) => entry?.kind === 'file' && entry.hash === hash);
  }

  function visit(folder: string): string[] {
    return fs.readdirSync(join(root, folder), { withFileTypes: true }).flatMap((item) => {
      const path = join(folder, item.name);
      if (isLitter(path) || isDependencyFolder(join(root, path))) return [];
      if (item.isDirectory()) return visit(path);
      return item.isFile() && !isRecorded(path) ? [path] : [];
    });
  }

  return fs.existsSync(root) ? visit('').sort() : [];
}
