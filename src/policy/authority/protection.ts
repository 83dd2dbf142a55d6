import type { Glob } from './glob.ts';

/** Paths that judge the work. What `matches` can be neither changed nor added, and is read-only during checks. */
export interface Protection extends Pick<Glob, 'pattern' | 'matches' | 'coversFolder' | 'leadsThrough'> {
  /** For files that are protected only in part, such as the test script in a package.json. */
  readonly parts?: {
    applies(path: string): boolean;
    /** What the change touches that it may not, or nothing. A text is absent when the path holds no file. */
    judge(path: string, before: string | undefined, after: string | undefined): string | undefined;
  };
}
