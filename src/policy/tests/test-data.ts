/** Data in a folder of any name, which tests name and of which nothing else names the file or the folder. */
import { posix } from 'node:path';
import { isNamed } from './named.ts';
import { isRunnerConfig } from './runner-config.ts';
import { type Files, rememberByText, type Search } from './texts.ts';

/** Both start from what is rare in a text, and look back from there. */
const DATA_NAME = /\.(?:jsonl?|ya?ml|[ct]sv)\b(?<=(?<![\w.-])([\w.-]{1,106}))/g;
const FOLDER_NAME = /\/(?<=([\w.-]{1,100})\/)|['"]([\w.-]{1,100})(?=['"])/g;

const listDataNames = rememberByText((text) => listCaptures(text, DATA_NAME));
const listFolderNames = rememberByText((text) => listCaptures(text, FOLDER_NAME));

export function findTestData(base: Files): Set<string> {
  const paths = [...base.keys()];
  const others = paths.filter((path) => !isNamed(path));
  const gather = (search: Search<string[]>, from: readonly string[]): Set<string> => {
    const names = new Set<string>();
    for (const path of from) for (const name of search(base, path)) names.add(name);
    return names;
  };
  const dropMentioned = (files: string[], search: Search<string[]>, nameOf: (path: string) => string): string[] => {
    const mentioned = gather(search, files.length > 0 ? others : []);
    return files.filter((path) => !mentioned.has(nameOf(path)));
  };
  const named = gather(listDataNames, paths.filter(isNamed));
  named.delete('package.json');
  if (named.size === 0) return named;
  const data = others.filter((path) => path.includes('/') && named.has(nameFile(path)) && !isRunnerConfig(path));
  return new Set(dropMentioned(dropMentioned(data, listDataNames, nameFile), listFolderNames, nameFolder));
}

function nameFile(path: string): string {
  return posix.basename(path);
}

/** Of a name with a space or other such character, a text is searched for the last part. */
function nameFolder(path: string): string {
  return posix.dirname(path).replace(/.*[^\w.-]/s, '');
}

function listCaptures(text: string, pattern: RegExp): string[] {
  return [...new Set(Array.from(text.matchAll(pattern), ([, first, second]) => first ?? second ?? ''))];
}
