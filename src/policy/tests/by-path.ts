import { posix } from 'node:path';

const MAX_REMEMBERED = 250_000;

/** For a test of the path alone. Each row of the gate asks it of every file again, and most several times. */
export function rememberByPath(test: (path: string) => boolean): (path: string) => boolean {
  const answers = new Map<string, boolean>();
  return (path: string): boolean => {
    let answer = answers.get(path);
    if (answer !== undefined) return answer;
    answer = test(path);
    if (answers.size >= MAX_REMEMBERED) answers.clear();
    answers.set(path, answer);
    return answer;
  };
}

/** Every folder above these paths. The top is `.`. */
export function listFolders(paths: Iterable<string>): Set<string> {
  const folders = new Set(['.']);
  let last = '.';
  for (const path of paths) {
    // Paths mostly come folder by folder.
    if (path.lastIndexOf('/') === last.length && path.startsWith(last)) continue;
    last = posix.dirname(path);
    for (let folder = last; !folders.has(folder); folder = posix.dirname(folder)) folders.add(folder);
  }
  return folders;
}
