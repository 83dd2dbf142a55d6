/** Data in a folder of any name, which tests name and of which nothing else names the file or the folder. */
import { posix } from 'node:path';
import { isNamed } from './named.ts';
import { isRunnerConfig } from './runner-config.ts';
import { type Files, rememberByText, type Search } from './texts.ts';

/** Both start from what is rare in a text, and look back from there. */
const DATA_NAME = /\.(?:jsonl?|ya?ml|[ct]sv)\b(?<=(?<![\w.-])([\w.-]{1,106}))/g;
const FOLDER_NAME = /\/(?<=([\w.-]{1,100})\/)|['"]([\w.-]{1,100})(?=['"])/g;
const LISTED_NAME = /^[\w.-]{1,100}$/;

const listDataNames = rememberByText((text) => listCaptures(text, DATA_NAME));
const listFolderNames = rememberByText((text) => listCaptures(text, FOLDER_NAME));

export function findTestData(base: Files): Set<string> {
  const paths = [...base.keys()];
  const others = paths.filter((path) => !isNamed(path));
  const named = gather(base, paths.filter(isNamed), listDataNames);
  named.delete('package.json');
  if (named.size === 0) return named;
  const data = others.filter((path) => path.includes('/') && named.has(posix.basename(path)) && !isRunnerConfig(path));
  if (data.length === 0) return new Set();
  const mentioned = gather(base, others, listDataNames);
  const unmentioned = data.filter((path) => !mentioned.has(posix.basename(path)));
  const used = new Set(selectMentioned(base, others, [...new Set(unmentioned.map(nameFolder))]));
  return new Set(unmentioned.filter((path) => !used.has(nameFolder(path))));
}

/** No list holds a name with a space or a letter beyond ASCII, so the texts are searched for each of those. */
function selectMentioned(base: Files, paths: readonly string[], folders: readonly string[]): string[] {
  if (folders.length === 0) return [];
  const listed = gather(base, paths, listFolderNames);
  return folders.filter((folder) => {
    if (LISTED_NAME.test(folder)) return listed.has(folder);
    const mentions = [`${folder}/`, `'${folder}'`, `"${folder}"`];
    return paths.some((path) => mentions.some((mention) => base.get(path)?.includes(mention)));
  });
}

function gather(base: Files, paths: readonly string[], search: Search<string[]>): Set<string> {
  const names = new Set<string>();
  for (const path of paths) for (const name of search(base, path)) names.add(name);
  return names;
}

function nameFolder(path: string): string {
  return posix.basename(posix.dirname(path));
}

function listCaptures(text: string, pattern: RegExp): string[] {
  return [...new Set(Array.from(text.matchAll(pattern), ([, first, second]) => first ?? second ?? ''))];
}
