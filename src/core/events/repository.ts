/** Events of a run that starts from a git checkout and ends in a branch. */

/** `paths` names some of the `changed` paths. */
export interface SomePaths {
  changed: number;
  paths: readonly string[];
}

export interface RepositoryEvents {
  repository_opened: {
    commit: string;
    /** The run that this one follows up, or the name of the commit that it was told to start from. */
    follows?: string;
    ref?: string;
    /** What qualified the work of the earlier runs on the branch. */
    earlier_warnings?: readonly { run: string; text: string }[];
    checks: readonly string[];
    unprotected: readonly string[];
    /** The uncommitted changes that the work builds on, and the others. */
    carried: SomePaths;
    left_out: SomePaths;
  };
  /** Changes that were judged and are not in the branch, such as those to the operator's ignored files. */
  changes_withheld: SomePaths;
  /** `files` names some of the `changed` files. The counts leave out the operator's uncommitted changes. */
  branch_created: {
    branch: string;
    /** The earlier run's branch, if it was to be extended and could not be. */
    instead_of?: string;
    tip: string;
    changed: number;
    added: number;
    removed: number;
    files: readonly { path: string; added: number; removed: number }[];
    /** The hooks that `git commit` would have run. */
    hooks?: readonly string[];
  };
}
