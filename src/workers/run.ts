import type { Workdir } from '../change/workdir.ts';
import type { Workflow } from '../core/workflow.ts';
import type { Egress } from '../egress/egress.ts';
import type { Memory } from '../memory/memory.ts';
import type { Protection } from '../policy/authority/protection.ts';
import type { Toolbox } from '../tools/toolbox.ts';

/** A run's record and files, without its models. It is wired in app/. */
export interface RunFiles extends Toolbox {
  readonly id: string;
  /** The folder that holds `runs/`. */
  readonly home: string;
  /** The real workspace. */
  readonly workdir: Workdir;
}

/** Everything that one process needs to work on one run. */
export interface Run extends RunFiles {
  readonly workflow: Workflow;
  readonly goal: string;
  readonly protection?: Protection;
  readonly egress: Egress;
  /** Whether another run has approved a maiden voyage with this fingerprint. */
  wasApproved(fingerprint: string): Promise<boolean>;
  /** Absent in a run on a checkout, which has no project. */
  readonly memory?: Memory;
}
