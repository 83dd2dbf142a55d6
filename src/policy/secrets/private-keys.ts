type Span = { start: number; end: number };

const MARKER = /-{4}[- ](BEGIN|END) ([A-Z0-9 ]{1,40})-{4,5}/g;
const BASE64_RUN = /[A-Za-z0-9+/=]{32}[A-Za-z0-9+/=]*/g;
const CAMEL_CASE_NAME = /^[a-z]*(?:[A-Z][a-z]+)+$/;
const BODY_AT_ONCE = /^(?:\s|\\{1,4}[rn]){1,40}[A-Za-z0-9+/]{16,80}={0,2}(?=[\r\n]|\\+[rn]|$)/;
const LINE_PREFIX = String.raw`(?:\S{1,200}[:-]\d{1,9}[:-])?[-+ \t]{0,40}`;
const SHORT_LAST_LINE = new RegExp(
  String.raw`^(?:[\r\n]|\\{1,4}[rn]){1,4}${LINE_PREFIX}[A-Za-z0-9+/=]{1,80}(?=[\r\n"']|\\+[rn"]|$)`,
);
/** Room between two lines of a key for cipher headers, quoting, and `path:line:` prefixes. */
const MAX_GAP = 400;
const MAX_KEY_LENGTH = 65_536;

/** Base64 of random bytes has many capitals and small letters; most paths and hex digests lack one or the other. */
function looksEncoded(run: string): boolean {
  const sample = run.slice(0, 200);
  if (CAMEL_CASE_NAME.test(sample)) return false;
  return sample.replace(/[^A-Z]/g, '').length >= sample.length / 5 && /[g-z]/.test(sample);
}

function findEncodedRuns(text: string): Span[] {
  return [...text.matchAll(BASE64_RUN)]
    .filter((run) => looksEncoded(run[0]))
    .map((run) => ({ start: run.index, end: run.index + run[0].length }));
}

/** How far key material reaches into the text after a header; 0 when the header stands alone. */
function measureBodyAfter(text: string): number {
  let end = BODY_AT_ONCE.exec(text)?.[0].length ?? 0;
  for (const run of findEncodedRuns(text)) {
    if (run.start - end > MAX_GAP) break;
    end = Math.max(end, run.end);
  }
  return end;
}

/** How far key material reaches back into the text before a footer; 0 when the footer stands alone. */
function measureBodyBefore(text: string): number {
  let start = text.length;
  for (const run of findEncodedRuns(text).reverse()) {
    if (start - run.end > MAX_GAP) break;
    start = run.start;
  }
  return text.length - start;
}

/**
 * Finds PEM, OpenSSH and PGP private keys by the encoded lines next to a header or footer, whatever quoting or prefix
 * the lines carry. The middle of a key, with neither marker, is not recognised.
 */
export function findPrivateKeys(text: string): Span[] {
  if (!text.includes('PRIVATE KEY')) return [];
  const markers = [...text.matchAll(MARKER)].map((match) => ({
    start: match.index,
    end: match.index + match[0].length,
    opens: match[1] === 'BEGIN',
    isPrivate: match[0].includes('PRIVATE KEY'),
  }));
  const keys: Span[] = [];
  for (const [index, { start, end, opens, isPrivate }] of markers.entries()) {
    if (!isPrivate) continue;
    if (!opens) {
      const from = Math.max(markers[index - 1]?.end ?? 0, keys.at(-1)?.end ?? 0, start - MAX_KEY_LENGTH);
      const length = measureBodyBefore(text.slice(from, start));
      if (length > 0) keys.push({ start: start - length, end });
      continue;
    }
    const next = markers[index + 1];
    const after = text.slice(end, next?.start);
    const length = measureBodyAfter(after);
    if (length === 0) continue;
    const isClosed = next !== undefined && !next.opens && after.length - length <= 2 * MAX_GAP;
    const lastLine = SHORT_LAST_LINE.exec(after.slice(length))?.[0] ?? '';
    keys.push({ start, end: isClosed ? next.end : end + length + lastLine.length });
  }
  return keys;
}
