/** What the operator has said to a run since its goal. Each entry reaches the agents, and binds the verifier. */

import type { LoggedEvent } from './events.ts';

export interface Said {
  /** The position in the log of the event that brought it. An event brings at most one. */
  readonly seq: number;
  /** Agents get it as the operator's own words, so what a model wrote must be fenced in it. */
  readonly text: string;
  /** With it, only that phase's agents hear it. */
  readonly phase?: string;
  /** With it, the workers and verifiers of other packets do not hear it. */
  readonly packet?: string;
}

export function foldSaid(said: Said[], event: LoggedEvent): void {
  switch (event.kind) {
    case 'operator_message':
      said.push({ seq: event.seq, text: event.text });
      break;
  }
}
