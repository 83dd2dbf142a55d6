/** A colour or style, with the "erase to the end of the line" that grep and gcc add, and the reset that `tput` adds. */
// biome-ignore lint/suspicious/noControlCharactersInRegex: a colour code starts with one.
const COLOUR = /(?:\x1b\[|\x9b)[\d;:]{0,80}m(?:\x1b\[K)?|\x1b\(B/g;

/** A code that forms only when another is taken out of it is shown. */
export function dropColour(text: string): string {
  return showColour(text.replace(COLOUR, ''));
}

/** For text in which the codes are the matter, such as a change to them. */
export function showColour(text: string): string {
  return text.replace(COLOUR, (code) => code.replaceAll('\x1b', '␛').replace('\x9b', '␛['));
}

export function hasColour(text: string): boolean {
  return text.search(COLOUR) !== -1;
}
