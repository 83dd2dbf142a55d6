/** Python keeps doctests in the docstrings of its source files. */
import { type Graft, splice } from './graft.ts';
import { maskSource } from './mask-source.ts';

/** Where a module, class or function has its docstring, or would have it. */
interface Docstring {
  readonly start: number;
  readonly end: number;
  readonly indent: string;
  readonly opening: string;
  readonly body: string;
}

const EXAMPLE = /^[ \t]*>>>.*(?:\n[ \t]*\S.*)*/gm;
const HEADER = /^([ \t]*)(?:async[ \t]+)?(?:def|class)[ \t]+(\w+)/gm;
const STRING = /^([ru]?("""|'''|"|'))((?:\\[\s\S]|[^\\])*?)\2/i;

export const graftPython: Graft = (tests, rest) => {
  if (!tests.includes('>>>') && !rest.includes('>>>')) return rest;
  const old = listDocstrings(tests);
  const edits = [...listDocstrings(rest)].flatMap(([name, { start, end, indent, opening, body }]) => {
    const original = old.get(name);
    const examples = original?.body.match(EXAMPLE) ?? [];
    if (examples.length === 0 && !body.includes('>>>')) return [];
    const open = original && examples.length > 0 ? original.opening : opening;
    const prose = body.replace(EXAMPLE, '').trimEnd();
    const text = `${open}${[prose, ...examples].join('\n\n')}\n${indent}${open.replace(/^\w/, '')}`;
    return [{ start, end, text: start === end ? `${text}\n${indent}` : text }];
  });
  // The examples of a function that is gone cannot run, but their loss must show.
  const kept = listDocstrings(rest);
  const gone = [...old].flatMap(([name, { body }]) => (kept.has(name) ? [] : (body.match(EXAMPLE) ?? [])));
  return splice(rest, edits) + gone.map((example) => `\n${example.replace(/^/gm, '# ')}\n`).join('');
};

function listDocstrings(text: string): Map<string, Docstring> {
  const code = maskSource(text, 'python');
  const found = new Map([['', readDocstring(text, code, 0)]]);
  let outer: { depth: number; name: string }[] = [];
  for (const { 1: indent = '', 2: name = '', index } of code.matchAll(HEADER)) {
    outer = [...outer.filter(({ depth }) => depth < indent.length), { depth: indent.length, name }];
    let key = outer.map((each) => each.name).join('.');
    while (found.has(key)) key += '+';
    const body = findBody(code, index);
    if (body !== undefined) found.set(key, readDocstring(text, code, body));
  }
  return found;
}

/** Nothing for a body on the header's own line. */
function findBody(code: string, header: number): number | undefined {
  let depth = 0;
  for (const { 0: mark, index } of code.slice(header).matchAll(/[()[\]{}]|:[ \t]*\n?/g)) {
    if (!mark.startsWith(':')) depth += '([{'.includes(mark) ? 1 : -1;
    else if (depth === 0) return mark.endsWith('\n') ? header + index + mark.length : undefined;
  }
  return undefined;
}

function readDocstring(text: string, code: string, from: number): Docstring {
  const start = from + Math.max(0, code.slice(from).search(/\S/));
  const indent = text.slice(text.lastIndexOf('\n', start - 1) + 1, start);
  const [whole = '', opening = '"""', , body = ''] = STRING.exec(text.slice(start)) ?? [];
  return { start, end: start + whole.length, indent, opening, body };
}
