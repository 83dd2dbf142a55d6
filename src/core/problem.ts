/** Something wrong in a document that a user wrote. */
export interface Problem {
  readonly severity: 'error' | 'warning';
  readonly file: string;
  readonly line: number;
  readonly column: number;
  /** Such as `$.phases[0].agent`. */
  readonly path: string;
  /** Such as `workflow.unknown_role`. */
  readonly code: string;
  /** Ends with the suggestion, where there is one. */
  readonly message: string;
}

/** A command cannot go on, for a reason that the operator can mend. It is shown without a stack trace. */
export class OperatorError extends Error {
  readonly code: string;
  /** The one thing to do next. */
  readonly next: string | undefined;
  readonly problems: readonly Problem[];

  constructor(code: string, message: string, extra: { next?: string; problems?: readonly Problem[] } = {}) {
    super(message);
    this.name = 'OperatorError';
    this.code = code;
    this.next = extra.next;
    this.problems = extra.problems ?? [];
  }
}

/** The `code` of a system error, such as `ENOENT`. */
export function errorCode(error: unknown): string | undefined {
  return error instanceof Error && 'code' in error && typeof error.code === 'string' ? error.code : undefined;
}

export function errorMessage(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
