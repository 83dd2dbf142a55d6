/** Keeps what a model, a file or a command wrote as text in Markdown. */

/** Without what XML forbids or a terminal would act on. */
export function printable(text: string): string {
  return text
    .replace(/\p{Cc}\[[\d;]{0,40}m/gu, (found) => (found.startsWith('\x1b') ? '' : found))
    .replace(/\r\n?/g, '\n')
    .replace(/(?![\t\n])[\p{Cc}\p{Bidi_Control}\p{Cs}\ufffe\uffff]/gu, '\ufffd');
}

function outlast(text: string, least: number): string {
  const longest = (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 0);
  return '`'.repeat(Math.max(least, longest + 1));
}

export function fenced(raw: string): string {
  const text = printable(raw).trimEnd();
  return text && `${outlast(text, 3)}text\n${text}\n${outlast(text, 3)}`;
}

/** A code span, on one line. */
export function spanned(raw: string): string {
  const text = printable(raw).replace(/\s/g, ' ');
  return `${outlast(text, 1)} ${text} ${outlast(text, 1)}`;
}
