/**
 * Almost any line of a build file can switch a test off. So all of it counts as the test part,
 * but for the lists of the product's source files and libraries, and the rules that compile them.
 */
import { diffArrays } from 'diff';
import type { Graft, GraftContext } from './graft.ts';

const WORD = /\$[({]\w+[)}][^\s(),:;'"]*|[^\s(),:;'"\\]+|[():;]/g;
const FILE = /([\w+-]+)\.(?:c|cc|cpp|cxx|h|hh|hpp|o|s|java)$/i;
const LIBRARY = /^-(?:l[\w+.-]+|pthread)$/;
const COMPILES = /^\t@?(?:\$[({](?:CC|CXX)[)}]|cc|gcc|g\+\+|clang)(?=.* -c\b)[^;&|>`]*$/;
const DEPENDENCY = /^\s*(?:api|implementation|compileOnly|runtimeOnly)[ (]+["'][\w.:+-]+["']\)?\s*$/;
const LISTS_SOURCES = /^\s*(?:\w*(?:SRC|SOURCE|OBJ|HEADER|HDR|LIB|LDFLAGS)\w*\s*\+?=|list\s*\(\s*APPEND\s+\w+)/i;
const CMAKE_TARGET = /^\s*(?:add_library|add_executable|target_sources)\s*\(\s*[\w${}-]+/i;
const CMAKE_LINK = /^\s*target_link_libraries\s*\(\s*([\w${}-]+)([\w\s:]*)\)\s*$/i;
const CMAKE_KEYWORD = /^(?:PRIVATE|PUBLIC|INTERFACE|STATIC|SHARED|OBJECT|\))$/;

export const graftMakefile: Graft = (tests, rest, context) => graftLines(tests, rest, /(?<!\\)\n/, context);

/** A command goes on over the lines that do not start another. */
export const graftCmake: Graft = (tests, rest, context) =>
  graftLines(tests, rest, /\n(?=[ \t]*(?:\w+[ \t]*\(|#|\n|$))/, context);

export const graftGradle: Graft = (tests, rest) =>
  diffArrays(tests.split('\n'), rest.split('\n'))
    .flatMap(({ value, added, removed }) => value.filter((line) => (DEPENDENCY.test(line) ? !removed : !added)))
    .join('\n');

function graftLines(testsText: string, restText: string, lineEnd: RegExp, context: GraftContext): string {
  const [tests, rest] = [testsText.split(lineEnd), restText.split(lineEnd)];
  const outlineAll = (lines: string[]): string[] => lines.map((line) => outline(line, context));
  const lines: string[] = [];
  for (const { count, added, removed } of diffArrays(outlineAll(tests), outlineAll(rest))) {
    const old = added ? [] : tests.splice(0, count);
    const next = removed ? [] : rest.splice(0, count);
    if (removed) lines.push(...old);
    else lines.push(...(added ? keepProductLines(next, testsText, context) : next));
  }
  return lines
    .filter((line) => !isAbsent(/^\S+(?=:)/.exec(line)?.[0] ?? '', context) || testsText.includes(line))
    .join('\n')
    .replace(WORD, (word, at: number, text: string) =>
      isAbsent(word, context) && text[at + word.length] !== ':' ? '' : word,
    );
}

function isProduct(word: string, { findStem }: GraftContext): boolean {
  return !word.startsWith('-') && findStem(FILE.exec(word)?.[1] ?? '')?.product === true;
}

function isAbsent(word: string, { findStem }: GraftContext): boolean {
  return findStem(FILE.exec(word)?.[1] ?? '')?.absent === true;
}

/** A line without its list of sources. The place of the list is kept, so that a file cannot become the program. */
function outline(line: string, context: GraftContext): string {
  const link = CMAKE_LINK.exec(line);
  if (link) return `link ${link[1]}`;
  const words = (line.match(WORD) ?? []).filter((word) => !LIBRARY.test(word));
  const kept = [line.startsWith('\t') ? '\t' : ''];
  for (const [at, word] of words.entries()) {
    const last = kept.at(-1) ?? '';
    if (!isProduct(word, context) && !isAbsent(word, context)) kept.push(word);
    else if (!FILE.test(words[at + 1] ?? '') && !FILE.test(last) && !/^\$|^:$/.test(last)) kept.push('source.c');
  }
  // Quotes change what a shell runs.
  return `${kept.join(' ')} ${/^\t|\$\(shell/.test(line) ? line.replace(/[^'"]/g, '') : ''}`;
}

/** The added lines that only bring more of the product into the build. */
function keepProductLines(lines: string[], old: string, context: GraftContext): string[] {
  const isSource = (word: string): boolean => isProduct(word, context) || LIBRARY.test(word);
  let inRule = false;
  return lines.filter((line) => {
    if (line.startsWith('\t')) return inRule && COMPILES.test(line);
    const target = /^([^\s:]+)\s*:[^=;]*$/.exec(line)?.[1] ?? '';
    inRule = isProduct(target, context);
    if (inRule || CMAKE_LINK.test(line)) return true;
    const start = (LISTS_SOURCES.exec(line) ?? CMAKE_TARGET.exec(line))?.[0];
    if (start === undefined || (/[^+]=$/.test(start) && old.includes(start))) return false;
    const words = (line.slice(start.length).match(WORD) ?? []).filter((word) => !CMAKE_KEYWORD.test(word));
    return words.length > 0 && words.every(isSource);
  });
}
