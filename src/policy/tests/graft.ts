/** Some files hold both the product and what judges it. A graft joins one version's test part to another's rest. */

export interface GraftContext {
  /** The scripts of this package.json that the checks reach. */
  readonly scripts: readonly string[];
  /** Whether the checks run over every package of a workspace. */
  readonly overWorkspaces: boolean;
  /** Whether the file lies in a folder that the work made. */
  readonly inNewFolder: boolean;
  /** Whether an old test imports a name that starts like this. */
  isImported(prefix: string): boolean;
  /** What a build file means by a file name without its ending. `absent` is a file that this graft's tree lacks. */
  findStem(stem: string): { readonly product: boolean; readonly absent: boolean } | undefined;
}

/** Writes in a form of its own, so that equal parts give equal text. An absent file is empty. Throws on bad syntax. */
export type Graft = (tests: string, rest: string, context: GraftContext) => string;

/** Replaces stretches of a text. One that starts inside an earlier one is skipped. */
export function splice(text: string, edits: readonly { start: number; end: number; text: string }[]): string {
  let result = '';
  let at = 0;
  for (const edit of edits.toSorted((a, b) => a.start - b.start || a.end - b.end)) {
    if (edit.start < at) continue;
    result += text.slice(at, edit.start) + edit.text;
    at = edit.end;
  }
  return result + text.slice(at);
}
