/** The library publishes this type, so the file imports nothing. */

export interface PullRequestResult {
  readonly runId: string;
  readonly status: 'opened' | 'updated' | 'previewed';
  /** Null in a dry run. */
  readonly url: string | null;
  readonly remote: string;
  readonly branch: string;
  readonly base: string;
  /** The branch's tip. */
  readonly commit: string;
  readonly title: string;
  readonly body: string;
  /** What the branch holds besides the judged work. */
  readonly notes: readonly string[];
}
