import type { Caller, Endpoint, Prompt, Route } from '../core/model.ts';
import type { Answer } from '../core/results/conversation.ts';
import type { StepKey } from '../core/steps.ts';

/** Whose a request is, and where it may go. */
export interface Asker {
  readonly key: StepKey;
  readonly caller: Caller;
  readonly taskClass: string | undefined;
  readonly route: Route;
  /** It may go to unexposed endpoints only. */
  readonly contained: boolean;
  /** The phase's cascade, for the log. */
  readonly policy?: string;
}

export interface Question extends Asker {
  readonly prompt: Prompt;
  /** Below the endpoint's own output cap, to leave room in its window. */
  readonly maxOutput?: number;
  /** The conversation's previous answer. */
  readonly earlier?: Answer;
}

export interface TierEndpoint {
  readonly endpoint: Endpoint;
  readonly alt: number;
  /** No fallback follows it. */
  readonly last: boolean;
}
