/** Reads the files that a user wrote, within a size limit. */
import { isUtf8 } from 'node:buffer';
import { existsSync, lstatSync, readdirSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { basename, dirname, isAbsolute, relative, sep } from 'node:path';
import { byCodePoint } from '../../core/hash.ts';
import { errorCode, errorMessage, type Problem } from '../../core/problem.ts';
import { findClosest, quote } from './suggest.ts';

const MAX_MIB = 16;
const NOT_UTF8 = 'The file is not UTF-8 text. Save it as UTF-8, not as UTF-16 ("Unicode") or ANSI.';

export function isInside(folder: string, path: string): boolean {
  const rest = relative(folder, path);
  return rest.split(sep)[0] !== '..' && !isAbsolute(rest);
}

export function followLinks(path: string): string {
  return existsSync(path) ? realpathSync(path) : path;
}

/** A path as problems and logs give it: relative to the root where it lies inside. */
export function displayPath(path: string, root: string | undefined): string {
  return root !== undefined && isInside(root, path) ? relative(root, path) || '.' : path;
}

export function fileProblem(file: string, code: string, message: string): Problem {
  return { severity: 'error', file, line: 1, column: 1, path: '$', code, message };
}

/** The sorted names in a folder, without hidden ones. A folder that cannot be listed has none. */
export function listSourceNames(folder: string): string[] {
  return listAllNames(folder).filter((name) => !name.startsWith('.'));
}

function listAllNames(folder: string): string[] {
  try {
    return readdirSync(folder).sort(byCodePoint);
  } catch {
    return [];
  }
}

/** Notepad adds `.txt` to a name, and Explorer hides it. */
export function foldName(name: string): string {
  return name
    .toLowerCase()
    .replace(/\.txt$/, '')
    .replace(/\.yml$/, '.yaml');
}

/**
 * Whether an optional file is really not there. A broken link, or the same name in another case or with `.yml`
 * or `.txt`, means that its guards were wanted, so it is not absent.
 */
export function isAbsent(path: string): boolean {
  try {
    lstatSync(path);
    return false;
  } catch (error) {
    const wanted = foldName(basename(path));
    return errorCode(error) === 'ENOENT' && !listAllNames(dirname(path)).some((name) => foldName(name) === wanted);
  }
}

function describeMissing(path: string): string {
  const siblings = listAllNames(dirname(path));
  if (siblings.includes(basename(path)) && !existsSync(path)) return 'The file is a link that leads nowhere.';
  const closest =
    siblings.find((name) => foldName(name) === foldName(basename(path))) ?? findClosest(basename(path), siblings);
  return `The file does not exist.${closest === undefined ? '' : ` Did you mean ${quote(closest)}? Names must match exactly.`}`;
}

/** The text comes without a BOM and with LF line ends. `file` is the name for a problem. */
export function readSource(path: string, file: string): { text: string; bytes: Buffer } | { problem: Problem } {
  const refuse = (code: string, message: string): { problem: Problem } => ({
    problem: fileProblem(file, `document.${code}`, message),
  });
  try {
    const stats = statSync(path);
    if (!stats.isFile()) return refuse('unreadable', 'This is not a regular file.');
    if (stats.size > MAX_MIB * 1024 * 1024) return refuse('too_large', `The file is larger than ${MAX_MIB} MiB.`);
    const bytes = readFileSync(path);
    if (!isUtf8(bytes) || bytes.includes(0)) return refuse('unreadable', NOT_UTF8);
    return { text: new TextDecoder().decode(bytes).replace(/\r\n?/g, '\n'), bytes };
  } catch (error) {
    if (errorCode(error) === 'ENOENT') return refuse('missing', describeMissing(path));
    return refuse('unreadable', `The file cannot be read: ${errorCode(error) ?? errorMessage(error)}.`);
  }
}
