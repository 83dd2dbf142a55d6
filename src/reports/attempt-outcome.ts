/** One unit of a run's work, and how its own events say that it went. */
import type { Screening } from '../core/events/best-of.ts';
import type { LoggedEvent } from '../core/events.ts';

/** `merged` is a delegated phase's gate, and `group` the checks on a parallel group's result. */
export type AttemptKind =
  'work' | 'merged' | 'group' | 'baseline' | 'new_tests' | 'orchestrator' | 'examiner' | 'seat' | 'comparison';

/** Work that is handed back is no failure. */
export type HandedBack = 'declined' | 'asked_for_paths';
type Ending = 'passed' | 'unverified' | 'failed' | 'done' | HandedBack;
type Pause = 'needs_approval' | 'asked_a_question' | 'unfinished';

export interface AttemptSummary {
  /** Its place among the run's attempts, which never changes. */
  readonly number: number;
  readonly kind: AttemptKind;
  /** The id of its node in the graph. */
  node: string;
  readonly title: string;
  /** Whose it is, where several work on its packet. */
  readonly contender?: { readonly plan: number; readonly number: number };
  outcome: 'running' | Ending | Pause | 'untrusted';
  /** Why it is unfinished, where the log says. */
  cause?: string;
  /** The outside agent that made it. */
  program?: string;
  model?: string;
  usd: number;
  steps: number;
  /** The places of its first check and of its verdict. */
  checks?: number;
  verdict?: number;
}

export interface Attempt {
  readonly summary: AttemptSummary;
  /** Places in the log, counted from 0. */
  readonly steps: number[];
  readonly base?: string;
  /** The workspace that it works in. */
  readonly namespace?: string;
  tree?: string;
  /** The checks and the verifier of a gate that judges by evidence passed it. */
  accepted?: boolean;
  /** No check or probe runs the code that it changed. */
  uncovered?: boolean;
  askedForPaths?: boolean;
  /** Why its conversation broke off. A resume can take it up again, so the attempt stays open. */
  stop?: string;
  /** What was wrong with its latest request. */
  failure?: string;
}

export const JUDGED: readonly AttemptKind[] = ['work', 'merged'];

export const SCREENED: Partial<Record<Screening, Ending>> = {
  sound: 'done',
  same_work: 'done',
  declined: 'declined',
  asked_for_paths: 'asked_for_paths',
};

export function settle({ summary, stop, failure }: Attempt, isLive: boolean): AttemptSummary {
  if (summary.outcome !== 'running' || (isLive && stop === undefined)) return { ...summary };
  if (stop === 'question') return { ...summary, outcome: 'asked_a_question' };
  const cause = failure ?? (stop && `The conversation stopped: ${stop.replaceAll('_', ' ')}.`);
  return { ...summary, outcome: 'unfinished', cause };
}

export function foldStop(attempt: Attempt, event: LoggedEvent): void {
  if (event.kind === 'loop_finished')
    attempt.stop = ['complete', 'declined'].includes(event.stop) ? undefined : String(event.stop);
  if (event.kind === 'model_failure') attempt.failure = `${event.model}: ${event.detail}`;
  if (['role_start', 'budget_reserved', 'model_turn', 'tool_result', 'check'].includes(event.kind))
    attempt.stop = attempt.failure = undefined;
}

export function foldOutcome(attempt: Attempt, event: LoggedEvent): void {
  const { summary, steps } = attempt;
  if (event.kind === 'evidence_shown')
    Object.assign(attempt, { tree: event.tree, accepted: true, uncovered: event.unverified });
  if (event.kind === 'work_held') summary.outcome = 'needs_approval';
  if (event.kind === 'work_answered') summary.outcome = 'running';
  if (event.kind === 'model_turn' || event.kind === 'model_failure') summary.usd += event.usd ?? 0;
  if (event.kind === 'model_turn') summary.model ??= event.model;
  if (event.kind === 'outside_agent_started') summary.program = event.program;
  if (event.kind === 'check') summary.checks ??= steps.length;
  if (event.kind === 'paths_requested') attempt.askedForPaths = true;
  if (event.kind === 'gate_verdict') {
    summary.outcome = nameVerdict(attempt, event);
    summary.verdict = steps.length;
  }
  if (JUDGED.includes(summary.kind)) return;
  // The rest have no verdict. A check of the old code that fails may be just what was hoped for.
  if (event.kind === 'check' && summary.kind !== 'group') summary.outcome = 'done';
  else if (event.kind === 'check' && summary.outcome !== 'failed') summary.outcome = event.passed ? 'passed' : 'failed';
  if (event.kind === 'loop_finished' && !attempt.stop)
    summary.outcome = event.stop === 'declined' ? 'declined' : 'done';
}

export function nameVerdict(
  { summary, uncovered, askedForPaths }: Attempt,
  { passed, source, packet }: LoggedEvent<'gate_verdict'>,
): Exclude<Ending, 'done'> {
  if (passed !== true && source === 'consent') return askedForPaths ? 'asked_for_paths' : 'declined';
  if (passed !== true) return 'failed';
  // A packet with no gate of its own is judged at the merge.
  const wasJudged = summary.checks !== undefined || source === 'verifier' || packet !== undefined;
  return wasJudged && !uncovered ? 'passed' : 'unverified';
}
