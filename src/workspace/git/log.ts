/** Reads commits, with the run that made each. */

import { runGit, toRecords } from './git.ts';

/** Every commit of an agent's work names its run under this key. */
export const RUN_TRAILER = 'Harnessie-Run';

export interface Commit {
  readonly id: string;
  /** The first, unless it has none. */
  readonly parent: string | undefined;
  readonly subject: string;
  /** The run that its trailer names, or empty. */
  readonly run: string;
}

/** The commits that `git log` picks with these arguments, oldest first. */
export async function readLog(folder: string, picking: readonly string[], input?: string): Promise<Commit[]> {
  const format = `--format=%H %P%n%s%n%(trailers:key=${RUN_TRAILER},valueonly)`;
  const log = await runGit(folder, ['log', '-z', '--reverse', format, ...picking, '--'], { input });
  return toRecords(log).map((record) => {
    const [ids = '', subject = '', run = ''] = record.split('\n');
    const [id = '', parent] = ids.trim().split(' ');
    return { id, parent, subject, run };
  });
}
