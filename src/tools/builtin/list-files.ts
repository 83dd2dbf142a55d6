import { statSync } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { posix } from 'node:path';
import * as z from 'zod';
import { clip } from '../../core/clip.ts';
import { byCodePoint } from '../../core/hash.ts';
import { resolveInside } from '../../workspace/jail.ts';
import type { Workspace } from '../../workspace/workspace.ts';
import { defineTool, EVERY_ROLE, output } from '../tool.ts';
import { isInGitFolder, withPath } from './file-access.ts';

const MAX_CHARACTERS = 30_000;

export const listFiles = defineTool({
  name: 'list_files',
  description: 'List one folder.',
  effect: 'read',
  roles: EVERY_ROLE,
  schema: z.strictObject({ path: z.string().optional() }),
  run: ({ path = '.' }, context) =>
    withPath(context, path, async (folder) => {
      const workspace = await context.workspace();
      const isFolder = new Map<string, boolean>();
      for (const entry of await readdir(folder.host, { withFileTypes: true })) {
        const child = posix.join(folder.path, entry.name);
        isFolder.set(child, entry.isSymbolicLink() ? leadsToFolder(workspace, child) : entry.isDirectory());
      }
      // A fork does not hold its shared entries, but tools and commands see them there.
      for (const shared of workspace.sharedPaths) {
        if (posix.dirname(shared) === (folder.path || '.')) isFolder.set(shared, leadsToFolder(workspace, shared));
      }
      const visible = [...isFolder.keys()]
        .filter((child) => !isInGitFolder(child) && !context.refuseRead(child))
        .sort(byCodePoint);
      const lines = visible.map((child) => quoteIfNeeded(isFolder.get(child) ? `${child}/` : child));
      return output(clip(lines.join('\n'), MAX_CHARACTERS) || '[The folder is empty.]');
    }),
});

function leadsToFolder(workspace: Workspace, path: string): boolean {
  const target = resolveInside(workspace, path);
  try {
    return target.kind === 'inside' && statSync(target.host).isDirectory();
  } catch {
    return false;
  }
}

/** A name with a line break in it must not read as two entries. */
function quoteIfNeeded(path: string): string {
  return /\p{Cc}/u.test(path) ? JSON.stringify(path) : path;
}
