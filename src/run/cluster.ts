/** What a launch needs in order to run its jobs on other machines. The caller supplies it. */

import type { Halt } from '../core/halt.ts';
import type { ClusterChoice, Launch } from '../core/results/launch.ts';
import type { Run } from '../phases/run.ts';
import type { Tool } from '../tools/tool.ts';

export const DEFAULT_CLUSTER = { taskQueue: 'harnessie', leaseSeconds: 30 } as const;

/** How a run's jobs came out. */
export type Execution =
  | { readonly kind: 'ended'; readonly passed: boolean; readonly reached: readonly string[] }
  | { readonly kind: 'refused'; readonly phase: string; readonly halt: Halt }
  /** They go on without this process. */
  | { readonly kind: 'detached' };

export interface ClusterClient {
  /** Cautions about the files that workers will not get. */
  describeLeftOut(run: Run): Promise<string[]>;
  /** Starts a session, or attaches to the open one, and takes its work back. `tools` are those that are not built in. */
  execute(run: Run, launch: Launch, tools: readonly Tool[]): Promise<Execution>;
  /** Cancels the open session and takes its work back. With a halt, the session is still open. */
  withdraw(run: Run): Promise<Halt | undefined>;
  close(): Promise<void>;
}

export interface Cluster {
  /** What this process was told. With an `address`, a new run goes to the cluster. */
  readonly choice: Partial<ClusterChoice>;
  connect(choice: ClusterChoice): Promise<ClusterClient>;
}
