/** What a run on many machines needs from outside app/, and what its client leaves in the record for workers. */

import type { DoLaunch } from '../app/do/launch.ts';
import type { ApprovalPolicy, Ceiling } from '../core/project.ts';
import type { Workflow } from '../core/workflow.ts';
import type { SessionPlan, SessionResult } from '../graph/session.ts';

/** Runs a session's jobs elsewhere. */
export interface JobEngine {
  /** Starts the session, or finds it if it has started, and waits. Aborting ends only the wait. */
  run(plan: SessionPlan, signal: AbortSignal): Promise<SessionResult>;
  /** The queues of a session that no worker has asked for jobs lately. */
  findUnserved(plan: SessionPlan): Promise<string[]>;
  cancel(plan: SessionPlan): Promise<void>;
  close(): Promise<void>;
}

/** Where a run's jobs go. It is recorded, so that resume needs none of it again. */
export interface ClusterChoice {
  readonly address: string;
  readonly namespace?: string;
  readonly taskQueue: string;
  readonly containedQueue?: string;
  readonly leaseSeconds: number;
  /** Replaces the project's command for installing dependencies on a worker. */
  readonly setup?: string;
}

export interface Cluster {
  /** What this process was told. With an `address`, a new run goes to the cluster. */
  readonly choice: Partial<ClusterChoice>;
  openEngine(choice: ClusterChoice): Promise<JobEngine>;
  /** Asked once the run's signal has aborted: whether to leave the workers going, rather than cancel them. */
  detaches(): boolean;
}

export const DEFAULT_CLUSTER = { taskQueue: 'harnessie', leaseSeconds: 30 } as const;

/** The set-up command, and the tree that it runs on. */
export interface Installation {
  readonly command: string;
  readonly tree: string;
}

/** It holds no key. A worker has its own settings, and refuses the job unless `config` matches. */
export interface Brief {
  readonly plan: SessionPlan;
  readonly workflow: Workflow;
  readonly goal: string;
  readonly ceiling: Ceiling;
  /** A hash for each part of the settings. */
  readonly config: Readonly<Record<string, string>>;
  readonly policy?: ApprovalPolicy | 'invalid';
  readonly unreadable: readonly string[];
  readonly claims: readonly (readonly [path: string, agent: string])[];
  /** The workspace without what agents have written in this run. */
  readonly operatorTree: string;
  readonly setup?: Installation;
  /** The trees of the project's memory folder that each kind of job gets. */
  readonly memory?: { readonly ordinary: string; readonly contained: string };
  /** The maiden voyages that earlier runs approved. */
  readonly approved: readonly string[];
  /** Present for a run of `do`. */
  readonly repository?: DoLaunch;
}

export function briefKey(session: number): string {
  return `(cluster)/${session}`;
}
