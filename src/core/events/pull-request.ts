/** Events of `harnessie pr`. */

export interface PullRequestEvents {
  branch_pushed: {
    remote: string;
    branch: string;
    tip: string;
    /** The operator's own unpushed commits that went with it, as they allowed. */
    local_commits: readonly string[];
  };
  pull_request_sent: { url: string; action: 'opened' | 'updated'; base: string; tip: string; text_sha256: string };
}
