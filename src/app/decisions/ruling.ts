import { quote } from 'shlex';
import { OperatorError } from '../../core/problem.ts';

export interface Ruling {
  readonly approved: boolean;
  /** For the phase's agents. */
  readonly note?: string;
}

export interface Ruled {
  /** `held` is an approval that waits for its call. `failed` is one whose call was made and refused. */
  readonly status: 'approved' | 'held' | 'failed' | 'denied' | 'already_approved' | 'already_denied';
  readonly phase: string;
  /** What the answer did, and did not do. */
  readonly message: string;
}

/** What the phase is told. */
export function withNote(sentence: string, { note = '' }: Ruling): string {
  return [sentence, note.trim() && `The operator's note: ${note}`].filter(Boolean).join('\n');
}

export function nothingWaits(runId: string, reason: string): OperatorError {
  return new OperatorError('inbox.stale', `${reason}, so nothing was recorded.`, {
    next: `harnessie inbox ${quote(runId)}`,
  });
}

/** Whether the words are only the blank in a command that Harnessie printed, pasted as it stood. */
export function isUnfilled(words: string): boolean {
  return ['TEXT', '...', '…'].includes(words.trim());
}
