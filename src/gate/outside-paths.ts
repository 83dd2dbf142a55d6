/** Finds the folders outside a checkout that a failed check asked for, and that are safe to lend it on trial. */
import fs from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { listDeniedPaths } from '../policy/tests/symptoms.ts';
import { isFolder, isWithin, resolveLinks } from '../sandbox/host-paths.ts';

/** The sandbox shows these already, or they may hold logins and services. */
const NEVER_TRIED = /^\/(?:private\/)?(?:usr|s?bin|lib\d*|nix|gnu|etc|proc|sys|dev|run|var\/run)(?:\/|$)|\/\./;
const TOO_WIDE = /^\/(?:private\/)?(?:[^/]*|var\/tmp)$/;
const MAX_ENTRIES = 5000;

export function listOutsidePaths(origin: string, output: string): string[] {
  const isLendable = (path: string): boolean =>
    [path, resolveLinks(path) ?? '/'].every(
      (each) =>
        !NEVER_TRIED.test(each) &&
        !TOO_WIDE.test(each) &&
        !isWithin(each, origin) &&
        ![origin, homedir()].some((own) => isWithin(resolveLinks(own) ?? own, each)),
    ) && holdsOnlyData(path);
  const found = listDeniedPaths(output).flatMap((written) => {
    const named = resolve(origin, written);
    // A link in the checkout may lead out of it.
    const path = isWithin(named, origin) ? resolveLinks(named) : named;
    if (path === undefined || !fs.existsSync(path)) return [];
    // A test that reads one file of a folder tends to read the next.
    return (isFolder(path) ? [path] : [dirname(path), path]).find(isLendable) ?? [];
  });
  return [...new Set(found)];
}

/** A socket or a pipe can be talked to through a read-only mount. */
function holdsOnlyData(top: string): boolean {
  try {
    if (!isFolder(top)) return fs.statSync(top).isFile();
    const folders = [top];
    let count = 0;
    for (const folder of folders) {
      for (const entry of fs.readdirSync(folder, { withFileTypes: true })) {
        if (++count > MAX_ENTRIES) return false;
        if (entry.isDirectory()) folders.push(join(folder, entry.name));
        else if (!entry.isFile() && !entry.isSymbolicLink()) return false;
      }
    }
    return true;
  } catch {
    return false;
  }
}
