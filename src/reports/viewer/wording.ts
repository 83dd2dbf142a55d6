/** Events in words. Any field may be missing, or of another type. */
import type { LoggedEvent } from '../../core/events.ts';
import type { Group } from './shapes.ts';

const UNSHOWN =
  /^(ts|seq|prev|kind|key|result|more|identity|run_id|phase|packet|role|provenance|tree|base|namespace|route|\w*sha256)$/;
/** The first match wins. A kind that this version does not know falls under `run`, which is never hidden. */
const GROUPS: readonly [Group, RegExp][] = [
  [
    'routine',
    /^(step|budget_reserved|operation_(start|end)|routing_trace|loop_finished|blast_radius_usage|work_start|ownership_(claimed|proposed))$/,
  ],
  ['model', /^(model_|role_start|context_compacted|cascade_decision)/],
  ['tool', /^(tool_result|task_complete|consent_|fact_)/],
  ['gate', /^(check|gate_verdict|baseline|new_tests|tests_weakened)$/],
  [
    'operator',
    /_(answered|approved|rejected|arbitrated|held|proposed)$|^(operator_|needs_arbitration|change_request|approval_)/,
  ],
  ['guard', /^(refusal|injection_|secret_|boundary_|blast_|ownership_|containment_|changes_undone|rehydrated)/],
];

export function groupOf(kind: string): Group {
  return GROUPS.find(([, pattern]) => pattern.test(kind))?.[0] ?? 'run';
}

export function asText(value: unknown): string {
  return typeof value === 'string' ? value : value === undefined || value === null ? '' : JSON.stringify(value);
}

export function listFields(event: LoggedEvent): string {
  return Object.entries(event)
    .filter(([name]) => !UNSHOWN.test(name))
    .map(([name, value]) => [name, asText(value)])
    .flatMap(([name, text]) => (text === '' || text === '[]' ? [] : `${name}: ${text}`))
    .join(' · ');
}
