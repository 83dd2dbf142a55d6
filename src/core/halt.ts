import type { Advice } from './advice.ts';

/** Why a conversation ended. */
export type LoopStop = 'complete' | 'declined' | 'max_steps' | 'stuck' | 'no_action' | 'refusal' | 'model_error';

/** Why a run waits for its operator. Each maps to one action. */
export const STOPS = [
  'declined',
  'max_steps',
  'stuck',
  'no_action',
  'refusal',
  'model_error',
  'budget',
  'context_overflow',
  'prompt_truncated',
  'gate_failed',
  'environment',
  'integrity',
  'outcome_unknown',
  'secret_egress',
  'containment',
  'dissent',
  'blast_radius',
  'write_conflict',
  'merge_conflict',
  'maiden_voyage',
  'plan_review',
  'work_held',
  'no_plan',
  'same_failure',
  'rejected',
  'reserved',
  'question',
  'answered',
] as const;
export type Stop = (typeof STOPS)[number];

/** `answered` ends a goal that only asked a question. It needs nobody, and like the others it delivers no work. */
export const HALT_STATUSES = ['needs_human', 'needs_approval', 'needs_arbitration', 'answered'] as const;
export type HaltStatus = (typeof HALT_STATUSES)[number];
export type PhaseStatus = 'passed' | HaltStatus;

export interface Halt {
  readonly kind: 'halt';
  readonly stop: Stop;
  readonly status: HaltStatus;
  /** What happened and why, in one line. */
  readonly summary: string;
  /** The output or reasons behind it. */
  readonly evidence?: string;
  /** The file that holds all of the evidence, relative to the run's folder. */
  readonly proof?: string;
  readonly advice: Advice;
  /** A final halt ends the visit, so resume starts the phase afresh. Otherwise resume continues where it was. */
  readonly final: boolean;
}

type Details = Pick<Halt, 'summary' | 'advice'> & Partial<Pick<Halt, 'evidence' | 'proof' | 'status'>>;

export function halt(stop: Stop, details: Details): Halt {
  return { kind: 'halt', stop, status: 'needs_human', ...details, final: true };
}

export function pause(stop: Stop, details: Details): Halt {
  return { ...halt(stop, details), final: false };
}

export function isHalt(value: unknown): value is Halt {
  return typeof value === 'object' && value !== null && 'kind' in value && value.kind === 'halt';
}

/** What holds a run up, as a report has it. A legacy log names no stop. */
export type Cause = Pick<Halt, 'summary' | 'evidence' | 'proof' | 'advice'> & { phase: string; stop?: Stop };

/** A run with such a status has nothing left to resume. */
export function isFinished(status: string): status is 'passed' | 'answered' {
  return status === 'passed' || status === 'answered';
}
