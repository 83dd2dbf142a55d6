import type { Project } from '../core/project.ts';
import type { Admission } from '../sandbox/sandbox.ts';
import type { Recorder } from '../store/recorder.ts';
import type { Objects } from '../workspace/workspace.ts';
import type { Tool } from './tool.ts';

/** All that `dispatch` needs, shared by every conversation of a run. */
export interface Toolbox {
  readonly record: Recorder;
  readonly project: Project;
  readonly signal: AbortSignal;
  readonly tools: ReadonlyMap<string, Tool>;
  readonly objects: Objects;
  /** The run's owner-only folder, for forks and for what a restore replaced. */
  readonly scratch: string;
  /** The real workspace, which every fork comes from. */
  readonly workspaceRoot: string;
  /** The harness's own folders, which no command may see. */
  readonly privateFolders: readonly string[];
  /** Probes on first use. */
  sandbox(): Promise<Admission>;
}
