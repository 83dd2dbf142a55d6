/** What a report needs, and Harnessie 1.1's logs leave unsaid. */

import type { LoggedEvent } from '../core/events.ts';
import type { Cause } from '../core/halt.ts';

/** Harnessie 1.1 refuses to start with one of these, and then writes no end event. */
const LEGACY_REFUSALS = new Map([
  ['workflow_config_invalid', '(workflow)'],
  ['maiden_config_invalid', '(workflow)'],
  ['blast_radius_config_invalid', '(workflow)'],
  ['inward_manifest_refused', '(integrity)'],
  ['secret_egress_halt', '(goal)'],
]);

/** Harnessie 1.1 keys no steps, so what belongs to an attempt is told by its kind and its place in the log. */
export function isLegacyStep({ key, kind }: LoggedEvent): boolean {
  return key === undefined && /^(role_start|model_turn|tool_result|refusal|task_complete|consent_\w+)$/.test(kind);
}

export function readLegacyRefusal(event: LoggedEvent): Cause | undefined {
  const phase = LEGACY_REFUSALS.get(event.kind);
  // A secret that an agent met names the agent, and its run goes on to an end event.
  if (phase === undefined || 'agent' in event) return undefined;
  const { detail, problems, kinds } = event as { detail?: unknown; problems?: unknown; kinds?: unknown };
  const evidence = [detail ?? problems ?? kinds ?? []].flat().join('\n');
  return { phase, summary: `the run was refused: ${event.kind}`, evidence, advice: { kind: 'mend_cause' } };
}

/** Harnessie 1.1 hashed only the whole workflow, so an edit to a phase that it passed looks like any other. */
export function followLegacyWork(): { follow(event: LoggedEvent): void; list(): string[] } {
  const passedUnder = new Map<string, string>();
  let workflow = '';
  return {
    follow(event: LoggedEvent): void {
      if (event.kind === 'workflow_start') workflow = event.workflow_sha256;
      if (event.kind !== 'phase_done') return;
      if (!event.visit && event.status === 'passed') passedUnder.set(event.phase, workflow);
      else passedUnder.delete(event.phase);
    },
    list(): string[] {
      const phases = [...passedUnder].filter(([, under]) => under !== workflow).map(([phase]) => phase);
      const note = `The workflow has changed since Harnessie 1.1 passed ${phases.join(', ')}. That work was not done again, so no edit to it was applied.`;
      return phases.length > 0 ? [note] : [];
    },
  };
}

/** Harnessie 1.1 logs neither the name of a check's output nor its hash. */
export function nameLegacyProof({ name, attempt }: LoggedEvent<'check'>): string {
  return `proofs/check-${name}-attempt${attempt}.txt`;
}

/** Harnessie 1.1 recorded no cause for a halt. `command` answers what the phase has in the inbox, if anything. */
export function explainLegacyHalt(
  { phase, status, report }: { phase: string; status: string; report: string | null },
  command: string | undefined,
): Cause {
  const what = command ? 'what waits' : "the proofs and decisions in the run's folder and settle it";
  const advice = { kind: 'recorded', words: `Harnessie 1.1 recorded this halt. Read ${what}`, command } as const;
  return { phase, summary: `${phase} stopped: ${status}`, evidence: report ?? undefined, advice };
}
