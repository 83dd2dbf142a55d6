/** All that waits for the operator, across runs. It only reads: the answers are in `decisions/`. */

import { errorMessage } from '../core/problem.ts';
import { findRunHome, listRunHomes } from '../run/homes.ts';
import type { InboxItem } from './inbox-items.ts';
import { readView } from './view.ts';

export interface InboxListing {
  /** Oldest run first. */
  readonly items: InboxItem[];
  /** Runs with items that are still going on. They take answers once they stop. */
  readonly running: string[];
  /** Runs that have their answers, and only need to be resumed. */
  readonly ready: string[];
  /** Runs whose record cannot be trusted or read. Nothing in them is offered. */
  readonly broken: { readonly run_id: string; readonly faults: readonly string[] }[];
}

export async function readInbox(root: string, only?: string): Promise<InboxListing> {
  const listing: InboxListing = { items: [], running: [], ready: [], broken: [] };
  const runs = only === undefined ? listRunHomes(root) : [{ home: findRunHome(root, only), runId: only }];
  for (const { home, runId } of runs) {
    try {
      const { status, detached, items, readyToResume, faults } = await readView(home, runId);
      if (faults.length > 0) listing.broken.push({ run_id: runId, faults });
      if (status === 'running' && !detached && items.length > 0) listing.running.push(runId);
      if (readyToResume) listing.ready.push(runId);
      listing.items.push(...items);
    } catch (error) {
      listing.broken.push({ run_id: runId, faults: [errorMessage(error)] });
    }
  }
  return listing;
}
