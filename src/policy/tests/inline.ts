/** Rust keeps tests inside source files, so they are protected as parts of those files. */
import { maskSource } from './mask-source.ts';

const TOKEN = /#\[(?:\w+::){0,3}(?:test|rstest|test_case|wasm_bindgen_test)\b|\bfn\s+\w+|[{}]/g;

export function holdsInlineTests(path: string): boolean {
  return path.endsWith('.rs');
}

/** Names a test of `before` that `after` no longer holds as it was. */
export function judgeInlineTests(before = '', after = ''): string | undefined {
  const existing = listTests(before);
  if (existing.length === 0) return undefined;
  const kept = new Set(listTests(after).map(({ print }) => print));
  const lost = existing.find(({ print }) => !kept.has(print));
  return lost && `the existing test ${lost.name}`;
}

/** A print leaves out the spacing and commas that a formatter may change. */
function listTests(saved: string): { name: string; print: string }[] {
  const source = saved.replaceAll('\r\n', '\n');
  const tests: { name: string; print: string }[] = [];
  let open: { start: number; depth: number; name?: string } | undefined;
  for (const { 0: token, index } of maskSource(source, 'rust').matchAll(TOKEN)) {
    if (token.startsWith('#')) open ??= { start: index, depth: 0 };
    else if (!open) continue;
    else if (token.startsWith('fn')) open.name ??= token.slice(2).trim();
    else if (open.name === undefined) continue;
    else if (token === '{') open.depth++;
    else if (--open.depth === 0) {
      tests.push({ name: open.name, print: source.slice(open.start, index).replace(/[\s,]+/g, '') });
      open = undefined;
    }
  }
  return tests;
}
