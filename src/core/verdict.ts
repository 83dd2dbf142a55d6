export const CLAIM_STATUSES = ['met', 'unmet', 'unverifiable'] as const;

export interface Claim {
  readonly claim: string;
  readonly status: (typeof CLAIM_STATUSES)[number];
  readonly evidence: string;
}

/** A probe that the verifier found to be wrong. `probe` counts from 1. */
export interface Withdrawal {
  readonly probe: number;
  readonly reason: string;
}

export interface Regression {
  readonly what: string;
  readonly evidence: string;
}

/** A verifier's answer. The harness decides from it whether the work passes. */
export type Verdict =
  | {
      readonly form: 'claims';
      readonly claims: readonly Claim[];
      readonly withdrawn?: readonly Withdrawal[];
      readonly regressions?: readonly Regression[];
    }
  /** A JSON verdict in the report: one answer to all the criteria. */
  | { readonly form: 'whole'; readonly passed: boolean; readonly reasons: string }
  | { readonly form: 'unreadable'; readonly reasons: string };
