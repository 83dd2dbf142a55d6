import { translateEvents } from '../compat/events.ts';
import type { LoggedEvent } from '../core/events.ts';
import { migrateEvent } from '../core/format-1.ts';
import { OperatorError } from '../core/problem.ts';
import { foldEvent, type RunState } from '../core/state.ts';

export type Fold = (logged: LoggedEvent) => LoggedEvent;

/** Folds the lines of a log of any format into `state`, and gives each back as migrated. */
export function foldInto(state: RunState): Fold {
  const translate = translateEvents(state);
  return (logged: LoggedEvent): LoggedEvent => {
    try {
      const event = state.formatVersion === 1 ? migrateEvent(logged) : logged;
      foldEvent(state, translate(event));
      return event;
    } catch (error) {
      // A chain can be sound over events that no harness wrote.
      if (!(error instanceof TypeError)) throw error;
      const message = `Event ${logged.seq} of events.jsonl lacks a field or has one of the wrong type: ${error.message}`;
      throw new OperatorError('run.broken_chain', message);
    }
  };
}
