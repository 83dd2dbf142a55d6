import { addLegacyReports } from '../compat/phases.ts';
import type { LoggedEvent } from '../core/events.ts';
import { emptyState, type RunState } from '../core/state.ts';
import { type Chain, readChain } from './chain.ts';
import { foldInto } from './fold.ts';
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
  const fold = foldInto(state);
  const chain = await readChain(places, (logged) => {
    const event = fold(logged);
    onEvent?.(event);
  });
  await addLegacyReports(state, () => readJournal(places.journal));
  return { places, state, chain };
}
