import type { Workdir } from '../change/workdir.ts';
import type { Workflow } from '../core/workflow.ts';
import type { Toolbox } from '../tools/toolbox.ts';
import type { AgentServices } from '../workers/services.ts';
/** A run's record and files, without its models. */
export interface RunFiles extends Toolbox {
  readonly id: string;
  /** The folder that holds `runs/`. */
  readonly home: string;
  /** The real workspace, or the fork that stands for it. */
  readonly workdir: Workdir;
}

/** What the phases of a workflow use. The rooms below this one take only their own part of it. */
export interface Run extends RunFiles, AgentServices {
  readonly workflow: Workflow;
  readonly goal: string;
  /** Logs the operator's letters that wait on this machine. On a cluster they go straight to the log. */
  collectMail?(): Promise<void>;
  /** Whether another run has approved a maiden voyage with this fingerprint. */
  wasApproved(fingerprint: string): Promise<boolean>;
}
