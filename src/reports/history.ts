/** What a view of a run needs from its log, beyond the state that the run itself goes by. */

import { readLegacyRefusal } from '../compat/reports.ts';
import type { CopyEvents } from '../core/events/copies.ts';
import type { LoggedEvent } from '../core/events.ts';
import type { Cause } from '../core/halt.ts';
import type { Claim } from '../core/verdict.ts';
import type { Attempts } from './attempts.ts';
import { foldAttempts, noAttempts } from './attempts.ts';
import { foldHandedOn, type HandedOn } from './handed-on.ts';
import type { RepositoryReport } from './repository.ts';
import { followRepository } from './repository.ts';
import type { Routings } from './routing.ts';
import { gatherRoutings } from './routing.ts';
import type { Showings } from './shown.ts';
import { foldShowings } from './shown.ts';
import type { Warnings } from './warnings.ts';
import { gatherWarnings } from './warnings.ts';

export interface History {
  readonly attempts: Attempts;
  readonly warnings: Warnings;
  readonly routings: Routings;
  /** By phase, and by `phase/packet`. */
  readonly claims: Map<string, readonly Claim[]>;
  readonly showings: Showings;
  readonly handedOn: HandedOn;
  lent: CopyEvents['copies_lent'] | null;
  /** The phases that the latest process worked on. */
  readonly visited: Set<string>;
  repository: RepositoryReport | null;
  /** A resume must name them again. */
  plugins?: readonly string[];
  /** Set while the last event is a refusal that no end event follows. */
  refusal?: Cause;
  events: number;
}

export function emptyHistory(): History {
  return {
    attempts: noAttempts(),
    warnings: gatherWarnings(),
    routings: gatherRoutings(),
    claims: new Map(),
    showings: { shown: new Map(), dropped: new Map() },
    handedOn: { askedForPaths: new Set(), heirs: new Map() },
    lent: null,
    visited: new Set(),
    repository: null,
    events: 0,
  };
}

export function foldHistory(history: History, event: LoggedEvent): void {
  if (event.kind === 'workflow_start') history.visited.clear();
  if (event.kind === 'plugin_set_admitted' && Array.isArray(event.plugins)) {
    history.plugins = event.plugins.map((plugin) => String(plugin?.name));
  }
  if (event.kind === 'phase_start') history.visited.add(event.phase);
  if (event.kind === 'gate_verdict') {
    history.claims.set(event.packet ? `${event.phase}/${event.packet}` : event.phase, event.claims ?? []);
  }
  if (event.kind === 'copies_lent') {
    const { products, included, dependencies } = event;
    history.lent = { products, included, dependencies };
  }
  foldShowings(history.showings, event);
  foldHandedOn(history.handedOn, event);
  foldAttempts(history.attempts, event, history.events++);
  history.warnings.follow(event);
  history.routings.follow(event);
  history.repository = followRepository(history.repository, event);
  history.refusal = readLegacyRefusal(event);
}
