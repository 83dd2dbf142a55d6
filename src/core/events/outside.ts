/** Events of an outside agent's process. The gateway logs its turns. */

import type { StepKey } from '../steps.ts';
import type { Actor } from './fields.ts';
import type { SomePaths } from './repository.ts';

/** `gateway` is the ceiling, a secret, or a failure of the model's server. */
export const END_CAUSES = ['exit', 'timeout', 'turns', 'gateway', 'message', 'interrupt'] as const;
export type EndCause = (typeof END_CAUSES)[number];

interface Start extends Actor {
  /** A preset's name, or a command. */
  program: string;
  attempt: number;
  /** Counted from 1 within the attempt. */
  start: number;
}

export interface OutsideEvents {
  outside_agent_started: Start & { model: string; limit_seconds: number };
  /** `stashed` says that it left something in `git stash`, which is no part of its result. */
  outside_agent_ended: Start & { cause: EndCause; exit_code?: number; turns: number; output: string; stashed?: true };
  /** The agent's copy, which nothing has judged. It began as `base`, and works for the workdir `namespace`. */
  outside_edits_saved: Actor & { step: StepKey; namespace: string; base: string; tree: string };
  /** `paths` are those that stay. */
  outside_edits_judged: Actor & SomePaths & { step: StepKey; undone: SomePaths };
}
