/** The log as rows, and one event in full. */
import type { LoggedEvent } from '../../core/events.ts';
import type { Reading } from './reading.ts';
import type { Fields, TimelineRow } from './shapes.ts';
import { asText, groupOf, listFields } from './wording.ts';

const ROW_CHARACTERS = 160;
const TROUBLE = /refus|denied|exceeded|failure|failed|halt|injection|conflict|invalid|interrupted|weakened|degraded/;

/** The log is sifted again: Harnessie 1.1 did not sift its own, and a shared report withholds more than a run may have. */
export function listRows({ index, screen }: Reading, from: number, count: number): TimelineRow[] {
  return index.events.slice(from, from + count).map((event, at) => {
    const row = toRow(screen.siftAll({ ...event, key: undefined }), index.steps.get(from + at));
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

function summarise(event: LoggedEvent): string {
  const words = (...values: unknown[]): string => values.map(asText).filter(Boolean).join(' · ');
  switch (event.kind) {
    case 'model_turn':
      return words(
        event.agent,
        event.model,
        [event.tool_calls].flat().map(asText).join(', '),
        `${asText(event.tokens)} tokens`,
      );
    case 'tool_result':
      return words(event.tool, event.arguments ?? event.content);
    case 'check':
      return words(event.passed ? 'passed' : 'failed', event.name, event.command);
    case 'gate_verdict':
      return words(event.passed ? 'passed' : 'failed', `attempt ${asText(event.attempt)}`, event.reasons);
    case 'refusal':
      return words(event.tool, event.error, event.detail);
    case 'phase_done':
    case 'packet_done':
      return words(event.status, event.halt?.summary ?? event.report);
    default:
      return listFields(event);
  }
}

function toRow(event: LoggedEvent, step: TimelineRow['step']): TimelineRow {
  const { phase, packet, ok, passed, halt } = event as unknown as Record<string, unknown>;
  return {
    ts: Number(event.ts) || 0,
    kind: asText(event.kind),
    group: groupOf(event.kind),
    place: [phase, packet].map(asText).filter(Boolean).join('/'),
    text: summarise(event),
    bad: ok === false || passed === false || Boolean(halt) || TROUBLE.test(event.kind) || undefined,
    step,
  };
}
