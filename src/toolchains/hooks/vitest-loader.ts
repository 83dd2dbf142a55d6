/** A module hook that hands out Vitest's main class, which its package does not export. */
export const HANDOVER = 'harnessie.vitest';

interface Loaded {
  readonly source?: string | ArrayBuffer | NodeJS.TypedArray;
}

export function exposeClass(url: string, loaded: Loaded): Loaded {
  if (!url.includes('/vitest/dist/') || !loaded.source) return loaded;
  const source = typeof loaded.source === 'string' ? loaded.source : new TextDecoder().decode(loaded.source);
  if (!/^(class Vitest \{|var Vitest = class)/m.test(source)) return loaded;
  return { ...loaded, source: `${source}\nglobalThis[Symbol.for('${HANDOVER}')]?.(Vitest);` };
}

export async function load(
  url: string,
  context: unknown,
  next: (url: string, context: unknown) => Promise<Loaded>,
): Promise<Loaded> {
  return exposeClass(url, await next(url, context));
}
