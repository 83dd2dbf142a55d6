/** Events of the operations on a workspace, and of their undoing. */

export interface WorkspaceEvents {
  /** The workspace as it was found. `paths` names some of the `changed` paths that the operator edited. */
  workspace_adopted: { namespace: string; tree: string; changed: number; paths: readonly string[] };
  operation_start: {
    namespace: string;
    operation: string;
    tree: string;
    /** The only path that a file tool can write. */
    only?: string;
    /** A blob that lists the paths that a command cannot write. */
    fenced?: string;
    /** A blob that lists the only paths that a landing writes. */
    reach?: string;
    /** What it is, when it can reach beyond the workspace, where a restore does not undo it. */
    external?: string;
  };
  operation_end: { namespace: string; tree: string };
  /** An interrupted operation was undone. `saved` is the folder that holds what the restore replaced. */
  workspace_restored: { namespace: string; tree: string; changed: number; paths: readonly string[]; saved?: string };
  /** A networked command wrote in dependency folders, which no tree covers. */
  dependencies_changed: { phase: string; command: string; changed: number; paths: readonly string[] };
  /** Refused changes were undone. */
  changes_undone: { phase: string; operation: string; changed: number; paths: readonly string[]; saved?: string };
  /** An interrupted operation cannot be undone, because another run has used the workspace since. */
  operation_abandoned: { namespace: string; step: string };
  operator_action: { action: string; phase?: string; step?: string; record?: string };
}
