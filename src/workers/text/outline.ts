/** Splits source code into its statements at one level, by brackets and indentation alone. */

import { type Language, maskSource } from '../../policy/tests/mask-source.ts';

export interface Statement {
  /** The blank lines and comments before it. */
  readonly lead: string;
  readonly text: string;
  /** `text` without its comments and the inside of its strings. */
  readonly code: string;
  /** What it defines, assigns or imports from. */
  readonly name?: string;
}

export interface Outline {
  readonly statements: readonly Statement[];
  /** The blank lines and comments after the last. */
  readonly tail: string;
}

const MODIFIERS = String.raw`(?:(?:export|default|async|static|public|private|protected|abstract|final|pub(?:\(\w+\))?) )*`;
const DEFINITION = String.raw`(?:function\b\*?|(?:class|def|fn|func(?: \([^)\n]*\))?|struct|enum|interface|trait)\b) ?([\w$]+)`;
const METHOD = String.raw`(?!(?:if|for|while|switch|catch|with|return|else|function|do|match)\b)(?:[\w<>[\],*&:]+ \*?){0,3}([\w$#]+) ?\((?![^\n]*\bfunction\b)[^\n]*\)[^\n(){};=]*\{ *$`;
const DEFINES = new RegExp(String.raw`^[ \t]*${MODIFIERS}(?:${DEFINITION}|${METHOD})`, 'gm');
const BINDS = new RegExp(String.raw`^${MODIFIERS}(?:(?:const|let|var|type) )?([\w$.]+) ?(?::[^=\n]+)?=(?![=>])`);
const CONTINUES = /^(?:[)\]}{.?:|&]|(?:else|elif|except|finally|catch)\b)/;
/** No definition starts with a longer line, and the patterns above are slow on one. */
const LONG_LINES = /^.{400,}$/gm;

export function splitLines(text: string): string[] {
  return text.match(/[^\n]*\n|[^\n]+/g) ?? [];
}

export function indentOf(text: string): string {
  return /^([ \t]*)\S/m.exec(text)?.[1] ?? '';
}

/** The functions, methods and classes in it, at any depth. */
export function listDefinitions(text: string, language: Language): string[] {
  const code = maskSource(text, language).replace(LONG_LINES, '');
  return Array.from(code.matchAll(DEFINES), ([, defined, method]) => defined ?? method ?? '');
}

/** Put together again, the parts are `source`. */
export function outline(source: string, language: Language): Outline {
  const masked = splitLines(maskSource(source, language));
  const level = indentOf(masked.join('')).length;
  const found: { lead: string; text: string; code: string }[] = [];
  let pending = { text: '', code: '' };
  let [depth, isJoined] = [0, false];
  for (const [at, line] of splitLines(source).entries()) {
    const code = masked[at] ?? '';
    const bare = code.trim();
    if (!bare) {
      pending = { text: pending.text + line, code: pending.code + code };
      continue;
    }
    const last = found.at(-1);
    if (last && (depth > 0 || isJoined || indentOf(code).length > level || CONTINUES.test(bare))) {
      last.text += pending.text + line;
      last.code += pending.code + code;
    } else found.push({ lead: takeLead(last, pending.text), text: line, code });
    pending = { text: '', code: '' };
    depth = Math.max(0, depth + bare.replace(/[^([{]/g, '').length - bare.replace(/[^)\]}]/g, '').length);
    isJoined = (depth === 0 && /^(?:@|#\[)/.test(bare)) || /(?:[\\=+,]|=>|&&|\|\|)$/.test(bare);
  }
  const tail = takeLead(found.at(-1), pending.text);
  return { statements: found.map((each) => ({ ...each, name: nameOf(each) })), tail };
}

/** The rest of a string or a comment that the last statement opened stays with that statement. */
function takeLead(last: { text: string } | undefined, between: string): string {
  const isOpen = (mark: string): boolean => (last?.text.split(mark).length ?? 1) % 2 === 0 && between.includes(mark);
  const mark = ['"""', "'''", '`'].find(isOpen);
  if (!last || !mark) return between;
  const end = between.indexOf('\n', between.indexOf(mark)) + 1 || between.length;
  last.text += between.slice(0, end);
  return between.slice(end);
}

function nameOf({ text, code }: Pick<Statement, 'text' | 'code'>): string | undefined {
  const head = (splitLines(code).find((line) => /^\s*[^@#\s]/.test(line)) ?? '').trim().slice(0, 400);
  const [defined] = head.matchAll(DEFINES);
  if (defined) return defined[1] ?? defined[2];
  if (/^export ?\{/.test(head) && !/\bfrom\b/.test(code)) return 'export {}';
  if (/^(?:import |from |(?:const|let|var) ?\{)/.test(head)) {
    const source = /(?:\bfrom |require\()['"]([^'"]+)['"]|^\s*from (\S+) import/.exec(text);
    if (source) return `import ${source[1] ?? source[2]}`;
  }
  return BINDS.exec(head)?.[1];
}
