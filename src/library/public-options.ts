/** What the library's functions take. A relative path starts from the current folder, unless it says otherwise. */
import type { RunEvent, RunStart } from './public-results.ts';
import type { ScriptedModel } from './public-script.ts';

interface Watching {
  /** Aborting stops every request and command. A run is left resumable. */
  readonly signal?: AbortSignal;
  /** Hears each new event, in order. Nothing waits for it. If it throws or rejects, the work stops. */
  readonly onEvent?: (event: RunEvent) => unknown;
  /** Where keys and settings are read from. Default: `process.env`. */
  readonly env?: Readonly<Record<string, string | undefined>>;
  /** Variables for commands, as `--env` takes them: `NAME`, which is read from `env`, or `NAME=VALUE`. */
  readonly passEnv?: readonly string[];
  /** A command that prepares each tree for its checks and probes. */
  readonly setup?: string;
}

interface Running extends Watching {
  /** The project's folder, or for a goal, a folder in the git repository. */
  readonly root: string;
  /** Called before anything is spent. Throw to call the run off. */
  readonly onStart?: (start: RunStart) => unknown;
  /** A file of allow and deny rules, relative to `root`. */
  readonly approvalPolicy?: string;
  /** The names of installed plugins to admit. */
  readonly plugins?: readonly string[];
}

interface GoalLimits {
  /** The path of a models.yaml, or a scripted model. */
  readonly models?: string | ScriptedModel;
  /** The ceilings of the whole run, resumes included. */
  readonly maxUsd?: number;
  readonly maxTokens?: number;
}

/** On a resume, `checks`, `exam`, `allowNetwork`, `agents` and `bestOf` replace what the run had, and the other lists add to it. */
interface GoalSettings {
  /** Commands that must pass on the result. Default: the repository's test command. */
  readonly checks?: readonly string[];
  /** Gives workers' commands the network. */
  readonly allowNetwork?: boolean;
  /** In place of `allowNetwork`: the only hosts that commands and checks may reach. */
  readonly allowHosts?: readonly string[];
  /** Paths outside the repository that commands may read. */
  readonly allowRead?: readonly string[];
  /** Tests and runner settings whose change you approve beforehand, from the top of the repository. */
  readonly unprotect?: readonly string[];
  /** Tests that fail now and may go on failing. Any unique part of a name will do. */
  readonly allowFailing?: readonly string[];
  /** Paths that the checks need although git ignores them, such as an environment file. */
  readonly includeIgnored?: readonly string[];
  /** Whether a verifier sets a hidden exam before the work. Default: true. */
  readonly exam?: boolean;
  /** Outside agents that do the work: presets by name, or commands. An empty list means Harnessie's own worker. */
  readonly agents?: readonly (string | { readonly command: string })[];
  /** How many attempts at each packet run at once. Default: one for each agent, or 1. */
  readonly bestOf?: number;
}

export interface RunWorkflowOptions extends Running {
  /** Relative to `root`. */
  readonly workflow: string;
  readonly goal?: string;
  /** Plays in place of the project's models. */
  readonly models?: ScriptedModel;
}

export interface RunGoalOptions extends Running, GoalLimits, GoalSettings {
  readonly goal: string;
  /** A finished run to follow up on its branch and with its settings, or a commit to start from. */
  readonly from?: string;
  /** Whether an orchestrator plans the work. If not, the goal goes to one worker as it is. Default: true. */
  readonly plan?: boolean;
  /** The path of a tools.yaml, for MCP servers, time limits and folders that commands may read. */
  readonly tools?: string;
}

/** A models file, the ceilings and the settings are for a goal's run: a project keeps its own in its files. */
export interface ResumeOptions extends Running, GoalLimits, GoalSettings {
  readonly runId: string;
  /** Replaces the run's goal. A run of `runGoal` plans again on top of its kept work. */
  readonly goal?: string;
  /** What to do with an interrupted call whose outcome is unknown. */
  readonly interrupted?: 'rerun' | 'skip';
}

export interface VerifyOptions extends Watching {
  /** The folder to judge. It is only ever copied. Default: the current folder. */
  readonly workspace?: string;
  /** What must be true, one statement each. With no claims and no description, the change is reviewed for regressions. */
  readonly claims?: readonly string[];
  /** In place of `claims`: the text of a pull request's description. */
  readonly description?: string;
  /** Commands that must exit with 0. Default: the base's test command. */
  readonly checks?: readonly string[];
  /** A branch or commit. The change is what differs from the merge base with it. */
  readonly base?: string;
  /** With `base`: whether the verifier first sets an exam on the old code. Default true. */
  readonly exam?: boolean;
  /** With `base`: parts of the names of tests that fail there and may go on failing. */
  readonly allowFailing?: readonly string[];
  /** With `base`: globs for the tests and runner settings whose change you approve. */
  readonly unprotect?: readonly string[];
  /** Paths in the workspace that the checks need although git ignores them, such as a build. */
  readonly includeIgnored?: readonly string[];
  /** Default: `verify-reports/YYYYMMDD-HHMMSS`. */
  readonly reportDir?: string;
  /** The path of a models.yaml, or a scripted model. */
  readonly models?: string | ScriptedModel;
  /** Gives the checks, and only them, the network. */
  readonly allowNetwork?: boolean;
  /** In place of `allowNetwork`: the only hosts that the checks may reach. */
  readonly allowHosts?: readonly string[];
}

export interface PullRequestOptions {
  /** A folder in the git repository. */
  readonly root: string;
  readonly runId: string;
  /** What git and gh are run with. Default: `process.env`. */
  readonly env?: Watching['env'];
  /** Default: the branch that the run started from. */
  readonly base?: string;
  /** Where to push. Default: your push remote, or origin. */
  readonly remote?: string;
  /** Also publishes your own unpushed or uncommitted work that the branch holds. */
  readonly includeLocal?: boolean;
  /** Gives the text, and pushes nothing. */
  readonly dryRun?: boolean;
}

export type AuditOptions = { readonly root: string; readonly runId: string } | { readonly reportDir: string };

export interface StreamEventsOptions {
  readonly root: string;
  readonly runId: string;
  /** Skips the events up to this `seq`. */
  readonly after?: number;
  /** Aborting ends the stream, and leaves the run alone. */
  readonly signal?: AbortSignal;
}
