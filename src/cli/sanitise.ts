import { dropColour } from '../core/colour.ts';
import { escapeCharacter } from '../core/text.ts';

/** Controls, which start every escape sequence, and the characters that break a line or reorder one. */
const UNSAFE = /[\p{Cc}\p{Bidi_Control}\u2028\u2029]/gu;

/** One line that a terminal can only display. What could act is shown as its escape, so nothing is hidden. */
export function sanitise(text: string): string {
  return dropColour(text).replace(UNSAFE, showCharacter).toWellFormed();
}

/** JSON that is as safe on a terminal, and parses to the same value. */
export function encodeJson(value: unknown): string {
  return JSON.stringify(value).replace(UNSAFE, escapeCharacter);
}

function showCharacter(character: string): string {
  if (character === '\t') return '    ';
  return character === '\n' ? '\\n' : escapeCharacter(character);
}
