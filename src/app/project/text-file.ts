/** A file that the operator names on the command line, to be shown with its values withheld or put back. */
import { isUtf8 } from 'node:buffer';
import fs from 'node:fs';
import { resolve } from 'node:path';
import { quote } from '../../config/documents/suggest.ts';
import { errorMessage, OperatorError } from '../../core/problem.ts';

const MAX_MEGABYTES = 64;

/** The first of the folders that holds it wins. */
export function findFile(name: string, folders: readonly string[]): string {
  const path = folders.map((folder) => resolve(folder, name)).find((each) => fs.existsSync(each));
  if (path !== undefined) return path;
  throw new OperatorError('file.missing', `There is no file ${quote(name)} in ${[...new Set(folders)].join(' or ')}.`);
}

export function readText(path: string): string {
  try {
    const stats = fs.statSync(path);
    if (!stats.isFile()) throw new Error('it is not a regular file');
    if (stats.size > MAX_MEGABYTES << 20) throw new Error(`it is larger than ${MAX_MEGABYTES} MB`);
    const bytes = fs.readFileSync(path);
    if (bytes.includes(0) || !isUtf8(bytes)) throw new Error('it is not UTF-8 text');
    return bytes.toString();
  } catch (error) {
    throw new OperatorError('file.unreadable', `Cannot show ${path}: ${errorMessage(error)}.`);
  }
}
