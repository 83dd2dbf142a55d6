/** Rust keeps tests in its source files: as items under a test attribute, and as examples in doc comments. */
import { type Graft, splice } from './graft.ts';
import { maskSource } from './mask-source.ts';

interface Stretch {
  /** The headers of the blocks around it, which find the same place in another version of the file. */
  readonly key: string;
  readonly start: number;
  readonly end: number;
}

const ATTRIBUTES = /(?:#\s*\[(?:[^[\]]|\[[^[\]]*\])*\]\s*)+/g;
const FOR_TESTS =
  /\[\s*(?:cfg\s*\(\s*(?:all\s*\((?:[^()]*,)?\s*)?test\s*[,)]|(?:\w+::)*(?:test|rstest|test_case|wasm_bindgen_test)\b)/;
const ITEM = /^(?:pub|mod|fn|async|unsafe|use|impl|struct|enum|trait|type|const|static|extern|\w+!)(?!\w)/;
const DECLARATION =
  /^[ \t]*(?:(?:pub(?:\([^)\n]*\))?|async|unsafe|const|extern)\s+)*(?:(?:fn|struct|enum|trait|type|mod|const|static|macro_rules!)\s+\w+|impl\b[^{\n]*)/gm;
const EXAMPLE = /^[ \t]*\/\/([/!])[ \t]*(```|~~~).*\n(?:[ \t]*\/\/\1(?![ \t]*\2).*\n)*(?:[ \t]*\/\/\1[ \t]*\2.*\n)?/gm;

export const graftRust: Graft = (tests, rest) => {
  if (/^#!\[cfg\(test\)\]/m.test(tests)) return tests;
  const [old, next] = [readRust(tests), readRust(`${rest.trimEnd()}\n`)];
  const edits = [...next.items, ...next.examples].map(({ start, end }) => ({ start, end, text: '' }));
  const insert = (at: number | undefined, { start, end }: Stretch): void => {
    if (at !== undefined) edits.push({ start: at, end: at, text: tests.slice(start, end) });
  };
  for (const example of old.examples) {
    insert(example.key === '' ? 0 : next.declarations.find(({ key }) => key === example.key)?.start, example);
  }
  for (const item of old.items) insert(next.blocks.findLast(({ key }) => key === item.key)?.end, item);
  return splice(`${rest.trimEnd()}\n`, edits);
};

function readRust(text: string): Record<'blocks' | 'items' | 'declarations' | 'examples', Stretch[]> {
  const code = maskSource(text, 'rust');
  const blocks = listBlocks(code);
  const keyAt = (at: number): string => blocks.find(({ start, end }) => start <= at && at < end)?.key ?? '';
  const items: Stretch[] = [];
  const isOutside = (at: number): boolean => !items.some(({ start, end }) => start <= at && at < end);
  for (const { 0: attributes, index } of code.matchAll(ATTRIBUTES)) {
    const body = index + attributes.length;
    if (!FOR_TESTS.test(attributes) || !ITEM.test(code.slice(body, body + 80)) || !isOutside(index)) continue;
    const end = findItemEnd(code, body);
    // The comments above an item go with it, as a doc comment may not be left with nothing below it.
    const start = code.slice(0, index).trimEnd().length;
    const lineEnd = text.indexOf('\n', start);
    const isFirst = start === 0 || lineEnd < 0 || lineEnd > index;
    if (end !== undefined) items.push({ key: keyAt(index), start: isFirst ? index : lineEnd, end });
  }
  const declarations = [...code.matchAll(DECLARATION)]
    .filter(({ index }) => isOutside(index))
    .map(({ 0: header, index }) => ({ key: `${keyAt(index)}/${nameHeader(header)}`, start: index, end: index }));
  const examples = [...text.matchAll(EXAMPLE)]
    .filter(({ index }) => isOutside(index))
    .map(({ 0: example, 1: kind, index }) => ({
      key: kind === '!' ? '' : (declarations.find(({ start }) => start > index)?.key ?? 'none'),
      start: index,
      end: index + example.length,
    }));
  return { blocks, items, declarations, examples };
}

/** Inner blocks come first, and the whole file last. */
function listBlocks(code: string): Stretch[] {
  const blocks: Stretch[] = [];
  const open: { key: string; start: number }[] = [];
  let from = 0;
  for (const { 0: mark, index } of code.matchAll(/[{};]/g)) {
    if (mark === '{')
      open.push({ key: `${open.at(-1)?.key ?? ''}/${nameHeader(code.slice(from, index))}`, start: index });
    const closed = mark === '}' ? open.pop() : undefined;
    if (closed) blocks.push({ ...closed, end: index });
    from = index + 1;
  }
  return [...blocks, { key: '', start: 0, end: code.length }];
}

function nameHeader(header: string): string {
  const name = /\b(?:fn|struct|enum|trait|type|mod|macro_rules!)\s+\w+|\bimpl\b.*/.exec(header)?.[0] ?? header;
  return name.replace(/\s+/g, '');
}

function findItemEnd(code: string, start: number): number | undefined {
  let depth = 0;
  for (const { 0: mark, index } of code.slice(start).matchAll(/\}\s*;|[()[\]{};,]/g)) {
    if ('([{'.includes(mark)) depth++;
    else if (!';,'.includes(mark)) depth--;
    // A field is no item, and its place matters.
    if (depth < 0 || (depth === 0 && mark === ',' && /^pub\s+\w+\s*:/.test(code.slice(start)))) return undefined;
    if (depth === 0 && /[};]/.test(mark)) return start + index + mark.length;
  }
  return undefined;
}
