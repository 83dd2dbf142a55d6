/** How to start an outside agent headless, so that it asks the gateway and nothing else. */

import type { Effort, Endpoint } from '../core/model.ts';
import type { LiveProvider } from '../core/providers.ts';

/** What an agent is told of its surroundings, as it sees them from inside the sandbox. */
export interface Surroundings extends Pick<Endpoint, 'modelId' | 'contextWindow' | 'maxTokens'> {
  /** The gateway's origin, with no path. */
  readonly url: string;
  /** It opens nothing. */
  readonly key: string;
  readonly provider: LiveProvider;
  /** Absent for a model that has no such dial. */
  readonly effort?: Effort;
  readonly home: string;
  readonly workspace: string;
}

/** The task arrives on standard input. */
export interface Invocation {
  readonly args: readonly string[];
  readonly env: Readonly<Record<string, string>>;
  /** By their paths below the home folder, which is otherwise empty. */
  readonly homeFiles?: Readonly<Record<string, string>>;
}

export interface Preset {
  /** Looked for on the operator's PATH. */
  readonly program: string;
  /** The command that installs it from its makers. */
  readonly install: string;
  /** The one that it speaks best comes first. */
  readonly speaks: readonly LiveProvider[];
  /** What it leaves in a workspace, in gitignore's syntax. */
  readonly litter: readonly string[];
  /** Paths at the top of a workspace that it would take code from, whatever it is told. It cannot see them. */
  readonly hidden?: readonly string[];
  invoke(surroundings: Surroundings): Invocation;
}
