/** What routing, the boundary and quarantine did, in the words that progress and the summary share. */
import type { LoggedEvent } from '../core/events.ts';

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

/** A log from Harnessie 1.1, or a broken one, may lack any field. */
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

export function describeMove(event: LoggedEvent): string | undefined {
  if (event.kind === 'containment_reroute')
    return `${event.agent} was rerouted from ${event.from} to ${event.tier}, because the data is contained`;
  if (event.kind !== 'cascade_decision') return undefined;
  const { action, tier, reason } = event;
  const moves = {
    sideways: `moved to a fallback of ${tier}`,
    hold: `stayed on ${tier}`,
    climb: `climbed to ${tier}`,
    exhausted: 'ran out of ladder or attempts',
    refused_headroom: `had no budget to climb to ${tier}`,
  };
  return `${moves[action]} (${reason})`;
}

/** A secret is named by its kind, and flagged text is never repeated. */
export function describeGuard(event: LoggedEvent): string | undefined {
  switch (event.kind) {
    case 'boundary_degraded':
      return `The boundary is degraded: ${event.detail}`;
    case 'secret_redacted':
      return `Secrets were redacted from ${event.tool}: ${listed(event.kinds).join(', ')}.`;
    case 'injection_flag':
      return `Text from ${event.tool ?? event.source ?? 'a report'} looked like a prompt injection, and was quarantined.`;
    default:
      return undefined;
  }
}

interface Routings {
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
      const move = describeMove(event);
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
