/**
 * Keeps the head and tail of a text within about `limit` characters and says how much is missing.
 * Cuts fall on white space where there is some nearby, so that no word is left half shown.
 */
export function clip(text: string, limit: number): string {
  if (text.length <= limit) return text;
  const half = Math.floor(limit / 2);
  const head = text.slice(0, half).replace(/(?<=\s)\S{1,200}$/, '');
  const tail = text.slice(text.length - half).replace(/^\S{1,200}(?=\s)/, '');
  const missing = text.length - head.length - tail.length;
  return `${head}\n[clipped: ${missing} of ${text.length} characters left out here]\n${tail}`.toWellFormed();
}
