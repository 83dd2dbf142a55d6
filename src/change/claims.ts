import { rehydrate } from '../policy/secrets/sieve.ts';
import type { Step } from '../store/recorder.ts';
import type { ChangeServices } from './services.ts';
import type { Workdir } from './workdir.ts';

/** Enters first-writer claims, path to agent. In a fork they are only proposed, and count once its work lands. */
export async function recordClaims(
  { record, ledger }: ChangeServices,
  { claims, namespace }: Workdir,
  step: Step,
  claimed: ReadonlyMap<string, string>,
): Promise<void> {
  if (claimed.size === 0) return;
  if (claims === 'proposed') {
    const known = record.state.authority.proposedClaims.get(namespace);
    for (const [path, agent] of claimed) {
      if (!known?.has(path)) step.emit({ kind: 'ownership_proposed', agent, path, namespace });
    }
    return;
  }
  // Logged first: after a kill between the two, the ledger must not hold a claim that the audit cannot explain.
  await record.commit(() =>
    [...claimed].map(([path, agent]) => ({ kind: 'ownership_claimed', key: step.key, agent, path })),
  );
  ledger?.claim(claimed);
}

/** A fork's proposed claims. The log withholds personal data in a path, so the map gives it back. */
export function proposedIn({ record }: ChangeServices, namespace: string): Map<string, string> {
  const { mapping } = record.boundary.sieve;
  const proposed = [...(record.state.authority.proposedClaims.get(namespace) ?? [])];
  return new Map(proposed.map(([path, agent]) => [rehydrate(path, (placeholder) => mapping.get(placeholder)), agent]));
}
