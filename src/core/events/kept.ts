/** Events of the work that a delegated phase keeps from one plan, or one visit, to the next. */

import type { SomePaths } from './repository.ts';

/** Edits that a packet made, and that are in no passed packet. */
export interface Draft {
  readonly packet: string;
  /** The fork in which they were made. */
  readonly namespace: string;
  readonly base: string;
  /** Absent while they are all that the fork holds. */
  readonly tree?: string;
  /** Why they did not pass. */
  readonly summary: string;
  readonly evidence?: string;
  /** No later packet may start from them. */
  readonly barred?: boolean;
  /** The packet of the latest plan that is to start from them. */
  readonly to?: string;
}

export interface KeptEvents {
  /** A new visit starts from the passed packets in `kept`. Those in `drafts` no longer merge, or may not be written. */
  work_inherited: {
    phase: string;
    namespace: string;
    tree: string;
    kept: readonly { packet: string; namespace: string }[];
    drafts: readonly Draft[];
  };
  /** All unfinished edits, divided among a plan's packets. */
  edits_assigned: { phase: string; plan: number; drafts: readonly Draft[] };
  /** A packet starts from `tree`, which holds the edits assigned to it, except the conflicting ones in `drafts`. */
  edits_carried: SomePaths & {
    phase: string;
    packet: string;
    namespace: string;
    tree: string;
    drafts: readonly Draft[];
  };
  /** The phase has passed without these edits of `packet`. */
  edits_left_out: SomePaths & { phase: string; packet: string };
  paths_requested: { phase: string; packet: string; agent: string; paths: readonly string[]; reason: string };
  /** What the orchestrator's next plan made of a request. */
  paths_decided: {
    phase: string;
    packet: string;
    plan: number;
    granted: readonly string[];
    refused: readonly string[];
  };
}
