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
  /** The goal has been changed since, and so is the later word. */
  forEarlierGoal?: true;
}

/** `goal` is the run's, as it stood before the event. */
export function foldSaid(said: Said[], event: LoggedEvent, goal: string | undefined): void {
  switch (event.kind) {
    case 'workflow_start':
      if (goal !== undefined && goal !== event.goal) for (const each of said) each.forEarlierGoal = true;
      break;
    case 'operator_message':
      said.push({ seq: event.seq, text: event.text });
      break;
    case 'question_answered':
      said.push({ seq: event.seq, text: event.feedback });
      break;
    case 'decline_answered':
      said.push({ seq: event.seq, text: event.feedback, phase: event.phase, packet: event.packet });
      break;
    case 'change_answered':
    case 'proposal_answered':
      said.push({ seq: event.seq, text: event.feedback, phase: event.phase });
      break;
    case 'maiden_rejected':
      addNote(said, event, 'The operator rejected the staged work of an earlier attempt', event.feedback);
      break;
    case 'work_answered':
      addNote(said, event, `The operator ${event.approved ? 'approved' : 'sent back'} work that was held`, event.note);
      break;
  }
}

function addNote(said: Said[], { seq, phase }: { seq: number; phase: string }, lead: string, note = ''): void {
  if (note.trim()) said.push({ seq, text: `${lead}, saying:\n${note}`, phase });
}
