/** Readers for what a server sent. Compatible servers stray from the SDKs' types, so no field is taken on trust. */

export type Fields = Readonly<Record<string, unknown>>;

export function isFields(value: unknown): value is Fields {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

export function asFields(value: unknown): Fields {
  return isFields(value) ? value : {};
}

export function asList(value: unknown): readonly unknown[] {
  return Array.isArray(value) ? value : [];
}

export function asText(value: unknown): string {
  return typeof value === 'string' ? value : '';
}

export function asCount(value: unknown): number | undefined {
  return typeof value === 'number' && Number.isSafeInteger(value) && value >= 0 ? value : undefined;
}

/** Undefined when the text is not JSON. */
export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

export const MAX_DEPTH = 64;

/** Infinite if it is nested too deeply to be walked safely. */
export function countValues(value: unknown, depth = 1): number {
  if (typeof value !== 'object' || value === null) return 1;
  if (depth > MAX_DEPTH) return Infinity;
  let count = 1;
  for (const inner of Object.values(value)) count += countValues(inner, depth + 1);
  return count;
}

/** The object that a text encodes, unless it is nested too deeply. */
export function parseFields(text: string): Fields | undefined {
  const parsed = parseJson(text);
  return isFields(parsed) && countValues(parsed) < Infinity ? parsed : undefined;
}
