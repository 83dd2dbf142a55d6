import type { Checkout, Supplies } from '../change/services.ts';
import type { Halt } from '../core/halt.ts';
import type { Brain } from '../core/model.ts';
import type { Problem } from '../core/problem.ts';
import type { Project } from '../core/project.ts';
import type { Workflow } from '../core/workflow.ts';
import type { Run } from '../phases/run.ts';
import type { Tool } from '../tools/tool.ts';
import type { Toolbox } from '../tools/toolbox.ts';

/** Agents work in the project's own workspace, with its ledger and its memory. */
interface ProjectMode {
  readonly kind: 'project';
}

/** `workspaceRoot` is never written: work starts from the stored tree `base`. There is no ledger and no memory. */
interface CheckoutMode extends Checkout {
  readonly kind: 'checkout';
  readonly unreadable: Toolbox['unreadable'];
}

/** Where a run works. */
export interface Place {
  /** The folder that holds `runs/`. */
  readonly home: string;
  readonly project: Project;
  readonly workspaceRoot: string;
  /** Besides the built-in ones. */
  readonly tools?: readonly Tool[];
  readonly mode: ProjectMode | CheckoutMode;
  readonly supplies?: Supplies;
  /** The secret values among its variables and environment files. */
  readonly secrets?: readonly string[];
  /** Answers in place of every endpoint. */
  readonly brain?: Brain;
}

/** What a launch resolves to in this process. */
export interface Setup extends Place {
  readonly workflow: Workflow;
  readonly warnings: readonly Problem[];
  /** What the operator should know before anything is spent. */
  readonly cautions?: readonly string[];
  /** Runs once every phase has passed, before the run is recorded as done. It must be safe to repeat. */
  deliver?(run: Run): Promise<Halt | undefined>;
  release?(): void;
}
