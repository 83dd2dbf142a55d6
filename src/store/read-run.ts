import type { LoggedEvent } from '../core/events.ts';
import { emptyState, foldEvent, type RunState } from '../core/state.ts';
import { type Chain, readChain } from './chain.ts';
import { readJournal } from './journal.ts';
import { findRun, type RunPlaces } from './places.ts';

export interface StoredRun {
  readonly places: RunPlaces;
  readonly state: RunState;
  readonly chain: Chain;
}

/** Reads a run without taking it, so it works while the run goes on. The caller judges `chain`. */
export async function readRun(home: string, id: string, onEvent?: (event: LoggedEvent) => void): Promise<StoredRun> {
  const places = findRun(home, id);
  const state = emptyState();
  const chain = await readChain(places, (event) => {
    foldEvent(state, event);
    onEvent?.(event);
  });
  await addLegacyReports(state, places);
  return { places, state, chain };
}

/** Takes the reports of phases that 1.1 ran from its journal, where the journal agrees with the chain. */
export async function addLegacyReports(state: RunState, places: RunPlaces): Promise<void> {
  const legacy = [...state.phases].filter(([, phase]) => phase.visit === 0 && phase.report === undefined);
  if (legacy.length === 0) return;
  const journal = await readJournal(places.journal);
  for (const [name, phase] of legacy) {
    const record = journal.get(name);
    if (record && record.status === phase.status) phase.report = record.report;
  }
}
