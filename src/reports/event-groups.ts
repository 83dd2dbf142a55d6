/** Sorts events for a timeline: by family, and by whether something went wrong. */

import type { LoggedEvent } from '../core/events.ts';
import { isOnBrokenCode, statusOfCheck } from './checks.ts';

export type Group = 'run' | 'model' | 'tool' | 'gate' | 'guard' | 'operator' | 'routine';

/** Families of kinds, by name. The first match wins. */
const GROUPS: readonly [Group, RegExp][] = [
  [
    'routine',
    /^(step|outside_edits_saved|budget_reserved|operation_(start|end)|routing_trace|loop_finished|blast_radius_usage|work_start|ownership_(claimed|proposed))$/,
  ],
  ['model', /^(model_|role_start|outside_agent_|context_compacted|cascade_decision)/],
  ['tool', /^(tool_result|task_complete|consent_|fact_)/],
  [
    'gate',
    /^(check|gate_verdict|baseline|new_tests|tests_weakened|exam_\w+|probe_run|probes_inherited|evidence_shown|contender\w+)$/,
  ],
  [
    'operator',
    /_(answered|approved|rejected|arbitrated|held|proposed|asked|dismissed)$|^(operator_|branch_pushed|pull_request_sent|settings_changed|stop_requested|messages_heard|needs_arbitration|change_request|approval_)/,
  ],
  ['guard', /^(refusal|injection_|secret_|boundary_|blast_|ownership_|containment_|changes_undone|rehydrated)/],
];
const TROUBLE = /refus|denied|exceeded|failure|failed|halt|injection|conflict|invalid|interrupted|weakened|degraded/;
/** A halt that only asks for something is no failure. */
const ASKING = ['declined', 'question', 'plan_review', 'work_held'];

export function groupOf(kind: string): Group {
  return GROUPS.find(([, pattern]) => pattern.test(kind))?.[0] ?? 'run';
}

/** In work that the gate accepted, a check that failed was excused, and a probe was withdrawn or meant to fail. */
export function isTrouble(event: LoggedEvent, isAccepted = false): boolean {
  if (event.kind === 'check') return statusOfCheck(event, isAccepted) === 'failed';
  if (event.kind === 'baseline' || (event.kind === 'probe_run' && (isAccepted || isOnBrokenCode(event)))) return false;
  if (event.kind === 'gate_verdict' && event.source === 'consent') return false;
  if (event.kind === 'phase_done' && event.status === 'answered') return false;
  const { ok, passed, halt } = event as { ok?: unknown; passed?: unknown; halt?: { stop?: string } };
  if (ASKING.includes(halt?.stop ?? '')) return false;
  return ok === false || passed === false || Boolean(halt) || TROUBLE.test(event.kind);
}
