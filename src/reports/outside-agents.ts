/** Words for the starts and ends of an outside agent. */

import type { EndCause } from '../core/events/outside.ts';
import type { LoggedEvent } from '../core/events.ts';
import { brief, counted } from './wording.ts';

const ENDS: Record<Exclude<EndCause, 'exit'>, string> = {
  timeout: 'at its time limit',
  turns: 'at its limit of turns',
  gateway: 'by the gateway',
  message: 'to hear your message',
  interrupt: 'because the run was stopped',
};

function name({ program }: { program: string }): string {
  return `the agent "${brief(program, 60)}"`;
}

export function describeStart(event: LoggedEvent<'outside_agent_started'>): string {
  return `${name(event)} starts${event.start > 1 ? ' again, on its kept edits,' : ''} with ${event.model}, for at most ${event.limit_seconds} s`;
}

export function describeEnd(event: LoggedEvent<'outside_agent_ended'>): string {
  const { cause, exit_code: code, turns } = event;
  const exited = code === undefined ? 'could not start' : `exited with ${code}`;
  return `${name(event)} ${cause === 'exit' ? exited : `was ended ${ENDS[cause]}`} after ${counted(turns, 'turn')}`;
}

/** One that was cut short starts again, and is told of its stash before anything is judged. */
export function describeStash(event: LoggedEvent<'outside_agent_ended'>): string | undefined {
  const isJudged = ['exit', 'timeout', 'turns'].includes(event.cause);
  if (!event.stashed || !isJudged) return undefined;
  return `What ${name(event)} left in git stash was no part of its attempt ${event.attempt}.`;
}
