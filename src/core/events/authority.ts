/** Events of ownership, the network allowlist, blast radius, parallel groups and maiden voyages. */

interface Maiden {
  phase: string;
  phase_type: string;
  fingerprint: string;
}

/** What a verified maiden voyage staged. Paths are relative to the project's root. */
export interface Proposal extends Maiden {
  proposal: string;
  staged_workspace: string;
  baseline_sha256: string;
  staged_sha256: string;
  report_sha256: string;
  workflow_sha256: string;
  /** Empty when there was no ledger. */
  ownership_sha256: string;
  proposed_ownership_sha256: string;
}

export interface WriteConflict {
  left_phase: string;
  left: string;
  right_phase: string;
  right: string;
}

export interface AuthorityEvents {
  ownership_claimed: { agent: string; path: string; source?: string };
  /** A claim made in a fork. It counts once the fork's work lands. */
  ownership_proposed: { agent: string; path: string; namespace?: string };
  /** An approval is about to rewrite the ledger while work is staged. `from_sha256` is empty if there is none. */
  ownership_rewritten: { from_sha256: string; to_sha256: string };
  ownership_denied: { agent: string; path: string; reason: string };
  change_request: {
    agent: string;
    phase: string;
    packet?: string;
    path: string;
    owner: string | null;
    /** The refusal that no approval would lift. */
    barred?: string;
    description: string;
    ref: string;
  };
  /** Once for each host of a command. With `too_many`, that command's further hosts are not logged. */
  network_refused: {
    role: string;
    agent: string;
    phase: string;
    packet?: string;
    operation: string;
    host: string;
    reason: 'not_listed' | 'private_address' | 'too_many';
  };
  blast_radius_usage: {
    phase: string;
    namespace: string;
    /** A contender's fork. Of a packet's contenders only one counts. */
    fork?: string;
    operation: string;
    paths: readonly string[];
    edits_delta: number;
    bytes_delta: number;
    phase_files: number;
    phase_edits: number;
    phase_bytes: number;
    run_files: number;
    run_edits: number;
    run_bytes: number;
  };
  blast_radius_exceeded: {
    phase: string;
    scope: 'phase' | 'run';
    counter: string;
    count: number;
    limit: number;
    operation: string;
    rolled_back: boolean;
  };
  parallel_group_start: { group: string; phases: readonly string[] };
  parallel_group_done: { group: string; statuses: Record<string, string> };
  parallel_write_conflict: {
    group: string;
    phases: readonly string[];
    paths: readonly string[];
    conflicts: readonly WriteConflict[];
  };
  /** What an earlier run left in a member's folder was renamed, so that the member starts empty. */
  workspace_set_aside: { phase: string; saved: string };
  /** Work done in forks reached the real workspace. */
  work_landed: { phases: readonly string[]; tree: string; changed: number };
  /** With `native`, the two hashes name stored trees. Otherwise `compat/` checks them. */
  maiden_proposed: Proposal & { native?: boolean };
  maiden_failed: Maiden & { status: string };
  maiden_approved: Maiden & { proposal: string; staged_sha256: string };
  maiden_rejected: Maiden & { feedback: string };
}
