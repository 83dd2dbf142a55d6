import type { OutsideAgent } from '../core/outside-agent.ts';
import type { Problem } from '../core/problem.ts';
import type { Ceiling, Models } from '../core/project.ts';
import type { Network } from '../core/workflow.ts';
import type { Listener } from '../store/recorder.ts';
import type { Approver } from '../tools/toolbox.ts';
import type { Cluster } from './cluster.ts';
import type { Variable } from './variables.ts';

/** What a run may cost, known before it spends anything. */
export interface Preview {
  readonly runId: string;
  /** False when every tier is a mock. */
  readonly live: boolean;
  readonly ceiling: Ceiling;
  /** What earlier processes of this run have spent. */
  readonly spent: { readonly usd: number; readonly tokens: number; readonly costUnknown: boolean };
  readonly endpoints: readonly {
    readonly tier: string;
    readonly provider: string;
    readonly model: string;
    /** Dollars per million tokens. */
    readonly input: number;
    readonly output: number;
    /** The rates for a prompt of more than `above` tokens, where they are dearer. */
    readonly long?: readonly { readonly above: number; readonly input: number; readonly output: number }[];
    /** The date of the table of models, if a rate came from it. */
    readonly pricedOn?: string;
    /** Both rates are known. A rate that is not counts as 0. */
    readonly priced: boolean;
    readonly costUnknown: boolean;
  }[];
  /** Each outside agent, on each tier that it can reach, with the server that gets its requests. */
  readonly agents: readonly {
    readonly agent: string;
    readonly tier: string;
    readonly model: string;
    readonly host: string;
  }[];
  readonly warnings: readonly Problem[];
  /** Signs that the run may not be the one intended. */
  readonly cautions: readonly string[];
}

/** How the caller follows and stops a run. */
export interface Supervision {
  readonly env: NodeJS.ProcessEnv;
  /** Aborting stops every request and command, and leaves the run resumable. */
  readonly signal?: AbortSignal;
  readonly onPreview?: (preview: Preview) => void;
  readonly onEvent?: Listener;
  /** Changes the models or their budget for this process alone. It is not recorded, and never reaches a cluster. */
  readonly adaptModels?: (models: Models) => Models;
  /** `adaptModels` puts a script in place of every model. A workflow that starts so resumes only with one. */
  readonly scripted?: boolean;
  /** A policy file, relative to the project's root. A resume keeps the one that the run recorded. */
  readonly approvalPolicy?: string;
  /** Asks a person about a call that no rule decides. */
  readonly approve?: Approver['ask'];
  /** Installed plugins to admit. A resume must name those that the run started with. */
  readonly plugins?: readonly string[];
  readonly cluster?: Cluster;
  /** For every command. A resume keeps the run's own, and these replace any of the same name. */
  readonly variables?: readonly Variable[];
  /** Prepares each tree for its checks and probes. A resume keeps the one that the run recorded. */
  readonly setup?: string;
}

export interface RunOptions extends Supervision {
  readonly root: string;
  readonly workflow: string;
  readonly goal: string;
}

/** What a run of `do` starts with, and a resume can change. */
export interface GoalSettings {
  /** Absent means the repository's own test command, or on a resume, the run's checks. */
  readonly checks?: readonly string[];
  readonly allowNetwork?: Network;
  /** Paths outside the repository that commands may read. */
  readonly allowRead?: readonly string[];
  readonly includeIgnored?: readonly string[];
  readonly unprotect?: readonly string[];
  readonly allowFailing?: readonly string[];
  /** Whether a verifier sets a hidden exam before the work. Default true. */
  readonly exam?: boolean;
  /** They work in place of our own loop. An empty list drops those of an earlier run. */
  readonly agents?: readonly OutsideAgent[];
  /** How many attempts at each packet run at once. Default one for each of `agents`. */
  readonly bestOf?: number;
}

export interface ResumeOptions extends Supervision {
  readonly root: string;
  readonly runId: string;
  /** Each replaces what the run recorded. */
  readonly workflow?: string;
  readonly goal?: string;
  /** For a run of `do`, each replaces what it recorded. A project keeps these in its own models.yaml. */
  readonly models?: string;
  /** Only false counts. */
  readonly toolCalls?: boolean;
  readonly maxUsd?: number;
  readonly maxTokens?: number;
  readonly maxParallel?: number;
  readonly settings?: GoalSettings;
  /** What to do with an interrupted call whose outcome is unknown. */
  readonly interrupted?: 'rerun' | 'skip';
}

export interface RunOutcome {
  readonly runId: string;
  /** The folder that holds `runs/`. */
  readonly home: string;
  readonly status: 'passed' | 'answered' | 'halted' | 'interrupted';
  /** The phases reached, in declared order. One that had passed before is `skipped_resume`. */
  readonly statuses: readonly (readonly [phase: string, status: string])[];
}
