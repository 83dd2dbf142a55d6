/** Events of `harnessie verify`. */

export interface VerifyEvents {
  verify_start: {
    run_id: string;
    workspace: string;
    /** Both are null in a review. */
    criteria: string | null;
    criteria_sha256: string | null;
    /** The state that is judged. */
    tree: string;
    git_rev?: string;
    base?: string;
    checks_network: boolean;
    checks_hosts?: readonly string[];
  };
  /** `proof` is relative to the report's folder. */
  verify_artifact: { proof: string; proof_sha256: string };
  verify_done: {
    status: string;
    exit_code: number;
    summary: string;
  };
}
