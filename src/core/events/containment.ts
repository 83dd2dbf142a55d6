/** Events of routing policy, the boundary, quarantine and approvals. A secret is only ever named by its kind. */

import type { TierName } from '../model.ts';
import type { Actor } from './fields.ts';

export type ApprovalSource = 'workflow-config' | 'policy-file' | 'operator' | 'tty' | 'default-deny';

export interface ContainmentEvents {
  cascade_decision: {
    phase: string;
    packet?: string;
    /** Null when a phase without a cascade moves sideways. */
    policy: string | null;
    action: 'sideways' | 'hold' | 'climb' | 'exhausted' | 'refused_headroom';
    tier: TierName | null;
    reason: string;
  };
  /** The policy that routes a phase. `inherited_from` is the contained phase whose data it can read. */
  phase_policy: {
    phase: string;
    policy: string;
    contained: boolean;
    data_classes: readonly string[];
    inherited_from?: string;
  };
  containment_reroute: Actor & { policy: string; from: TierName; tier: TierName };
  /** A smaller task was asked for. `left_out` is the worker's own account. */
  scope_reduced: { phase: string; packet?: string; left_out: string; passed: boolean };
  boundary_strip: { role: string; kinds: readonly string[]; count: number };
  boundary_degraded: { run_id: string; detail: string };
  secret_egress_halt: Partial<Actor> & { kinds: readonly string[]; tool?: string; run_id?: string };
  secret_redacted: Actor & { kinds: readonly string[]; tool: string };
  rehydrated: Actor & { tool: string; count: number };
  injection_flag: Actor & { flags: readonly string[]; tool?: string; source?: string };
  approval_granted: Actor & { tool: string; source: ApprovalSource; call_sha256: string };
  /** With `ref`, nobody said no: the call stays as a proposal that the operator can approve. */
  approval_denied: Actor & {
    tool: string;
    source: ApprovalSource;
    call_sha256: string;
    arguments: string;
    ref?: string;
  };
}
