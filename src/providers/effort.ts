/** Which effort a server is sent, given those that it has refused. */
import { EFFORTS, type Effort } from '../core/model.ts';

/** Few models have a level above this one, and nearly all that have a dial have this one. */
const COMMON = EFFORTS.indexOf('high');

/** A rare level gives way to the next below it. Any other gives way to the server's own default, which is undefined. */
export function pickEffort(asked: Effort, refused: ReadonlySet<Effort>): Effort | undefined {
  const level = EFFORTS.indexOf(asked);
  return EFFORTS.slice(Math.min(level, COMMON), level + 1).findLast((effort) => !refused.has(effort));
}

/** A complaint that names a level is about the one that was sent. Any other is about the dial itself. */
export function refuseEffort(complaint: string, asked: Effort, refused: Set<Effort>): string | undefined {
  const sent = pickEffort(asked, refused);
  if (!sent) return undefined;
  const namesLevel = EFFORTS.some((effort) => new RegExp(`\\b${effort}\\b`, 'i').test(complaint));
  for (const effort of namesLevel ? [sent] : EFFORTS) refused.add(effort);
  return pickEffort(asked, refused) ? 'effort_lowered' : 'effort_dropped';
}
