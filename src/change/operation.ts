/**
 * An operation is anything that can change a workspace: a file tool's write, a command or a check. Its start is
 * logged before it acts, and what it changed is judged on the diff, whatever it was.
 */

import type { Grant } from '../policy/authority/grant.ts';
import type { Step } from '../store/recorder.ts';
import type { ChangeServices } from './services.ts';
import type { Workdir } from './workdir.ts';

export interface Operation {
  readonly services: ChangeServices;
  readonly grant: Grant;
  readonly workdir: Workdir;
  readonly step: Step;
  /** A tool's name, or `check:NAME`. */
  readonly name: string;
  readonly isCheck?: boolean;
}
