/**
 * A command's output, a diff or a search is cut to size before the sieve sees it, and half a value matches no
 * pattern. So what could be part of one is dropped on both sides of each `[clipped: ...]` notice.
 */
const NOTICE = /(\s?\[clipped: [^[\]\n]{1,200}\]\s?)/;
/** Only these cuts can fall inside a word. Where they found white space to cut at, it borders the notice. */
const BLIND_CUT = /^\n.* left out here\]\n$/;
const REACH = 200;
const WORD = { head: /[\w+/=@.%-]+$/, tail: /^[\w+/=@.%-]+/ };
/** Card, phone and account numbers are written in groups, so a cut at white space can fall inside one. */
const GROUPS = { head: /(?<!\w)\d[\d ().-]{2,40}$/, tail: /^ ?[\d(][\d ().-]{0,40}\d(?!\w)/ };

export function dropCutEdges(text: string, { numbers }: { numbers: boolean }): string {
  if (!text.includes('[clipped: ')) return text;
  const pieces = text.split(NOTICE);
  for (let at = 1; at < pieces.length; at += 2) {
    const [before = '', notice = '', after = ''] = pieces.slice(at - 1, at + 2);
    let [head, tail] = [before.slice(-REACH), after.slice(0, REACH)];
    for (const edge of [...(BLIND_CUT.test(notice) ? [WORD] : []), ...(numbers ? [GROUPS] : [])]) {
      [head, tail] = [head.replace(edge.head, ''), tail.replace(edge.tail, '')];
    }
    pieces[at - 1] = before.slice(0, -REACH) + head;
    pieces[at + 1] = tail + after.slice(REACH);
  }
  return pieces.join('');
}
