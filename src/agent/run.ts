import type { Workflow } from '../core/workflow.ts';
import type { Egress } from '../egress/egress.ts';
import type { Desk } from '../tools/desk.ts';
import type { Toolbox } from '../tools/toolbox.ts';

/** Everything that one process needs to work on one run. It is wired in app/. */
export interface Run extends Toolbox {
  readonly id: string;
  readonly workflow: Workflow;
  readonly goal: string;
  readonly egress: Egress;
  /** The real workspace. */
  readonly desk: Desk;
  /** When the run was created, in epoch milliseconds. Litter that is older is the operator's own. */
  readonly createdAt: number;
}
