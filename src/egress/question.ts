import type { Caller, Endpoint, Prompt, Route, Turn } from '../core/model.ts';
import type { Measure } from './size.ts';

export interface Question {
  readonly key: string;
  readonly prompt: Prompt;
  readonly caller: Caller;
  readonly taskClass: string | undefined;
  readonly route: Route;
  /** It may go to unexposed endpoints only. */
  readonly contained: boolean;
  /** The phase's cascade, for the log. */
  readonly policy?: string;
  /** Below the endpoint's own output cap, to leave room in its window. */
  readonly maxOutput?: number;
  /** The conversation's previous answer. */
  readonly earlier?: Answer;
}

export interface Answer {
  readonly kind: 'answer';
  readonly turn: Turn;
  /** Which of the tier's endpoints answered: 0 is the primary. */
  readonly alt: number;
  readonly model: string;
  readonly provider: string;
  readonly measure?: Measure;
}

export interface Target {
  readonly endpoint: Endpoint;
  readonly alt: number;
  /** No fallback follows it. */
  readonly last: boolean;
}
