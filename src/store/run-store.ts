import type { RunEvent } from '../core/events.ts';
import type { Head } from './seal.ts';

export interface Append {
  readonly events: readonly RunEvent[];
  /** A step's result, stored owner-only under the hash that its last event names. */
  readonly result?: { readonly hash: string; readonly json: string };
  /** The whole placeholder map, when it has grown. It is durable before any of the events. */
  readonly map?: string;
}

/** One run's durable record, opened for writing. It reports every event, old or new, to the listener that opened it. */
export interface RunStore {
  /**
   * Calls `build` once the listener has seen every earlier event, and lets no other append come between. All of its
   * events count, or none. Resolves when they are durable.
   */
  append(build: () => Append): Promise<void>;
  /** Throws when the result is missing or does not match its hash. */
  readResult(hash: string): Promise<string>;
  /** Where several processes issue placeholders: the number that every one of them gives this value. */
  numberFor?(value: string): number;
  readMap(): Promise<string | undefined>;
  /** A file for the operator, named relative to the run's folder. */
  writeArtifact(name: string, content: string): Promise<void>;
  /** The last event so far. */
  head(): Head;
  /** Seals the log and gives up the run. */
  close(): Promise<void>;
}
