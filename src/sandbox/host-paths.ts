import { accessSync, constants, readdirSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { delimiter, dirname, isAbsolute, join, resolve } from 'node:path';

/** Whether `path` is `folder` or lies below it. Both are absolute and normalised. */
export function isWithin(path: string, folder: string): boolean {
  return path === folder || path.startsWith(folder === '/' ? '/' : `${folder}/`);
}

/** What is missing or closed to us on the host is simply not offered to a command. */
function attempt<T>(look: () => T): T | undefined {
  try {
    return look();
  } catch {
    return undefined;
  }
}

export function resolveLinks(path: string): string | undefined {
  return attempt(() => realpathSync.native(path));
}

export function isFolder(path: string): boolean {
  return attempt(() => statSync(path, { throwIfNoEntry: false })?.isDirectory()) === true;
}

export function listFolder(path: string): string[] {
  return attempt(() => readdirSync(path)) ?? [];
}

/** Pipes and huge files read as empty, since a command may have left them where a setting belongs. */
export function readSetting(path: string): string {
  const text = attempt(() => {
    const stats = statSync(path);
    return stats.isFile() && stats.size < 1 << 20 ? readFileSync(path, 'utf8') : '';
  });
  return text?.trim() ?? '';
}

/** The absolute entries of PATH. A relative one would mean a different folder in each workspace. */
export function listSearchPath(env: NodeJS.ProcessEnv): string[] {
  const entries = (env.PATH ?? '').split(delimiter).filter((entry) => isAbsolute(entry));
  return [...new Set(entries.map((entry) => resolve(entry)))];
}

/** Finds a program to run outside the sandbox, so never in a dependency folder, which a command can fill. */
export function findProgram(name: string, env: NodeJS.ProcessEnv): string | undefined {
  return listSearchPath(env)
    .filter((folder) => !folder.includes('/node_modules/') && !resolveLinks(join(dirname(folder), 'pyvenv.cfg')))
    .map((folder) => join(folder, name))
    .find(isProgram);
}

export function isProgram(path: string): boolean {
  return attempt(() => accessSync(path, constants.X_OK) ?? true) === true && !isFolder(path);
}
