export function oneLine(text: string): string {
  return text.replace(/[\s\p{Cc}]+/gu, ' ').trim();
}

/** As JSON would write it. */
export function escapeCharacter(character: string): string {
  return `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
}

/** A text apart from its spacing and quote marks. */
export function wordsOf(text: string): string {
  return oneLine(text.replace(/^[> ]+/gm, ''));
}

/** Such as `a, b and 3 more`. */
export function nameFirst(most: number, names: readonly string[]): string {
  const more = names.length > most ? ` and ${names.length - most} more` : '';
  return names.slice(0, most).join(', ') + more;
}
