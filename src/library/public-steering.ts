export interface StopOptions {
  /** The project's folder, or the repository of a run of `runGoal`. */
  readonly root: string;
  readonly runId: string;
  /** For a run on a cluster. The default is `process.env`. */
  readonly env?: Readonly<Record<string, string | undefined>>;
}

export interface TellOptions extends StopOptions {
  /** Agents take it for the operator's own words, so pass nothing that a model or a stranger wrote. */
  readonly text: string;
}
