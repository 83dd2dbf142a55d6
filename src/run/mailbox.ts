/** The run's side of its mailbox. The log decides: a letter counts once it is there, and only then is it removed. */

import pLimit from 'p-limit';
import type { RunEvent } from '../core/events.ts';
import type { Letter, Mailbox } from '../store/mailbox.ts';
import type { Recorder } from '../store/recorder.ts';

const LOOK_MS = 100;

export function logLetter(record: Recorder, { ref, text }: Letter): Promise<void> {
  return record.commit(({ mailbox }): RunEvent[] => {
    const { sieve } = record.boundary;
    if (mailbox.letters.has(ref)) return [];
    if (mailbox.closed) return [{ kind: 'message_refused', ref, cause: 'too_late' }];
    if (sieve.strict && sieve.findSecrets(text).length > 0) return [{ kind: 'message_refused', ref, cause: 'secret' }];
    return [{ kind: 'operator_message', ref, text }];
  });
}

export async function collectLetters(record: Recorder, mailbox: Mailbox): Promise<void> {
  for (const letter of mailbox.list()) {
    await logLetter(record, letter);
    mailbox.remove(letter);
  }
}

export interface MailWatch {
  /** Logs what is in the mailbox now. */
  collect(): Promise<void>;
  close(): Promise<void>;
}

/** `stop` is called when the operator asks for it, here or through a shared log. */
export function watchMailbox(record: Recorder, mailbox: Mailbox, stop: () => void): MailWatch {
  // What was asked of an earlier process is not for this one. Whoever still waits asks again.
  mailbox.takeStop();
  const since = record.head().seq;
  const isAsked = (): boolean => (record.state.mailbox.stopAskedAt ?? 0) > since;
  const inTurn = pLimit(1);
  const collect = (): Promise<void> => inTurn(() => collectLetters(record, mailbox));
  const look = async (): Promise<void> => {
    await collectLetters(record, mailbox);
    if (mailbox.takeStop() && !isAsked()) await record.emit({ kind: 'stop_requested' });
    if (isAsked()) stop();
  };
  // A fault here is met again, and reported, by the run's next append or by `collect`.
  const timer = setInterval(() => inTurn.activeCount === 0 && inTurn(look).catch(() => undefined), LOOK_MS).unref();
  return {
    collect,
    async close(): Promise<void> {
      clearInterval(timer);
      // A letter that cannot be logged now stays for the next resume.
      await collect().catch(() => undefined);
    },
  };
}
