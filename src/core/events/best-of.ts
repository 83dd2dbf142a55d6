/** Events of a packet that several contenders work on at once. Contenders count from 1. */

/** What tests and probes made of a contender's work, the most promising first. */
export const SCREENINGS = [
  'sound',
  'failed_probes',
  'asked_for_paths',
  'failed_tests',
  'changed_tests',
  'unfinished',
  'no_change',
  'declined',
  'stopped',
  'same_work',
] as const;
export type Screening = (typeof SCREENINGS)[number];

/**
 * `evidence`: tests and probes left no other. `rule`: the verifier gave no usable choice. `nearest`: none was sound or
 * compared, or the gate rejected each that it judged. `runner_up`: the gate rejected the one before it.
 */
export const CHOOSERS = ['evidence', 'verifier', 'rule', 'nearest', 'runner_up'] as const;
export type Chooser = (typeof CHOOSERS)[number];

export interface BestOfEvents {
  /** Each starts from `tree`. Its steps lie under its `namespace`, and its proofs in `proofs`. */
  contenders_started: {
    phase: string;
    packet: string;
    tree: string;
    contenders: readonly { program: string; namespace: string; proofs: string }[];
  };
  /** The most promising first. */
  contenders_screened: {
    phase: string;
    packet: string;
    results: readonly { contender: number; screening: Screening; detail: string; tree: string }[];
  };
  /** From here on, its fork is the packet's. */
  contender_chosen: { phase: string; packet: string; contender: number; by: Chooser; reason: string };
}
