/** The log as rows, and one event in full. */

import type { LoggedEvent } from '../../core/events.ts';
import { groupOf, isTrouble } from '../event-groups.ts';
import { describeRow } from '../meanings.ts';
import { asText } from '../wording.ts';
import type { Reading } from './reading.ts';
import type { Fields, TimelineRow } from './shapes.ts';

const ROW_CHARACTERS = 160;

/** The log is sifted again: a legacy one never was, and a shared report withholds more than a run may have. */
export function listRows({ index, screen }: Reading, from: number, count: number): TimelineRow[] {
  return index.events.slice(from, from + count).map((event, at) => {
    const { places, all } = index.history.attempts;
    const step = places.get(from + at);
    // Only a probe's row depends on its key.
    const key = event.kind === 'probe_run' ? event.key : undefined;
    const row = toRow(screen.siftAll({ ...event, key }), step, step && all[step[0]]?.accepted);
    // Only now are names and numbers text.
    const text = screen.sift(row.text);
    return { ...row, text: text.length > ROW_CHARACTERS ? `${text.slice(0, ROW_CHARACTERS)}…`.toWellFormed() : text };
  });
}

export function listEventFields({ screen }: Reading, event: LoggedEvent): Fields {
  const { ts, seq, prev, ...told } = screen.siftAll(event);
  return Object.entries({ ...told, ts, seq, prev }).map(([name, value]) => {
    return [name, typeof value === 'object' ? screen.sift(JSON.stringify(value, null, 2)) : String(value)];
  });
}

function toRow(event: LoggedEvent, step: TimelineRow['step'], isAccepted?: boolean): TimelineRow {
  const { phase, packet } = event as { phase?: unknown; packet?: unknown };
  return {
    ts: Number(event.ts) || 0,
    kind: asText(event.kind),
    group: groupOf(event.kind),
    place: [phase, packet].map(asText).filter(Boolean).join('/'),
    text: describeRow(event),
    bad: isTrouble(event, isAccepted) || undefined,
    step,
  };
}
