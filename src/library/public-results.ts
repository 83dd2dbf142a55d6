/** What the library's functions give back. Later versions may add fields. */

export type { PullRequestResult } from '../app/do/pull-request-result.ts';

/** A line of the run's `events.jsonl`. Expect kinds and fields that you do not know. */
export interface RunEvent {
  /** Counts from 1, through every resume. */
  readonly seq: number;
  /** Epoch seconds. */
  readonly ts: number;
  readonly kind: string;
  readonly [field: string]: unknown;
}

export interface RunStart {
  readonly runId: string;
  /** No real model will be called. */
  readonly scripted: boolean;
  readonly maxUsd: number;
  readonly maxTokens: number;
  /** Signs that the run may not be the one you meant. */
  readonly warnings: readonly string[];
}

interface Spent {
  readonly usd: number;
  readonly tokens: number;
  /** A model with no price was used, so `usd` is only the least that it cost. */
  readonly costUnknown: boolean;
}

export interface RunResult {
  readonly runId: string;
  /**
   * `answered` means that the goal was taken for a question, so nothing was changed or verified.
   * `broken` means that the record fails its audit, so nothing else here can be trusted.
   */
  readonly status:
    | 'passed'
    | 'answered'
    | 'needs_human'
    | 'needs_approval'
    | 'needs_arbitration'
    | 'interrupted'
    | 'broken';
  /** The last phase's report, once the run has passed, or the answer to a question. */
  readonly answer: string | null;
  /** The branch of a goal that passed and changed something. */
  readonly branch: string | null;
  readonly halt: {
    readonly phase: string;
    /** Such as `budget` or `gate_failed`. */
    readonly code: string;
    readonly summary: string;
    readonly evidence: string | null;
    readonly remedy: string;
  } | null;
  readonly phases: readonly {
    readonly name: string;
    /** `passed`, a halt's status, `interrupted`, `not_reached` or `untrusted`. */
    readonly status: string;
    /** It passed with no check and no verdict, or no check or probe runs the code that it changed. */
    readonly unverified: boolean;
    readonly report: string | null;
    readonly claims: readonly {
      readonly claim: string;
      readonly status: 'met' | 'unmet' | 'unverifiable';
      /** The verifier's own words. */
      readonly evidence: string;
      /** The first kind below that has an entry, or else only the verifier's word. */
      readonly shownBy: 'test' | 'check' | 'probe' | 'verifier';
      /** What went from failing to passing. A check is listed if only its exit code is known. Probes count from 1. */
      readonly tests: readonly string[];
      readonly checks: readonly string[];
      readonly probes: readonly number[];
    }[];
    /** One for each packet that had several contenders. They count from 1. */
    readonly bestOf: readonly {
      readonly packet: string;
      readonly plan: number;
      readonly contenders: readonly {
        readonly number: number;
        readonly agent: string;
        /** Such as `won`, `lost` or `failed_tests`. */
        readonly result: string;
        /** Why its first attempt was ruled out. */
        readonly detail: string | null;
        readonly usd: number;
        readonly tokens: number;
        /** The name under which `harnessie diff` shows its edits. */
        readonly diff: string;
      }[];
      readonly choice: { readonly contender: number; readonly by: string; readonly reason: string } | null;
    }[];
  }[];
  /** The lines of the summary's evidence. `warn` marks one that qualifies the result. */
  readonly evidence: readonly {
    readonly tone: 'good' | 'warn' | 'plain';
    readonly text: string;
    readonly detail?: string;
  }[];
  /** All that qualifies the result, as the summary lists it. */
  readonly warnings: readonly string[];
  /** The warnings about what happened on the way. */
  readonly notes: readonly string[];
  /** Resumes included. */
  readonly spent: Spent;
  readonly scripted: boolean;
  /** The folder of the run's log and proofs. */
  readonly folder: string;
}

export interface VerifyResult {
  readonly status: 'verified' | 'failed' | 'cannot_verify';
  readonly summary: string;
  readonly detail: string;
  readonly checks: readonly {
    readonly command: string;
    readonly status: 'passed' | 'failed' | 'error' | 'not_run';
    readonly output: string;
  }[];
  readonly claims: readonly {
    readonly claim: string;
    /** `not_judged`: the verifier was not asked. `in_whole`: it gave one answer to all the claims. */
    readonly status: 'met' | 'unmet' | 'unverifiable' | 'unanswered' | 'not_judged' | 'in_whole';
    readonly evidence: string;
    /** With a base: what went from failing to passing. If nothing did, a met claim rests on the verifier's word. */
    readonly shownBy?: {
      readonly tests: readonly string[];
      readonly checks: readonly string[];
      readonly probes: readonly number[];
    };
  }[];
  /** The parts of a description that were not taken as claims. */
  readonly leftOut: readonly { readonly text: string; readonly reason: string }[];
  /** It passed against a base, but no check or probe is known to run the changed code. */
  readonly unverified: boolean;
  /** In words: regressions, withdrawn probes, and changed, excused, flaky and vanished tests. */
  readonly findings: readonly string[];
  readonly notes: readonly string[];
  readonly spent: Spent;
  readonly scripted: boolean;
  /** The folder that holds report.md, report.json and junit.xml. */
  readonly reportDir: string;
}

export interface AuditResult {
  readonly status: 'intact' | 'broken';
  readonly events: number;
  /** The log's last event. Keep it elsewhere: whoever can rewrite the whole record can make it intact again. */
  readonly head: { readonly seq: number; readonly sha256: string };
  readonly faults: readonly string[];
}
