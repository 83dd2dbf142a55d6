/** Which files a task is about, for a model that cannot look for itself. Nothing that is read here is shown. */

import { posix } from 'node:path';
import { byCodePoint } from '../../core/hash.ts';
import { isTestFile } from '../../policy/tests/files.ts';
import { languageOf } from '../../policy/tests/mask-source.ts';
import { listDefinitions } from './outline.ts';

export interface Clues {
  /** The goal, and what the operator has added to it. */
  readonly goal: string;
  /** The checks' commands, and how they fail. */
  readonly failure: string;
}

export interface Files {
  /** Only what may be read. */
  readonly paths: readonly string[];
  read(path: string): Promise<string>;
}

export interface Relevant {
  /** The most relevant first. */
  readonly sources: readonly string[];
  readonly tests: readonly string[];
}

const POINTS = { named: 8, defines: 4, imported: 3, inFailure: 3, stem: 2, indirect: 1 };
const MOST_SOURCES = 4;
const MOST_TESTS = 2;
const MOST_SCANNED = 2000;
/** A file with a smaller share of the best one's points would only distract. */
const LEAST_SHARE = 1 / 5;
const NOT_OURS = /(?:^|\/)(?:node_modules|vendor|dist|build|third_party|\.[^/]+)\/|\.min\.js$/;
const ENDINGS = ['', '.js', '.ts', '.mjs', '.cjs', '.jsx', '.tsx', '/index.js', '/index.ts'];

export function listWords(text: string): Set<string> {
  return new Set(text.match(/[\p{L}_$][\p{L}\p{N}_$]{2,}/gu));
}

export async function findRelevant({ paths, read }: Files, { goal, failure }: Clues): Promise<Relevant> {
  const points = new Map<string, number>();
  const award = (found: Iterable<string>, worth: number): void => {
    for (const path of new Set(found)) points.set(path, (points.get(path) ?? 0) + worth);
  };
  const known = new Set(paths);
  const [named, failing] = [findNamed(known, goal), findNamed(known, failure)];
  const tests = [...new Set([...failing, ...named].filter(isTestFile))].slice(0, MOST_TESTS);
  award(named, POINTS.named);
  award(failing.filter(languageOf), POINTS.inFailure);
  const importsOf = async (from: readonly string[]): Promise<string[]> =>
    (await Promise.all(from.map(async (path) => findImports(known, path, await read(path))))).flat();
  const imported = await importsOf(tests);
  award(imported, POINTS.imported);
  award(await importsOf(imported), POINTS.indirect);

  const words = listWords(goal);
  const lowered = listWords(goal.toLowerCase());
  const code = paths.filter((path) => languageOf(path) && !isTestFile(path) && !NOT_OURS.test(path));
  award(
    code.filter((path) => lowered.has(posix.parse(path).name.toLowerCase())),
    POINTS.stem,
  );
  const byPoints = (a: string, b: string): number => (points.get(b) ?? 0) - (points.get(a) ?? 0) || byCodePoint(a, b);
  for (const path of code.sort(byPoints).slice(0, MOST_SCANNED)) {
    const text = await read(path);
    const hasWord = [...listWords(text)].some((word) => words.has(word));
    const language = languageOf(path);
    if (hasWord && language && listDefinitions(text, language).some((name) => words.has(name)))
      award([path], POINTS.defines);
  }
  if (code.length <= MOST_SOURCES && [...points.keys()].every(isTestFile)) award(code, POINTS.indirect);
  const ranked = [...points.keys()].filter((path) => !isTestFile(path)).sort(byPoints);
  const least = (points.get(ranked[0] ?? '') ?? 0) * LEAST_SHARE;
  return { sources: ranked.filter((path) => (points.get(path) ?? 0) >= least).slice(0, MOST_SOURCES), tests };
}

/** Paths in a text, in its order. One may be absolute, a bare name that only one file has, or a Python module. */
function findNamed(known: ReadonlySet<string>, text: string): string[] {
  const tokens = new Set(text.match(/[\p{L}\p{N}_@./+-]+/gu)?.map((token) => token.replace(/\.+$/, '')));
  const byName = new Map<string, string[]>();
  for (const path of known) {
    const name = posix.basename(path);
    if (tokens.has(name)) byName.set(name, [...(byName.get(name)?.slice(0, 1) ?? []), path]);
  }
  return [...tokens].flatMap((token) => {
    if (token.length > 500 || /(?:node_modules|site-packages)\//.test(token)) return [];
    const parts = token.split('/');
    const tails = parts.map((_, at) => parts.slice(at).join('/'));
    const dotted = token.split('.');
    const modules = dotted.slice(1).map((_, at) => `${dotted.slice(0, dotted.length - at - 1).join('/')}.py`);
    const sole = byName.get(token)?.length === 1 ? byName.get(token) : [];
    return [...tails, ...modules].find((path) => known.has(path)) ?? sole ?? [];
  });
}

function findImports(known: ReadonlySet<string>, path: string, text: string): string[] {
  const folder = posix.dirname(path);
  const first = (choices: readonly string[]): string[] => choices.filter((each) => known.has(each)).slice(0, 1);
  if (languageOf(path) === 'go')
    return [...known].filter((each) => each === path.replace(/_test\.go$/, '.go') && each !== path);
  if (languageOf(path) !== 'python') {
    const quoted = text.matchAll(/(?:\bfrom|\bimport|\brequire|#include) ?\(?\s*['"]([^'"\n]+)['"]/g);
    return [...quoted].flatMap(([, name = '']) => {
      const base = posix.join(folder, name).replace(/\/$/, '');
      const choices = [...ENDINGS.map((ending) => base + ending), base.replace(/\.([cm]?)js$/, '.$1ts')];
      return first(choices.map((each) => posix.normalize(each)));
    });
  }
  const statements = text.matchAll(/^[ \t]*(?:from (\.*)([\w.]*) )?import \(?([\w., ]+)/gm);
  return [...statements].flatMap(([, dots = '', module = '', names = '']) => {
    const roots = dots ? [posix.join(folder, '../'.repeat(dots.length - 1))] : ['.', 'src', folder];
    return names.split(',').flatMap((each) => {
      const [name = ''] = each.trim().split(' ');
      const bases = [`${module}.${name}`, module].flatMap((dotted) =>
        roots.map((root) => posix.join(root, dotted.replaceAll('.', '/'))),
      );
      return first(bases.flatMap((base) => [`${base}.py`, posix.join(base, '__init__.py')]));
    });
  });
}
