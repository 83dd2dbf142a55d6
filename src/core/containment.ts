/** The part of a run's state that says where sensitive data has been. It only ever grows. */
import type { LoggedEvent } from './events.ts';

export interface Containment {
  /** The boundary's settings, once any process of the run has had it on. It then stays on. */
  boundary?: { readonly contextual: boolean };
  /** Placeholders were issued, or may have been, so a missing map is a lost one. */
  mapExpected: boolean;
  /** The contained policy that binds each phase. */
  readonly policies: Map<string, string>;
  /** Phases that have read or written files, contained or not: a resume can make one contained. */
  readonly touchedFiles: Set<string>;
  /** A secret was met in this process, so nothing more may start. */
  secretMet: boolean;
  /** A model was shown a mark in place of a secret. */
  secretRedacted: boolean;
}

export function noContainment(): Containment {
  return { mapExpected: false, policies: new Map(), touchedFiles: new Set(), secretMet: false, secretRedacted: false };
}

export function foldContainment(containment: Containment, event: LoggedEvent): void {
  switch (event.kind) {
    case 'run_configured':
      containment.boundary = event.boundary ?? containment.boundary;
      containment.mapExpected ||= event.boundary !== undefined;
      containment.secretMet = false;
      break;
    case 'boundary_strip':
      containment.mapExpected = true;
      break;
    case 'secret_egress_halt':
      containment.secretMet = true;
      break;
    case 'secret_redacted':
      containment.secretRedacted = true;
      break;
    case 'phase_policy':
      if (event.contained) containment.policies.set(event.phase, event.policy);
      break;
    case 'tool_result':
    case 'check':
    case 'operation_start': {
      const phase = 'phase' in event ? event.phase : event.key?.split('/', 1)[0];
      const judged = event.kind === 'tool_result' && event.tool === 'submit_verdict';
      if (phase !== undefined && !judged) containment.touchedFiles.add(phase);
      break;
    }
  }
}
