/** What the operator changed when resuming a run. */

import type { Network } from '../workflow.ts';

/** Each is present if it changed, with the whole of its new value. */
export interface ChangedSettings {
  checks?: readonly string[];
  allow_network?: Network;
  allow_read?: readonly string[];
  include_ignored?: readonly string[];
  unprotect?: readonly string[];
  allow_failing?: readonly string[];
  exam?: boolean;
  /** Each by its name or its command. None means our own worker. */
  agents?: readonly string[];
  best_of?: number;
  plan?: boolean;
  tool_calls?: boolean;
  setup?: string;
  /** Only the names of the variables that are new or have another value. */
  env?: readonly string[];
}

export interface SettingsEvents {
  /** `revision` counts the run's changes. */
  settings_changed: { revision: number; settings: ChangedSettings };
}
