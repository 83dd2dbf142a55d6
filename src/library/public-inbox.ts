/** What the library's inbox functions take and give back. Later versions may add fields. */

export interface InboxOptions {
  readonly root: string;
  /** Default: every run. */
  readonly runId?: string;
}

/** As `inbox --json` prints it, with the fields of its kind. Expect kinds that you do not know. */
export interface InboxItem {
  readonly kind: string;
  readonly run_id: string;
  readonly answers: readonly { readonly action: string; readonly command: string }[];
  readonly [field: string]: unknown;
}

export interface InboxResult {
  readonly items: readonly InboxItem[];
  /** Runs with items that are still going on. They take answers once they stop. */
  readonly running: readonly string[];
  /** Runs that have their answers, and only need to be resumed. */
  readonly ready: readonly string[];
  /** Runs whose record cannot be trusted. Nothing in them is offered. */
  readonly broken: readonly { readonly run_id: string; readonly faults: readonly string[] }[];
}

export interface DismissOptions {
  readonly root: string;
  readonly runId: string;
  /** For a run that is kept in Postgres. Default: this process's. */
  readonly env?: Readonly<Record<string, string | undefined>>;
}

/** `to` is a phase, or `phase/packet`. `accept` takes a decline's counter-proposal. */
export type AnswerOptions = DismissOptions & { readonly to: string } & (
    | { readonly reply: string }
    | { readonly accept: true }
  );

export interface RulingOptions extends DismissOptions {
  /** Of a proposal, a change request or held work. */
  readonly ref: string;
  /** For the phase's agents. */
  readonly note?: string;
}

export interface AnswerResult {
  /** The `status` that the command of the same name gives. */
  readonly status: string;
  /** What the answer did, and did not do. */
  readonly message: string;
}
