/** Something wrong in a file that you wrote. */
export interface FileProblem {
  readonly severity: 'error' | 'warning';
  readonly file: string;
  readonly line: number;
  readonly column: number;
  readonly code: string;
  readonly message: string;
}

interface Details {
  readonly next?: string;
  readonly problems?: readonly FileProblem[];
  readonly runId?: string;
  readonly cause?: unknown;
}

/** All that the library throws. A run that halts, and a verification that fails, are results and not errors. */
export class HarnessieError extends Error {
  override readonly name = 'HarnessieError';
  /** Stable, such as `usage` or `run.unknown`. The message may change. */
  readonly code: string;
  /** What to do about it, usually a `harnessie` command. */
  readonly next: string | null;
  readonly problems: readonly FileProblem[];
  /** The run that had started, which can be resumed. */
  readonly runId: string | null;

  constructor(code: string, message: string, details: Details = {}) {
    super(message, details.cause === undefined ? undefined : { cause: details.cause });
    this.code = code;
    this.next = details.next ?? null;
    this.problems = details.problems ?? [];
    this.runId = details.runId ?? null;
  }
}
