/** `harnessie`. Every export is a promise for ever. The engine loads at the first call, so a plugin never loads it. */
import type {
  AnswerOptions,
  AnswerResult,
  DismissOptions,
  InboxItem,
  InboxOptions,
  InboxResult,
  RulingOptions,
} from './library/public-inbox.ts';
import type {
  AuditOptions,
  PullRequestOptions,
  ResumeOptions,
  RunGoalOptions,
  RunWorkflowOptions,
  StreamEventsOptions,
  VerifyOptions,
} from './library/public-options.ts';
import type { AuditResult, PullRequestResult, RunEvent, RunResult, VerifyResult } from './library/public-results.ts';
import type { StopOptions, TellOptions } from './library/public-steering.ts';

export { HarnessieError } from './library/public-error.ts';
export { definePlugin, type Plugin, type PluginContext } from './tools/plugins/define.ts';
export type {
  AnswerOptions,
  AnswerResult,
  AuditOptions,
  AuditResult,
  DismissOptions,
  InboxItem,
  InboxOptions,
  InboxResult,
  PullRequestOptions,
  PullRequestResult,
  ResumeOptions,
  RulingOptions,
  RunEvent,
  RunGoalOptions,
  RunResult,
  RunWorkflowOptions,
  StopOptions,
  StreamEventsOptions,
  TellOptions,
  VerifyOptions,
  VerifyResult,
};

/** Runs a project's workflow, as `harnessie run` does. A halt is a result, so look at `status`. */
export async function runWorkflow(options: RunWorkflowOptions): Promise<RunResult> {
  return (await import('./library/runs.ts')).startWorkflow(options);
}

/** Turns a goal into a verified branch of a git repository, as `harnessie do` does. */
export async function runGoal(options: RunGoalOptions): Promise<RunResult> {
  return (await import('./library/runs.ts')).startGoal(options);
}

/** Continues a run that halted or was interrupted, whichever way it was started. */
export async function resume(options: ResumeOptions): Promise<RunResult> {
  return (await import('./library/runs.ts')).continueRun(options);
}

/** Sends the operator's message to a run's agents, as `harnessie tell` does. Any process may have the run, or none. */
export async function tell(options: TellOptions): Promise<void> {
  return (await import('./library/steering.ts')).sendMessage(options);
}

/** Stops a run, whichever process has it, and waits until it has let go. */
export async function stop(options: StopOptions): Promise<void> {
  return (await import('./library/steering.ts')).requestStop(options);
}

/** All that waits for the operator. */
export async function inbox(options: InboxOptions): Promise<InboxResult> {
  return (await import('./library/answers.ts')).listInbox(options);
}

/** Replies to an orchestrator's question, or to a worker that declined. */
export async function answer(options: AnswerOptions): Promise<AnswerResult> {
  return (await import('./library/answers.ts')).replyTo(options);
}

/** Says yes to a proposal, a change request or held work. */
export async function approve(options: RulingOptions): Promise<AnswerResult> {
  return (await import('./library/answers.ts')).ruleOn('approve', options);
}

/** Says no to a proposal, a change request or held work. */
export async function deny(options: RulingOptions): Promise<AnswerResult> {
  return (await import('./library/answers.ts')).ruleOn('deny', options);
}

/** Gives up a halted run. Its work is kept, and it can still be resumed. */
export async function dismiss(options: DismissOptions): Promise<AnswerResult> {
  return (await import('./library/answers.ts')).giveUp(options);
}

/** Judges a folder against claims, without changing it. */
export async function verify(options: VerifyOptions): Promise<VerifyResult> {
  return (await import('./library/verify.ts')).verifyFolder(options);
}

/** Pushes the branch of a goal's run, and opens or updates its draft pull request, as `harnessie pr` does. */
export async function openPullRequest(options: PullRequestOptions): Promise<PullRequestResult> {
  return (await import('./library/pull-request.ts')).requestPull(options);
}

/** Checks that the record of a run, or of a verification, is as it was written. */
export async function audit(options: AuditOptions): Promise<AuditResult> {
  return (await import('./library/records.ts')).auditRecord(options);
}

/** A run's events from its first. While any process has the run, it waits for more. */
export async function* streamEvents(options: StreamEventsOptions): AsyncGenerator<RunEvent, void, undefined> {
  yield* (await import('./library/records.ts')).streamRecord(options);
}
