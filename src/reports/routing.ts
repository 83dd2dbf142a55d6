/** Each phase's routing policy, and the moves that it made. */

import type { LoggedEvent } from '../core/events.ts';
import { wordAs } from './meanings.ts';

export interface RoutingReport {
  readonly policy: string | null;
  readonly contained: boolean;
  readonly data_classes: readonly string[];
  /** The contained phase whose data it can read. */
  readonly inherited_from: string | null;
  /** Each different cascade move and reroute of the latest visit. */
  readonly moves: readonly string[];
  /** The worker's own account, for each task of the latest visit whose scope was reduced. */
  readonly left_out: readonly string[];
}

const UNROUTED: RoutingReport = {
  policy: null,
  contained: false,
  data_classes: [],
  inherited_from: null,
  moves: [],
  left_out: [],
};

/** A legacy log, or a broken one, may lack any field. */
function listed(value: unknown): string[] {
  return Array.isArray(value) ? value.map(String) : [];
}

export function readPolicy(event: LoggedEvent<'phase_policy'>): RoutingReport {
  const { policy, contained, data_classes, inherited_from = null } = event;
  return { ...UNROUTED, policy, contained, data_classes: listed(data_classes), inherited_from };
}

export function describePolicy({ policy, contained, data_classes, inherited_from }: RoutingReport): string {
  const classes = data_classes.length > 0 ? `; data classes: ${data_classes.join(', ')}` : '';
  return `policy ${policy}${contained ? ', contained' : ''}${inherited_from ? ` because it can read ${inherited_from}` : ''}${classes}`;
}

export interface Routings {
  follow(event: LoggedEvent): void;
  of(phase: string): RoutingReport | null;
}

export function gatherRoutings(): Routings {
  const phases = new Map<string, RoutingReport>();
  const visits = new Map<string, number | undefined>();
  return {
    follow(event: LoggedEvent): void {
      if (!('phase' in event) || event.phase === undefined) return;
      const { phase } = event;
      const known = phases.get(phase) ?? UNROUTED;
      const { moves, left_out } = known;
      const move = wordAs('move', event);
      if (move) phases.set(phase, { ...known, moves: [...new Set([...moves, move])] });
      if (event.kind === 'phase_policy') phases.set(phase, { ...readPolicy(event), moves, left_out });
      if (event.kind === 'scope_reduced') {
        const rest = event.packet ? `${event.packet}: ${event.left_out}` : event.left_out;
        phases.set(phase, { ...known, left_out: [...left_out, rest] });
      }
      if (event.kind === 'phase_start' && visits.get(phase) !== event.visit) {
        visits.set(phase, event.visit);
        phases.delete(phase);
      }
    },
    of: (phase: string): RoutingReport | null => phases.get(phase) ?? null,
  };
}
