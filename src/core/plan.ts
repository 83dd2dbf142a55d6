/** One piece of an orchestrator's plan. Its fields are a model's words, and can only narrow the phase's authority. */
export interface Packet {
  readonly id: string;
  readonly task: string;
  readonly acceptance: readonly string[];
  readonly out_of_scope: readonly string[];
  readonly writes: readonly string[];
  readonly needs: readonly string[];
  readonly checks: readonly string[];
  readonly agent?: string;
}

/** The `writes` of a packet that is the whole goal, unplanned. It is no valid declaration, so no model can claim it. */
export const ANYWHERE = './';

export function isWholeGoal({ writes }: Pick<Packet, 'writes'>): boolean {
  return writes.includes(ANYWHERE);
}

/** A passed packet in what a delegated phase delivers. `tree` holds it and every part before it. */
export interface Part {
  readonly id: string;
  readonly task: string;
  readonly report: string;
  readonly tree: string;
}

/** What an orchestrator submits. `unrelated` holds parts of the names of tests that failed before the work. */
export interface SubmittedPlan {
  readonly packets: readonly Packet[];
  readonly unrelated: readonly string[];
}
