// biome-ignore lint/suspicious/noControlCharactersInRegex: a colour code starts with one.
const COLOUR = /\x1b\[[\d;]{0,40}m/g;

export function dropColour(text: string): string {
  return text.replace(COLOUR, '');
}
