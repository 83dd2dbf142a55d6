import type { ClusterChoice } from '../cluster/cluster.ts';
import type { PluginReceipt, ServerReceipt } from '../core/events.ts';
import type { Brain } from '../core/model.ts';
import type { Problem } from '../core/problem.ts';
import type { Project } from '../core/project.ts';
import type { Workflow } from '../core/workflow.ts';
import type { Run } from '../phases/run.ts';
import type { Protection } from '../policy/authority/protection.ts';
import type { KeyPrint } from '../policy/secrets/prints.ts';
import type { Tool } from '../tools/tool.ts';
import type { Toolbox } from '../tools/toolbox.ts';

/** Where a run works. */
export interface Place {
  /** The folder that holds `runs/`. */
  readonly home: string;
  readonly project: Project;
  readonly workspaceRoot: string;
  /** Besides the built-in ones. */
  readonly tools?: readonly Tool[];
  /** With this, `workspaceRoot` is never written: work starts from the stored tree `base`, and there is no ledger. */
  readonly checkout?: {
    readonly base: string;
    /** The commit that the work starts from, where there is one. */
    readonly commit?: string;
    readonly unreadable: Toolbox['unreadable'];
  };
}

/** What a launch resolves to in this process. */
export interface Setup extends Place {
  readonly workflow: Workflow;
  readonly warnings: readonly Problem[];
  /** What the operator should know before anything is spent. */
  readonly cautions?: readonly string[];
  /** Binds every worker, besides each phase's `verify.protect`. */
  readonly protection?: Protection;
  /** Answers in place of every endpoint. */
  readonly brain?: Brain;
  /** Runs once every phase has passed, before the run is recorded as done. It must be safe to repeat. */
  deliver?(run: Run): Promise<void>;
  release?(): void;
}

export const LAUNCH_KEY = '(launch)';

/** What a run was started with. It is recorded, so that resume needs only the run's id. */
export interface Launch {
  /** The workflow's path, or for a run without a file, its name. */
  readonly workflow: string;
  readonly goal: string;
  readonly approvalPolicy?: string;
  readonly cluster?: ClusterChoice;
  readonly plugins?: readonly PluginReceipt[];
  readonly servers?: readonly ServerReceipt[];
  /** Of every configured key that the run has had, so that its readers withhold them too. */
  readonly keyPrints?: readonly KeyPrint[];
}
