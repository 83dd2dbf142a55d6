/** What a run of `harnessie do` is started with, and records for its resumes. */
import type { ModelChoice } from '../../config/models/user-models.ts';
import type { Network } from '../../core/workflow.ts';
import type { Launch } from '../../run/setup.ts';
import type { Imported } from '../../workspace/git/import.ts';

export interface DoChoices {
  readonly goal: string;
  readonly models: ModelChoice;
  /** Absent means the repository's own test command. */
  readonly checks?: readonly string[];
  readonly reviewPlan?: boolean;
  readonly allowNetwork?: Network;
  readonly unprotect?: readonly string[];
  readonly includeIgnored?: readonly string[];
  readonly uncommitted?: 'include' | 'ignore';
  /** How many packets run at once. */
  readonly maxParallel?: number;
}

export interface DoLaunch
  extends Launch,
    Required<Omit<DoChoices, 'includeIgnored' | 'uncommitted' | 'maxParallel'>>,
    Pick<DoChoices, 'maxParallel'> {
  /** The top of the checkout that it started in. */
  readonly root: string;
  readonly imported: Imported;
  /** Where the models came from, so that a resume cannot silently send the code elsewhere. */
  readonly modelSource: string;
}

export function isDoLaunch(launch: Launch): launch is DoLaunch {
  return 'imported' in launch;
}
