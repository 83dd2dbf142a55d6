/** All that waits for the operator, across runs. It only reads: the answers are in `decisions/`. */
import { errorMessage } from '../core/problem.ts';
import { findRunHome, listRunHomes } from '../run/homes.ts';
import { isLeased } from '../store/lease.ts';
import { findRun } from '../store/places.ts';
import { readRun } from '../store/read-run.ts';
import { listChainFaults } from './audit.ts';
import { type InboxItem, listItems } from './inbox-items.ts';

export interface InboxListing {
  /** Oldest run first. */
  readonly items: InboxItem[];
  /** Runs with items that are still going on. They take answers once they stop. */
  readonly running: string[];
  /** Runs whose record cannot be trusted or read. Nothing in them is offered. */
  readonly broken: { readonly run_id: string; readonly faults: readonly string[] }[];
}

export async function readInbox(root: string, only?: string): Promise<InboxListing> {
  const listing: InboxListing = { items: [], running: [], broken: [] };
  const runs = only === undefined ? listRunHomes(root) : [{ home: findRunHome(root, only), runId: only }];
  for (const { home, runId } of runs) {
    try {
      const leased = isLeased(findRun(home, runId).folder);
      const { state, chain } = await readRun(home, runId);
      const faults = listChainFaults(chain);
      const items = faults.length > 0 ? [] : listItems(state, runId, leased);
      if (faults.length > 0) listing.broken.push({ run_id: runId, faults });
      if (leased && items.length > 0) listing.running.push(runId);
      listing.items.push(...items);
    } catch (error) {
      listing.broken.push({ run_id: runId, faults: [errorMessage(error)] });
    }
  }
  return listing;
}
