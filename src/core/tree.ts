/** What a workspace holds at one path. Paths are relative, with `/` between segments and no `.` or `..`. */
export type Entry =
  | { readonly kind: 'file'; readonly mode: number; readonly size: number; readonly hash: string }
  | { readonly kind: 'link'; readonly target: string }
  | { readonly kind: 'folder'; readonly mode: number }
  /** A pipe, socket or device, or a name that is not UTF-8. It can be removed but not brought back. */
  | { readonly kind: 'special' }
  /** A `.git` or a dependency folder. Its content is not walked, stored or copied: forks share it. */
  | { readonly kind: 'shared' };

export interface Change {
  readonly path: string;
  readonly before?: Entry;
  readonly after?: Entry;
}

/** An immutable workspace state. Equal content gives an equal hash. */
export interface Tree {
  readonly hash: string;
  get(path: string): Entry | undefined;
  /** In no particular order. */
  entries(): Iterable<readonly [string, Entry]>;
}

/** The hash of a tree that the judge passed. Nothing else can land. */
export type JudgedTree = string & { readonly brand: 'judged' };

export function isContent(entry: Entry | undefined): boolean {
  return entry?.kind === 'file' || entry?.kind === 'link';
}

/** A folder comes and goes with what it holds, and what is shared or special is no one's edit. */
export function isFileChange({ before, after }: Change): boolean {
  return isContent(before) || isContent(after);
}
