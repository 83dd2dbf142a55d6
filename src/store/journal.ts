/** `journal.jsonl`, an index of finished phases for other programs. It is unchained, so it never decides a status. */
import fs from 'node:fs';
import type { LoggedEvent } from '../core/events.ts';
import { readLines } from './lines.ts';

export function journalLine({ ts, phase, status, report, halt }: LoggedEvent<'phase_done'>): string {
  const result = { status, report: report ?? halt?.summary ?? '' };
  return `${JSON.stringify({ ts, kind: 'step_done', step_key: `phase:${phase}`, result })}\n`;
}

/** The last record of each phase. */
export async function readJournal(file: string): Promise<Map<string, { status: string; report: string }>> {
  const records = new Map<string, { status: string; report: string }>();
  if (!fs.existsSync(file)) return records;
  await readLines(file, (line) => {
    try {
      const { kind, step_key: key, result } = JSON.parse(line.toString());
      if (kind !== 'step_done' || !key.startsWith('phase:')) return;
      const status = result.status === 'skipped_resume' ? 'passed' : String(result.status);
      records.set(key.slice('phase:'.length), { status, report: String(result.report ?? '') });
    } catch {
      // A damaged line only loses its record, and a phase without one runs again.
    }
  });
  return records;
}
