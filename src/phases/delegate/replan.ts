/** Whether a plan that did not pass is followed by another. */

import type { Advice } from '../../core/advice.ts';
import { clip } from '../../core/clip.ts';
import type { Halt } from '../../core/halt.ts';
import { pause } from '../../core/halt.ts';
import type { Setback } from '../../core/results/delegation.ts';
import { LOGGED_EVIDENCE_CHARACTERS } from '../../gate/briefs.ts';

export type PlanEnd =
  /** By the operator, which uses up no replan. */
  | { readonly kind: 'rejected' }
  /** Only by workers that ask for more paths. The first few use up no replan. */
  | { readonly kind: 'request' }
  /** `failure` is how the whole of the work failed the operator's gate, without what differs from run to run. */
  | { readonly kind: 'setback'; readonly failure?: string; readonly advice?: Advice }
  /** Something that stops the phase here, whatever replans are left. */
  | { readonly kind: 'stopped'; readonly halt: Halt };

export interface Allowance {
  readonly replans: number;
  readonly lastFailure?: string;
  /** How many plans have ended in a request. */
  readonly requests?: number;
}

export interface Decision {
  /** For the plans from here on, be it at once or after a resume. */
  readonly allowance: Allowance;
  /** Absent when the next plan follows at once. */
  readonly rest?: Halt;
}

interface Situation {
  readonly maxReplans: number;
  readonly plans: number;
  readonly setback?: Setback;
  /** The signature of the baseline's failure, if it failed. */
  readonly baselineFailure?: string;
}

const FREE_REQUESTS = 3;

/** What differs between two runs of one failure: durations, clock times, addresses, process ids and temporary paths. */
const NOISE =
  /\b\d+(?:\.\d+)?\s?(?:[mµn]?s|secs?|seconds?)\b|duration_ms:? [\d.]+|\d\d:\d\d:\d\d[\d.]*|\d{4}-\d\d-\d\dT[\w.:-]+|0x[0-9a-f]{6,}|\(node:\d+\)|\/tmp\/\S+/gi;

export function failureSignature(evidence: string): string {
  return evidence.replace(NOISE, '~');
}

/** A rest keeps the passed work: resume plans again from there, with a fresh allowance. */
export function decideReplan(allowance: Allowance, end: PlanEnd, situation: Situation): Decision {
  if (end.kind === 'rejected') return { allowance };
  const { requests = 0 } = allowance;
  if (end.kind === 'request' && requests < FREE_REQUESTS)
    return { allowance: { ...allowance, requests: requests + 1 } };
  const lastFailure = end.kind === 'setback' ? end.failure : undefined;
  const fresh = { replans: situation.maxReplans, lastFailure };
  if (end.kind === 'stopped') return { allowance: fresh, rest: { ...end.halt, final: false } };
  const advice = end.kind === 'setback' ? end.advice : undefined;
  const restAt = (halt: Halt): Decision => ({ allowance: fresh, rest: { ...halt, advice: advice ?? halt.advice } });
  if (lastFailure !== undefined && lastFailure === allowance.lastFailure)
    return restAt(sameFailure(situation, lastFailure));
  if (allowance.replans === 0) return restAt(outOfPlans(situation));
  return { allowance: { ...allowance, replans: allowance.replans - 1, lastFailure } };
}

function evidenceOf({ setback }: Situation): Pick<Halt, 'evidence' | 'proof'> {
  return {
    evidence: setback && clip(`${setback.summary}.\n${setback.evidence}`, LOGGED_EVIDENCE_CHARACTERS),
    proof: setback?.proof,
  };
}

function sameFailure(situation: Situation, failure: string): Halt {
  const summary = 'the result failed its gate in just the same way twice';
  if (situation.baselineFailure !== failure)
    return pause('same_failure', {
      summary,
      ...evidenceOf(situation),
      advice: { kind: 'plan_again' },
    });
  return pause('same_failure', {
    summary: `${summary}, and the baseline failed that way before any work`,
    ...evidenceOf(situation),
    advice: { kind: 'mend_baseline' },
  });
}

function outOfPlans(situation: Situation): Halt {
  const { plans } = situation;
  const summary = `the work did not pass after ${plans} plan${plans === 1 ? '' : 's'}, so nothing has landed`;
  return pause('gate_failed', {
    summary,
    ...evidenceOf(situation),
    advice: { kind: 'plan_again' },
  });
}
