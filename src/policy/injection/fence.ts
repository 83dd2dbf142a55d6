import { dropColour } from '../../core/colour.ts';
import { sha256 } from '../../core/hash.ts';
import { UNSEEN } from './invisibles.ts';

const TAG = 'untrusted-content';
const HIDDEN = String.raw`${UNSEEN}\uDC00-\uDDEF`;
const TAG_LOOKALIKE = lookalikesOf(TAG);
const JSON_STRING = String.raw`"(?:[^"\\<\x00-\x1f]|\\["\\bfnrt]|\\u[0-9a-f]{4})*"`;
const REAL_TAG = new RegExp(`<${TAG} source=(${JSON_STRING}) id="([0-9a-f]{8})">|</${TAG} id="([0-9a-f]{8})">`, 'g');

type Region = { start: number; end: number; source: string; body: string };

/** Matches the `<` of whatever a model could read as this tag, opening or closing. */
export function lookalikesOf(tag: string): RegExp {
  const splitName = [...tag].map((letter) => (letter === '-' ? '[-_ ]' : letter)).join(`[${HIDDEN}]*`);
  return new RegExp(`<(?=[\\s/${HIDDEN}]*${splitName})`, 'gi');
}

/**
 * Marks text as data. It cannot close its own fence: the closing tag holds the text's hash, and tags inside it are
 * escaped, even those split by invisible characters.
 */
export function fence(source: string, given: string): string {
  const text = dropColour(given);
  const id = sha256(text).slice(0, 8);
  const label = JSON.stringify(source).replaceAll('<', '\\u003c');
  return `<${TAG} source=${label} id="${id}">\n${text.replace(TAG_LOOKALIKE, '&lt;')}\n</${TAG} id="${id}">`;
}

/** Finds what `fence` made. No tag survives inside a fence, so a region is two neighbouring tags with one id. */
export function findFenced(text: string): Region[] {
  const regions: Region[] = [];
  let previous: RegExpExecArray | undefined;
  for (const tag of text.matchAll(REAL_TAG)) {
    if (previous?.[1] !== undefined && previous[2] === tag[3]) {
      regions.push({
        start: previous.index,
        end: tag.index + tag[0].length,
        source: JSON.parse(previous[1]),
        body: text.slice(previous.index + previous[0].length, tag.index).replace(/^\n|\n$/g, ''),
      });
    }
    previous = tag;
  }
  return regions;
}
