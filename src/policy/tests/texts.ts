/** Every file and link of a tree, with its text where `isRead` says so. Asking for a text may read it. */
export interface Files {
  keys(): Iterable<string>;
  has(path: string): boolean;
  get(path: string): string | undefined;
  /** Trees that share one also share what has been found in their texts. */
  readonly store?: object;
}

export type Search<Found> = (files: Files, path: string) => Found;

/** Each row of the gate searches a tree that differs from the last in few texts. */
export function rememberByText<Found>(find: (text: string) => Found): Search<Found> {
  const stores = new WeakMap<object, Map<string, Found>>();
  return (files: Files, path: string): Found => {
    const [store, text] = [files.store ?? files, files.get(path) ?? ''];
    const known = stores.get(store) ?? new Map<string, Found>();
    if (known.size === 0) stores.set(store, known);
    if (!known.has(text)) known.set(text, find(text));
    return known.get(text) as Found;
  };
}
