/** Events of delegated phases, and of runs in a git repository. */

import type { Halt, PhaseStatus } from '../halt.ts';
import type { Packet, Part } from '../plan.ts';
import type { Assurance } from './fields.ts';
import type { SomePaths } from './repository.ts';

export interface DelegationEvents {
  /** The checks as they stood before any work. */
  baseline: { phase: string; passed: boolean; failed: readonly string[]; failing_tests?: SomePaths };
  /** `plan` counts from 1. `kept` names the packets that had already passed. */
  plan_submitted: {
    phase: string;
    plan: number;
    packets: readonly Packet[];
    kept: readonly string[];
    /** The ids of the old code's failing tests that the orchestrator named as unrelated. */
    unrelated?: readonly string[];
  };
  plan_held: { phase: string; plan: number; step: string };
  plan_approved: { phase: string; plan: number; step: string };
  plan_rejected: { phase: string; plan: number; step: string; feedback: string };
  /** What goes back to the orchestrator. */
  plan_setback: { phase: string; plan: number; summary: string };
  packet_start: { phase: string; packet: string; plan: number; agent: string; namespace: string; base: string };
  packet_done: {
    phase: string;
    packet: string;
    plan: number;
    status: PhaseStatus;
    tree: string;
    report?: string;
    assurance?: Assurance;
    halt?: Halt;
  };
  /** The passed work so far. It has not landed. */
  packets_merged: { phase: string; namespace: string; tree: string; parts: readonly Pick<Part, 'id' | 'tree'>[] };
  /** The checks were run on the base with only the new test files added. */
  new_tests: { phase: string; files: readonly string[]; on_base: 'fail' | 'pass' | 'unclear' };
  /** Skips added and tests removed. */
  tests_weakened: { phase: string; findings: readonly string[] };
}
