/** Markdown's markers, and those that word processors put in their place. Word's own bullet is U+F0B7. */
const ITEM =
  /^(?:(?:(?:[-*+–]|\d{1,9}[.)]|\(\d{1,9}\))(?:\s+|$)|[•◦▪●○‣·☐☑☒\uf0b7]\s*)(?:\[[ xX]\](?:\s+|$))?|\[[ xX]\]\s+)/;
const FENCE = /^(?:`{3,}(?=[^`]*$)|~{3,})/;
const HEADING = /^#{1,6}(?:\s|$)/;
const CODE_OR_COMMENT = /`[^`]*`|<!--/g;

interface Line {
  readonly text: string;
  /** Inside a fenced block, after its opening line. */
  readonly fenced: boolean;
}

/**
 * The top-level items of the Markdown lists in a text, without their markers. Continuation lines and nested items
 * stay with their parent. Prose has no items.
 */
export function listCriteria(text: string): string[] {
  const items: string[][] = [];
  let open: { readonly indent: number; readonly lines: string[] } | undefined;
  let afterBlank = false;
  for (const { text: line, fenced } of readLines(text)) {
    const body = line.trimStart();
    const indent = line.slice(0, line.length - body.length).replaceAll('\t', '    ').length;
    const isRule = /^(?:-{3,}|\*{3,}|_{3,})$/.test(body.replace(/\s/g, ''));
    const marker = isRule ? undefined : ITEM.exec(body)?.[0];
    // Two spaces nest under a number too, as people type it, although CommonMark asks for three.
    if (fenced || body === '' || (open && indent >= open.indent + 2)) {
      open?.lines.push(line);
    } else if (marker !== undefined) {
      open = { indent, lines: [body.slice(marker.length)] };
      items.push(open.lines);
    } else if (afterBlank || isRule || HEADING.test(body) || FENCE.test(body)) {
      open = undefined;
    } else {
      open?.lines.push(line);
    }
    afterBlank = body === '';
  }
  return items.map((lines) => lines.join('\n').trim()).filter((item) => item !== '');
}

/** Drops comments and marks fenced code. One that is never closed is plain text, or it would swallow criteria. */
function readLines(text: string): Line[] {
  const source = text.replace(/^\uFEFF/, '').split(/\r\n?|\n/);
  const lastCommentEnd = source.findLastIndex((line) => line.includes('-->'));
  const unclosedFences = new Set<string>();
  let fenceEnd = -1;
  let inComment = false;
  return source.map((line, index) => {
    if (index <= fenceEnd) return { text: line, fenced: true };
    const fence = inComment ? undefined : FENCE.exec(line.trimStart().replace(ITEM, ''))?.[0];
    if (fence !== undefined && !unclosedFences.has(fence)) {
      fenceEnd = findFenceEnd(source, index + 1, fence);
      if (fenceEnd === -1) unclosedFences.add(fence);
    }
    const stripped = dropComments(inComment ? `<!--${line}` : line, index < lastCommentEnd);
    inComment = stripped.inComment;
    return { text: stripped.text.trimEnd(), fenced: false };
  });
}

function findFenceEnd(lines: readonly string[], from: number, fence: string): number {
  for (let index = from; index < lines.length; index++) {
    const line = lines[index]?.trim() ?? '';
    if (line.startsWith(fence) && /^(?:`+|~+)$/.test(line)) return index;
  }
  return -1;
}

function dropComments(line: string, closesLater: boolean): { text: string; inComment: boolean } {
  let text = '';
  let kept = 0;
  for (const { 0: token, index } of line.matchAll(CODE_OR_COMMENT)) {
    if (token !== '<!--' || index < kept) continue;
    const end = line.indexOf('-->', index);
    if (end === -1 && !closesLater) break;
    text += line.slice(kept, index);
    if (end === -1) return { text, inComment: true };
    kept = end + '-->'.length;
  }
  return { text: text + line.slice(kept), inComment: false };
}
