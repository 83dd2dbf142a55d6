const READ_CHARACTERS = 20_000;
const FRONT_MATTER = /^---\n[\s\S]*?\n---\n/;
const COMMENT = /<!--[\s\S]*?-->/g;
/** The marks of a heading, a quotation, a list item and a check box. */
const LEADING_MARKS = /^(?:\s*(?:#+|[>*+-]|\d+[.)]|\[[ xX]\])\s)*\s*/;
/** An issue template's heading, which says nothing of this issue. */
const STOCK_HEADING =
  /^\W*(?:summary|description|goal|task|problem|issue|context|background|overview|todo|bug report|feature request|describe the bug|what happened)\W*$/i;

/** The first line of a goal that says something. It names the run and its branch. */
export function headlineOf(goal: string): string {
  const text = goal.slice(0, READ_CHARACTERS).replace(/\r\n?/g, '\n');
  const lines = text
    .replace(FRONT_MATTER, (fields) => `${/^title: *["']?(.*?)["']?$/m.exec(fields)?.[1] ?? ''}\n`)
    .replace(COMMENT, '')
    .split('\n')
    .map((line) => line.replace(LEADING_MARKS, '').trim());
  return lines.find((line) => /[\p{L}\p{N}]/u.test(line) && !STOCK_HEADING.test(line)) ?? text.trim();
}
