/** A unified diff as numbered lines. Pure. */

export interface PatchLine {
  readonly type: 'added' | 'removed' | 'same' | 'note';
  readonly text: string;
  readonly before?: number;
  readonly after?: number;
}

const HEADER = /^(diff --git |--- |\+\+\+ |(new|deleted) file mode 100644$|$)/;

/** Where every line ends in CRLF, that is left out. Where only some do, it may be the whole change. */
export function parsePatch(patch: string): PatchLine[] {
  const lines = numberLines(patch);
  // A last line that has no ending is followed by a note that says so.
  const ended = lines.filter(({ type }, at) => type !== 'note' && !lines[at + 1]?.text.startsWith('\\ No newline'));
  if (!ended.every(({ text }) => text.endsWith('\r'))) return lines;
  const plain = new Set(ended);
  return lines.map((line) => (plain.has(line) ? { ...line, text: line.text.slice(0, -1) } : line));
}

function numberLines(patch: string): PatchLine[] {
  let [before, after, isInHunk] = [0, 0, false];
  return patch.split('\n').flatMap((line): PatchLine[] => {
    const hunk = /^@@ -(\d+)\S* \+(\d+)/.exec(line);
    if (hunk) [before, after, isInHunk] = [Number(hunk[1]), Number(hunk[2]), true];
    const text = line.slice(1);
    if (isInHunk && line[0] === '+') return [{ type: 'added', text, after: after++ }];
    if (isInHunk && line[0] === '-') return [{ type: 'removed', text, before: before++ }];
    if (isInHunk && line[0] === ' ') return [{ type: 'same', text, before: before++, after: after++ }];
    isInHunk &&= !line.startsWith('diff --git ');
    return HEADER.test(line) ? [] : [{ type: 'note', text: line }];
  });
}
