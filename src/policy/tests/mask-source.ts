export type Language = 'js' | 'python' | 'rust' | 'go' | 'c' | 'shell';

const LANGUAGES: readonly (readonly [RegExp, Language])[] = [
  [/\.[cm]?[jt]sx?$/i, 'js'],
  [/\.pyi?$/i, 'python'],
  [/\.rs$/i, 'rust'],
  [/\.go$/i, 'go'],
  [/\.(?:[ch]|cc|[ch]pp|java|kt|cs|swift)$/i, 'c'],
];

// Every form also matches when it is never closed, so no text is scanned twice.
const SLASH_COMMENT = /\/\/[^\n]*|\/\*[\s\S]*?(?:\*\/|$)/;
const HASH_COMMENT = /#[^\n]*/;
const QUOTED = /"[^"\\\n]*(?:\\[\s\S][^"\\\n]*)*"?|'[^'\\\n]*(?:\\[\s\S][^'\\\n]*)*'?/;
const TEMPLATE = /`[^`\\]*(?:\\[\s\S][^`\\]*)*`?/;
const JS_REGEX = /(?<=(?:[(,=:[!&|?]|=>|return) ?)\/(?:\\.|\[[^\]\n]*\]?|[^/\\[\n])*\/?/;
const RUST_STRING = /\br(#{0,255})"[\s\S]*?(?:"\1|$)|"[^"\\]*(?:\\[\s\S][^"\\]*)*"?|'\\?.'/;

export const NOT_CODE: Record<Language, RegExp> = {
  js: either(SLASH_COMMENT, QUOTED, TEMPLATE, JS_REGEX),
  python: either(HASH_COMMENT, /"""[\s\S]*?(?:"""|$)|'''[\s\S]*?(?:'''|$)/, QUOTED),
  rust: either(SLASH_COMMENT, RUST_STRING),
  go: either(SLASH_COMMENT, QUOTED, /`[^`]*`?/),
  c: either(SLASH_COMMENT, QUOTED),
  shell: either(/(?<!\S)#[^\n]*/, QUOTED),
};

export function languageOf(path: string): Language | undefined {
  return LANGUAGES.find(([pattern]) => pattern.test(path))?.[1];
}

/** Blanks comments and the inside of strings, keeping every line and column. A string keeps its first character. */
export function maskSource(text: string, language: Language): string {
  return text.replace(NOT_CODE[language], (found) => {
    const kept = /^["'`]/.test(found) ? 1 : 0;
    return found.slice(0, kept) + found.slice(kept).replace(/[^\n]+/g, (run) => ' '.repeat(run.length));
  });
}

function either(...patterns: RegExp[]): RegExp {
  return new RegExp(patterns.map(({ source }) => source).join('|'), 'g');
}
