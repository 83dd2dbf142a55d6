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
  attempts: number;
  tree: JudgedTree;
}
