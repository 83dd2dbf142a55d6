/** What a run came to, as `--json` prints it. */

import type { CopyEvents } from '../core/events/copies.ts';
import type { Assurance } from '../core/events/fields.ts';
import type { HaltStatus } from '../core/halt.ts';
import type { Head } from '../store/seal.ts';
import type { BestOfReport } from './best-of.ts';
import type { RepositoryReport } from './repository.ts';
import type { RoutingReport } from './routing.ts';
import type { Evidence, ReportedClaim, Shown } from './shown.ts';

export interface PacketReport extends Pick<PhaseReport, 'status' | 'assurance' | 'claims' | 'report'> {
  readonly id: string;
  /** It is part of what the phase delivered. */
  readonly delivered: boolean;
  /** Its worker stopped to ask for more paths, so its work was not judged. */
  readonly asked_for_paths: boolean;
  /** The later packets that were given its unfinished edits. */
  readonly handed_to: readonly string[];
}

export interface PhaseReport {
  readonly name: string;
  /** A recorded status, or `running`, `interrupted`, `not_reached`, or `untrusted` when the chain is broken. */
  readonly status: string;
  /** It passed with no check and no verdict, or no check or probe runs the code that it changed. */
  readonly unverified: boolean;
  readonly assurance: Assurance | null;
  /** From the phase's last verdict. */
  readonly claims: readonly ReportedClaim[];
  /** Null unless a gate that judges by evidence passed the work, or holds it for the operator. */
  readonly shown: Shown | null;
  readonly report: string | null;
  readonly packets: readonly PacketReport[];
  /** One for each time that several contenders worked on a packet. */
  readonly best_of: readonly BestOfReport[];
  /** Null when it had no policy and never left its first endpoint. */
  readonly routing: RoutingReport | null;
  readonly usd: number;
  readonly tokens: number;
}

export interface HaltReport {
  readonly phase: string;
  /** Null where the log names none. */
  readonly stop: string | null;
  readonly summary: string;
  readonly evidence: string | null;
  /** Absolute. */
  readonly proof: string | null;
  readonly remedy: string;
}

export interface MessageReport {
  /** Its position in the log. */
  readonly seq: number;
  readonly text: string;
  /** Some agent has been shown it. */
  readonly heard: boolean;
}

export interface RunReport {
  readonly run_id: string;
  /** A run that halted has the status of its halt. */
  readonly status: 'passed' | 'running' | 'interrupted' | 'dismissed' | 'broken' | HaltStatus;
  /** Only a run of `do` that passed has one. */
  readonly branch: string | null;
  readonly repository: RepositoryReport | null;
  /** What the checks had that a clone would not. */
  readonly lent: CopyEvents['copies_lent'] | null;
  readonly workflow: string | null;
  readonly goal: string | null;
  /** What `tell` has added to the goal. */
  readonly messages: readonly MessageReport[];
  /** Epoch seconds. */
  readonly started_at: number | null;
  readonly phases: readonly PhaseReport[];
  /** The last phase's report, once the run has passed, or the answer to a goal that only asked a question. */
  readonly answer: string | null;
  readonly halt: HaltReport | null;
  /** Why it was interrupted. A kill records no cause. */
  readonly interruption: string | null;
  /** It is running on workers, and no client is attached here. */
  readonly detached: boolean;
  readonly next: string | null;
  /** What happened on the way that the operator should know before trusting the result. */
  readonly notes: readonly string[];
  /** All that qualifies the result, the notes included. */
  readonly warnings: readonly Evidence[];
  /** How many items the run has in the inbox. */
  readonly waiting: number;
  readonly spend: {
    usd: number;
    tokens: number;
    estimated: boolean;
    /** A model with no price was used, so every `usd` of this run is only the least that it cost. */
    cost_unknown: boolean;
    max_usd: number | null;
    max_tokens: number | null;
    /** `saved_usd` is against the plain input price. It is negative while writes have cost more than reads saved. */
    cache: { read_tokens: number; written_tokens: number; saved_usd: number };
  };
  readonly scripted: boolean;
  readonly sealed: boolean;
  readonly log_head: Head;
  readonly faults: readonly string[];
  readonly folder: string;
}

/** Only the public fields, of a view that has more. */
export function toReport(view: RunReport): RunReport {
  return {
    run_id: view.run_id,
    status: view.status,
    branch: view.branch,
    repository: view.repository,
    lent: view.lent,
    workflow: view.workflow,
    goal: view.goal,
    messages: view.messages,
    started_at: view.started_at,
    phases: view.phases,
    answer: view.answer,
    halt: view.halt,
    interruption: view.interruption,
    detached: view.detached,
    next: view.next,
    notes: view.notes,
    waiting: view.waiting,
    spend: view.spend,
    scripted: view.scripted,
    sealed: view.sealed,
    log_head: view.log_head,
    faults: view.faults,
    folder: view.folder,
    warnings: view.warnings,
  };
}
