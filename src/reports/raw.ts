import fs from 'node:fs';
import { join } from 'node:path';
import type { LoggedEvent } from '../core/events.ts';
import { readChain } from '../store/chain.ts';
import { readJournal } from '../store/journal.ts';
import { findRun } from '../store/places.ts';

const DECIDING = new Set(['workflow_start', 'run_refused', 'check', 'gate_verdict', 'phase_done', 'workflow_done']);

export interface RawRecord {
  readonly journal: readonly { phase: string; status: string; report: string }[];
  readonly events: readonly LoggedEvent[];
  /** Relative to the run's folder. */
  readonly proofs: readonly string[];
}

/** What a report is drawn from, as it is stored. */
export async function readRawRecord(home: string, runId: string): Promise<RawRecord> {
  const places = findRun(home, runId);
  const events: LoggedEvent[] = [];
  await readChain(places, (event) => {
    if (DECIDING.has(event.kind)) events.push(event);
  });
  const journal = [...(await readJournal(places.journal))].map(([phase, record]) => ({ phase, ...record }));
  const folder = join(places.folder, 'proofs');
  const names = fs.existsSync(folder) ? fs.readdirSync(folder, { recursive: true, encoding: 'utf8' }) : [];
  const proofs = names.filter((name) => fs.lstatSync(join(folder, name)).isFile()).map((name) => `proofs/${name}`);
  return { journal, events, proofs: proofs.sort() };
}
