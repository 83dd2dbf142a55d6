/** A workflow as the engine sees it: validated, with defaults filled in. */

import type { OutsideAgent } from './outside-agent.ts';
import type { FollowUp } from './results/follow-up.ts';

/** None of it, all of it, or only the hosts of a list that is never empty. A list counts as network for every guard. */
export type Network = boolean | readonly string[];

export interface Check {
  readonly name: string;
  readonly command: string;
}

export interface Gate {
  readonly maxAttempts: number;
  readonly checks: readonly Check[];
  readonly verifier?: string;
  readonly taskClass: string;
  /** A YAML list is rendered as a Markdown list. Empty when the workflow gives none. */
  readonly criteria: string;
  readonly memoryLint: boolean;
  /** Globs for the files that judge the work. The worker can neither change nor add them. */
  readonly protect: readonly string[];
  /** Present when the work is judged by what its tests show against the old code, and not by exit codes alone. */
  readonly evidence?: EvidenceSettings;
}

export interface EvidenceSettings {
  readonly exam: boolean;
  /** Parts of the names of tests that fail before the work, and may go on failing. */
  readonly allowFailing: readonly string[];
  /** Globs for the tests whose change needs no approval. */
  readonly unprotect: readonly string[];
  /** What the runs that this one follows up have left. */
  readonly earlier?: Pick<FollowUp, 'ownTests' | 'probes'>;
}

export interface BlastLimits {
  readonly maxFilesTouched?: number;
  readonly maxEditsApplied?: number;
  readonly maxBytesWritten?: number;
}

export interface Position {
  readonly agent: string;
  readonly taskClass?: string;
}

export interface Panel {
  readonly positions: readonly Position[];
  readonly rebuttalRounds: number;
  readonly arbitration: 'convergence' | 'human';
  readonly arbiter: string;
}

export interface Delegation {
  /** The agents that a packet may name. The first takes packets that name none. */
  readonly workers: readonly [string, ...string[]];
  /** The workers' routing row. */
  readonly workerClass?: string;
  readonly maxPackets: number;
  readonly maxReplans: number;
  /** An orchestrator plans. Otherwise the goal is one packet. */
  readonly plans: boolean;
  /** Each plan waits for `approve-plan`. */
  readonly reviewPlan: boolean;
  /** How many attempts at each packet run at once. */
  readonly bestOf: number;
  /** A test that no check runs. With one, the goal can be answered and cannot be planned. */
  readonly unrunTest?: string;
}

export interface Phase {
  readonly name: string;
  /** A template: `{goal}` and the names of earlier phases are its placeholders. */
  readonly task: string;
  /** Every agent reads it after the task. It is no template, and none of its words can withdraw a probe. */
  readonly background?: string;
  readonly agent: string;
  /** They work in place of our own loop. Attempts that run at once take them in turn. */
  readonly outsideAgents?: readonly OutsideAgent[];
  /** Absent means the routing row `default`. */
  readonly taskClass?: string;
  readonly maxSteps: number;
  readonly consent: boolean;
  readonly denyTools: readonly string[];
  readonly approveTools: readonly string[];
  readonly allowNetwork: Network;
  readonly injectMemoryStatus: boolean;
  /** Present on every phase; without `verify` it has no checks and no verifier. */
  readonly gate: Gate;
  readonly parallel?: string;
  /** The group's phases start from the workspace and are merged back into it. */
  readonly merge: boolean;
  readonly writes?: readonly string[];
  readonly blastRadius?: BlastLimits;
  readonly phaseType?: string;
  readonly cascade?: string;
  /** Present on a phase with `mode: adversarial`. */
  readonly panel?: Panel;
  /** Present on a phase with `mode: delegate`, whose `agent` is then the orchestrator. */
  readonly delegation?: Delegation;
  /** SHA-256 of the canonical JSON of the phase as it was written, without defaults. */
  readonly fingerprint: string;
}

export interface Workflow {
  readonly name: string;
  /** As the log records it: relative to the project's root where it lies inside. */
  readonly path: string;
  /** Of the file's bytes. */
  readonly sha256: string;
  readonly phases: readonly Phase[];
  /** How many phases of a group run at once. */
  readonly maxParallel: number;
  readonly blastRadius?: BlastLimits;
}
