import fs from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { onTestFinished } from 'vitest';
import { openObjects } from '../../src/workspace/objects.ts';
import { openWorkspace, removeFolder } from '../../src/workspace/open.ts';

/** Root ignores modes, so under root the rest of the test runs as `nobody`. */
export function dropRoot() {
  if (process.geteuid?.() !== 0) return;
  process.seteuid?.(65534);
  onTestFinished(() => process.seteuid?.(0));
}

/** A real folder holding `files`, with the operator's snapshot of it as `start`. */
export async function makeWorkspace(files: Record<string, string | Buffer> = {}, litter: string[] = []) {
  const home = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), 'harnessie-workspace-')));
  onTestFinished(() => removeFolder(home));
  const root = join(home, 'root');
  const at = (path: string) => join(root, path);
  const put = (more: Record<string, string | Buffer>) => {
    for (const [path, content] of Object.entries(more)) {
      fs.mkdirSync(dirname(at(path)), { recursive: true });
      fs.writeFileSync(at(path), content);
    }
  };
  fs.mkdirSync(root);
  put(files);
  const store = join(home, 'objects');
  const objects = openObjects(store);
  const workspace = await openWorkspace({ root, objects, litter });
  const start = await workspace.snapshot('operator');
  const paths = () => [...workspace.tree.entries()].map(([path]) => path).sort();
  const read = (path: string) => fs.readFileSync(at(path), 'utf8');
  return { home, root, store, objects, workspace, start, at, put, paths, read };
}
