/** Fields that events of several kinds share. */

import type { RoleKind } from '../model.ts';
import type { JudgedTree } from '../tree.ts';
import type { Verdict } from '../verdict.ts';

export interface Actor {
  role: RoleKind;
  agent: string;
  phase: string;
  /** Within a delegated phase. */
  packet?: string;
}

/** What stood between a phase's work and `passed`. */
export interface Assurance {
  checks: number;
  /** How the verifier answered, where there was one. */
  verdict?: Verdict['form'];
  /** No check or probe runs the changed code. Known only of work that was judged by evidence. */
  unverified?: boolean;
  attempts: number;
  tree: JudgedTree;
}
