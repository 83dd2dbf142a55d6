import type { PiiSpan } from './kinds.ts';

/** Scripts written without spaces are left out, or an address would swallow the sentence around it. */
const LETTER = String.raw`a-zA-Z\u00c0-\u00d6\u00d8-\u00f6\u00f8-\u024f\u0300-\u052f\u1e00-\u1eff`;
/** Starts at the `@` and looks back, so that a long word is never read once for each of its letters. */
const ADDRESS = new RegExp(
  String.raw`@(?<=([${LETTER}\d._%+-]{1,128})@)((?:[${LETTER}\d-]{1,63}\.){1,10}(?:xn--[a-z\d-]{2,59}|[${LETTER}]{2,63}))`,
  'g',
);
const SCALED_IMAGE = /^\d(?:\.\d+)?x(?:[.-][\w-]+)*\.(?:png|jpe?g|gif|webp|avif|svg|ico|tiff?|pdf)$/i;
const VERSION = /^v?\d+\.\d+\.(?:\d+|x)\b/;
/** Endings of file and unit names that are not top-level domains. */
const FILE = /\.(?:[cm]?[jt]sx?|json|ya?ml|toml|lock|patch|tgz|html|css|txt|service|socket|timer)$/;
const FORGE = /^(?:github\.com|gitlab\.com|bitbucket\.org|codeberg\.org)$/;
/** Python's matrix product. */
const MATRIX = /^(?:self|np|torch)\.(?!(?:com|org|net|edu|gov|example|[a-z]{2})\b)/;
const SSH_ALGORITHM = /^(?:openssh\.com|libssh\.org)$/;

export function findEmails(text: string): PiiSpan[] {
  const spans: PiiSpan[] = [];
  for (const { 1: before = '', 2: domain = '', index } of text.matchAll(ADDRESS)) {
    // A leading sign is a diff's, and a leading underscore is Markdown's.
    const local = before.replace(/^[._%+-]+/, '');
    if (local === '' || SCALED_IMAGE.test(domain) || VERSION.test(domain) || FILE.test(domain)) continue;
    const end = index + 1 + domain.length;
    if (
      isRemote(local, domain, text.slice(end, end + 2)) ||
      MATRIX.test(domain) ||
      (local.includes('-') && SSH_ALGORITHM.test(domain))
    )
      continue;
    spans.push({ start: index - local.length, end, kind: 'EMAIL' });
  }
  return spans;
}

/** People do take mail at git@ their own domain, so it takes a path or a known host to make a remote. */
function isRemote(local: string, domain: string, after: string): boolean {
  return /^(?:git|hg)$/.test(local) && (/^[:/]\S/.test(after) || FORGE.test(domain));
}
