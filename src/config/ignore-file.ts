/** `.harnessieignore`: the workspace files that no agent may read, in gitignore's syntax. */
import { join } from 'node:path';
import { packagePath } from '../core/package-path.ts';
import { OperatorError } from '../core/problem.ts';
import { makeIgnoreTest } from '../policy/secrets/ignore-rules.ts';
import { isAbsent, readSource } from './documents/source-file.ts';

export interface Unreadable {
  /** The rules of every file in order, without comments. Empty when nothing is unreadable. */
  readonly patterns: string[];
  /** The path is relative to the workspace. Whatever lies in an unreadable folder is unreadable too. */
  matches(path: string, isFolder: boolean): boolean;
}

/** Each file is judged alone, so a `!` rule in one cannot reveal what another hides. */
export function loadUnreadable(folders: readonly string[]): Unreadable {
  return compile([...new Set(folders)].map((folder) => readRules(join(folder, '.harnessieignore'))));
}

/** A project's own lists, over the default one. Only a `!` rule lets an environment file or a key through. */
export function loadProjectUnreadable(root: string, workspace: string): Unreadable {
  const own = [root, workspace].map((folder) => readRules(join(folder, '.harnessieignore')));
  return compile([[...readRules(packagePath('templates/harnessieignore')), ...own.flat()], ...own]);
}

export function parseUnreadable(text: string): Unreadable {
  return compile([parseRules(text)]);
}

function compile(lists: readonly string[][]): Unreadable {
  const matchers = lists.filter((rules) => rules.length > 0).map((rules) => makeIgnoreTest(rules.map(flatten)));
  return {
    patterns: lists.flat(),
    matches: (path, isFolder) =>
      path !== '' && matchers.some((isListed) => isListed(flatten(path) + (isFolder ? '/' : ''))),
  };
}

/** The library's wildcards stop at a line break, which a file name may hold. */
function flatten(text: string): string {
  return text.normalize('NFC').replace(/[\n\r\u2028\u2029]/g, '\ufffd');
}

function readRules(path: string): string[] {
  if (isAbsent(path)) return [];
  const source = readSource(path, path);
  if ('problem' in source) {
    const message = 'A .harnessieignore cannot be read, so the files that it names could not be hidden.';
    throw new OperatorError('ignore.unreadable', message, { problems: [source.problem] });
  }
  return parseRules(source.text);
}

function parseRules(text: string): string[] {
  return text
    .split(/\r?\n/)
    .filter((line) => line.trim() !== '' && !line.startsWith('#'))
    .flatMap(withLikelyMeaning);
}

/**
 * Git takes an indent, quotes, a comment after a rule, `./` and a Windows path literally, so such a rule would hide
 * nothing. Both readings are hidden. A `!` rule reveals, so it is never widened.
 */
function withLikelyMeaning(rule: string): string[] {
  const meant = rule
    .replace(/\s#.*/s, '')
    .trim()
    .replace(/^["'“‘](.*)["'”’]$/, '$1')
    .replace(/\\(?=[\p{L}\p{N}_.]|$)/gu, '/')
    .replace(/^\.\//, '/');
  return meant === rule || /^(?:[!#]|$)/.test(meant) ? [rule] : [rule, meant];
}
