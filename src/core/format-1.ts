/** Migrations of what format 1 stored, applied as it is read. */

import type { Advice } from './advice.ts';
import type { Halt } from './halt.ts';

interface Line {
  readonly kind: string;
  readonly key?: string;
  readonly attempt?: number;
}

export function migrateEvent<E extends Line>(event: E): E {
  if (event.kind === 'check') return { purpose: purposeOf(event), ...event };
  if (event.kind === 'role_start') return { ...seatOf(event), ...event };
  return 'halt' in event ? { ...event, halt: migrateHalt(event.halt) } : event;
}

/** Only its step's key said what a check was for. */
function purposeOf({ key, attempt }: Line): string {
  if (key?.includes('/baseline/')) return 'baseline';
  if (key?.includes('/new-tests')) return 'new_tests';
  return attempt === 0 || /\/gate-\d+\//.test(key ?? '') ? 'merged' : 'work';
}

/** The same holds for a panel's seat. */
function seatOf({ key }: Line): { seat: string; round: number } | undefined {
  const [, round = 0, seat] = /\/contest-[^/]+\/(?:position|round-(\d+))\/([^/]+)/.exec(key ?? '') ?? [];
  return seat === undefined ? undefined : { seat, round: Number(round) };
}

type WordedHalt = Omit<Halt, 'advice'> & { readonly remedy: string; readonly next?: string };

/** A halt held its advice in English. It keeps those words. Any other value is given back as it is. */
export function migrateHalt<T>(value: T): T | Halt {
  if (typeof value !== 'object' || value === null || !('remedy' in value)) return value;
  const { remedy, next, ...halt } = value as unknown as WordedHalt;
  return { ...halt, advice: recoverAdvice(halt.stop, remedy, next) };
}

/** The words for a ceiling were chosen only when they were shown, so the recorded ones fit a project alone. */
function recoverAdvice(stop: Halt['stop'], words: string, command: string | undefined): Advice {
  if (stop !== 'budget') return { kind: 'recorded', words, command };
  return { kind: words === "Raise the budget's max_tokens" ? 'raise_tokens' : 'raise_usd' };
}
