import type { LedgerFile } from '../config/ledger/file.ts';
import type { Project } from '../core/project.ts';
import type { Admission } from '../sandbox/sandbox.ts';
import type { Recorder } from '../store/recorder.ts';
import type { CloneSource } from '../workspace/git/clone.ts';
import type { Objects } from '../workspace/workspace.ts';
import type { SetupOutput } from './setup-output.ts';

export interface Checkout {
  readonly base: string;
  readonly commit?: string;
  /** The repository that `base` was taken from, or one that stands for it. */
  readonly git?: CloneSource;
  /** Included environment files. They are unreadable, except to checks and probes. */
  readonly environmentFiles?: readonly string[];
}

export interface SetupCommand {
  readonly command: string;
  /** The starting tree is the operator's own code, so there the command has the network. */
  readonly trusted: boolean;
  /** A worker machine has run it already, on the operator's files. */
  readonly done?: SetupOutput;
}

/** What the operator gives a run's commands, besides the files. */
export interface Supplies {
  readonly variables: Readonly<Record<string, string>>;
  readonly setup?: SetupCommand;
  /** The operator's own environment. A command gets of it only a trial of why the baseline fails. */
  readonly host?: NodeJS.ProcessEnv;
  /** How many resumes have changed a setting. */
  readonly revision?: number;
}

/** What a guarded change to a workspace uses of its run. */
export interface ChangeServices {
  readonly record: Recorder;
  readonly project: Project;
  readonly signal: AbortSignal;
  readonly objects: Objects;
  /** The run's owner-only folder, for forks and for what a restore replaced. */
  readonly scratch: string;
  /** The harness's own folders, which no command may see. */
  readonly privateFolders: readonly string[];
  /** When the run was created, in epoch milliseconds. Litter that is older is the operator's own. */
  readonly createdAt: number;
  /** Absent where there is no project to keep claims in. */
  readonly ledger?: LedgerFile;
  /** What `.harnessieignore` names. */
  readonly unreadable: { readonly patterns: readonly string[]; matches(path: string, isFolder: boolean): boolean };
  /** Where a run on a checkout starts. Its copies get git folders of their own, with this commit's history. */
  readonly checkout?: Checkout;
  readonly supplies?: Supplies;
  /** The contender whose work this is. What its commands install and compile is its own. */
  readonly contender?: string;
  /** Probes on first use. */
  sandbox(): Promise<Admission>;
}
