/** The phases that Harnessie 1.1 ran, which a run's state lists as visit 0. */

import type { RunState } from '../core/state.ts';

type Journal = ReadonlyMap<string, { readonly status: string; readonly report: string }>;

/** Their reports are in the journal alone, which is believed only where it agrees with the chain. */
export async function addLegacyReports({ phases }: RunState, readJournal: () => Promise<Journal>): Promise<void> {
  const lacking = [...phases].filter(([, phase]) => phase.visit === 0 && phase.report === undefined);
  if (lacking.length === 0) return;
  const journal = await readJournal();
  for (const [name, phase] of lacking) {
    const record = journal.get(name);
    if (record && record.status === phase.status) phase.report = record.report;
  }
}

/**
 * No definitions were recorded, so the work stands while the workflow's name and the goal do, and nothing before it
 * was redone. With the boundary on, the goal was logged with placeholders, so `goals` has both forms.
 */
export function isLegacyCurrent(
  { legacy, phases }: RunState,
  now: { readonly workflow: string; readonly goals: readonly string[]; readonly before: readonly string[] },
): boolean {
  return (
    legacy?.workflow === now.workflow &&
    now.goals.includes(legacy.goal) &&
    now.before.every((name) => phases.get(name)?.visit === 0)
  );
}
