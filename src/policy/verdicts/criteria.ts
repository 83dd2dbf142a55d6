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

export interface Block {
  readonly kind: 'item' | 'heading' | 'prose' | 'comment';
  /** An item's is without its marker. */
  readonly text: string;
  readonly box?: 'ticked' | 'open';
}

type Growing = Omit<Block, 'text'> & { readonly indent: number; readonly lines: string[] };

/**
 * The top-level items of the Markdown lists in a text, without their markers. Continuation lines and nested items
 * stay with their parent. Prose has no items.
 */
export function listCriteria(text: string): string[] {
  return readBlocks(text).flatMap((block) => (block.kind === 'item' ? [block.text] : []));
}

/** Every part of a text but its rules, with the comments last. Fenced code stays with the paragraph before it. */
export function readBlocks(text: string): Block[] {
  const blocks: Growing[] = [];
  const comments: string[] = [];
  let open: Growing | undefined;
  let afterBlank = false;
  for (const { text: line, fenced } of readLines(text, comments)) {
    const body = line.trimStart();
    const indent = line.slice(0, line.length - body.length).replaceAll('\t', '    ').length;
    const isRule = /^(?:-{3,}|\*{3,}|_{3,})$/.test(body.replace(/\s/g, ''));
    const marker = isRule ? undefined : ITEM.exec(body)?.[0];
    const isNew = open?.kind === 'prose' ? afterBlank && !FENCE.test(body) : afterBlank || FENCE.test(body);
    // Two spaces nest under a number too, as people type it, although CommonMark asks for three.
    if (fenced || body === '' || (open?.kind === 'item' && indent >= open.indent + 2)) {
      open?.lines.push(line);
    } else if (marker !== undefined) {
      open = { kind: 'item', box: readBox(marker), indent, lines: [body.slice(marker.length)] };
      blocks.push(open);
    } else if (isRule || HEADING.test(body)) {
      if (!isRule) blocks.push({ kind: 'heading', indent, lines: [body] });
      open = undefined;
    } else if (!open || isNew) {
      open = { kind: 'prose', indent, lines: [body] };
      blocks.push(open);
    } else {
      open.lines.push(line);
    }
    afterBlank = body === '';
  }
  return [
    ...blocks.map(({ kind, box, lines }): Block => ({ kind, box, text: lines.join('\n').trim() })),
    ...comments.map((comment): Block => ({ kind: 'comment', text: comment.trim() })),
  ].filter((block) => block.text !== '');
}

function readBox(marker: string): Block['box'] {
  if (/\[[xX]\]|[☑☒]/.test(marker)) return 'ticked';
  return /\[ \]|☐/.test(marker) ? 'open' : undefined;
}

/** Moves comments to `comments`, and marks fenced code. One that is never closed is plain text, or it would swallow criteria. */
function readLines(text: string, comments: string[]): Line[] {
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
    for (const [at, comment] of stripped.comments.entries())
      comments.push(inComment && at === 0 ? `${comments.pop()}\n${comment}` : comment);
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

function dropComments(line: string, closesLater: boolean): { text: string; comments: string[]; inComment: boolean } {
  const comments: string[] = [];
  let text = '';
  let kept = 0;
  for (const { 0: token, index } of line.matchAll(CODE_OR_COMMENT)) {
    if (token !== '<!--' || index < kept) continue;
    const end = line.indexOf('-->', index);
    if (end === -1 && !closesLater) break;
    text += line.slice(kept, index);
    comments.push(line.slice(index + token.length, end === -1 ? undefined : end));
    if (end === -1) return { text, comments, inComment: true };
    kept = end + '-->'.length;
  }
  return { text: text + line.slice(kept), comments, inComment: false };
}
