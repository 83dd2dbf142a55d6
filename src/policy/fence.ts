import { sha256 } from '../core/hash.ts';

const TAG = 'untrusted-content';
const TAG_LOOKALIKE = /<(?=\s{0,20}\/?\s{0,20}untrusted[-_ ]content)/gi;

/**
 * Marks text as data. It cannot close its own fence: the closing tag holds the text's hash, and tags inside it are
 * escaped.
 */
export function fence(source: string, text: string): string {
  const id = sha256(text).slice(0, 8);
  const body = text.replace(TAG_LOOKALIKE, '&lt;');
  return `<${TAG} source=${JSON.stringify(source)} id="${id}">\n${body}\n</${TAG} id="${id}">`;
}
