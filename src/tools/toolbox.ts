import type { Operation } from '../change/operation.ts';
import type { ChangeServices } from '../change/services.ts';
import type { Actor } from '../core/events/fields.ts';
import type { ToolCall } from '../core/model.ts';
import type { PriorDecisions } from '../policy/authority/approval.ts';
import type { Tool } from './tool.ts';

export interface ApprovalRequest extends Actor {
  readonly tool: string;
  /** As the tool would receive them. */
  readonly args: ToolCall['args'];
  readonly reason: string;
}

/** How the operator answers for a run. With neither part, every call that needs approval is denied. */
export interface Approver {
  readonly policy?: PriorDecisions['policy'];
  /** Asks a person. Nothing means that nobody is there to answer. It throws when the signal aborts. */
  ask?(request: ApprovalRequest, signal: AbortSignal): Promise<boolean | undefined>;
}

/** All that `dispatch` needs, shared by every conversation of a run. */
export interface Toolbox extends ChangeServices {
  readonly tools: ReadonlyMap<string, Tool>;
  readonly approver: Approver;
}

/** One tool call, as an operation on its workdir. */
export interface CallOperation extends Operation {
  readonly services: Toolbox;
}
