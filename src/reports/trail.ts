import type { LoggedEvent } from '../core/events.ts';
import type { Halt } from '../core/halt.ts';
import type { Claim } from '../core/verdict.ts';
import { followRepository, type RepositoryReport } from './repository.ts';

/** Harnessie 1.1 refuses to start with one of these, and then writes no end event. */
const LEGACY_REFUSALS = new Map([
  ['workflow_config_invalid', '(workflow)'],
  ['maiden_config_invalid', '(workflow)'],
  ['blast_radius_config_invalid', '(workflow)'],
  ['inward_manifest_refused', '(integrity)'],
  ['secret_egress_halt', '(goal)'],
]);

export type Cause = Pick<Halt, 'summary' | 'evidence' | 'proof' | 'remedy' | 'next'> & { phase: string; stop?: string };

/** What a report needs and the state fold does not keep. */
export interface Trail {
  /** By phase, and by `phase/packet`. */
  readonly claims: Map<string, readonly Claim[]>;
  /** The phases that the latest process worked on. */
  readonly visited: Set<string>;
  repository: RepositoryReport | null;
  /** A resume must name them again. */
  plugins?: readonly string[];
  /** Set while the last event is a refusal in 1.1's form. */
  refusal?: Cause;
}

export function followTrail(trail: Trail, event: LoggedEvent): void {
  if (event.kind === 'workflow_start') trail.visited.clear();
  if (event.kind === 'plugin_set_admitted' && Array.isArray(event.plugins)) {
    trail.plugins = event.plugins.map((plugin) => String(plugin?.name));
  }
  if (event.kind === 'phase_start') trail.visited.add(event.phase);
  if (event.kind === 'gate_verdict') {
    trail.claims.set(event.packet ? `${event.phase}/${event.packet}` : event.phase, event.claims ?? []);
  }
  trail.repository = followRepository(trail.repository, event);
  trail.refusal = readLegacyRefusal(event);
}

function readLegacyRefusal(event: LoggedEvent): Cause | undefined {
  const phase = LEGACY_REFUSALS.get(event.kind);
  // A secret that an agent met names the agent, and its run goes on to an end event.
  if (phase === undefined || 'agent' in event) return undefined;
  const { detail, problems, kinds } = event as { detail?: unknown; problems?: unknown; kinds?: unknown };
  const evidence = [detail ?? problems ?? kinds ?? []].flat().join('\n');
  return { phase, summary: `the run was refused: ${event.kind}`, evidence, remedy: 'Mend the cause above' };
}
