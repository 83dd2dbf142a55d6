import type { Egress } from '../egress/egress.ts';
import type { Memory } from '../memory/memory.ts';
import type { Toolbox } from '../tools/toolbox.ts';
/** What an agent's conversation uses of a run: its tools, its way to the models, and its memory. */
export interface AgentServices extends Toolbox {
  readonly egress: Egress;
  /** Absent in a run on a checkout, which has no project. */
  readonly memory?: Memory;
}
