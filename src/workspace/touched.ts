import fs from 'node:fs';
import { join } from 'node:path';

/** Caches that test runners keep inside a dependency folder. */
const CACHES = new Set(['.cache', '.vite', '.vite-temp', '__pycache__']);

/** The files below a folder that were made or changed since a time. It is for folders that no tree covers. */
export function findTouched(root: string, since: number): string[] {
  const touched: string[] = [];
  const pending = [''];
  for (const folder of pending) {
    for (const entry of fs.readdirSync(join(root, folder), { withFileTypes: true })) {
      const path = join(folder, entry.name);
      if (entry.isDirectory()) {
        if (!CACHES.has(entry.name)) pending.push(path);
      } else if ((fs.lstatSync(join(root, path), { throwIfNoEntry: false })?.ctimeMs ?? 0) >= since) touched.push(path);
    }
  }
  return touched;
}
