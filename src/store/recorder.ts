/** The one writer of a run's record, and the resume primitive. */

import type { LoggedEvent, RunEvent } from '../core/events.ts';
import { isHalt } from '../core/halt.ts';
import { sha256 } from '../core/hash.ts';
import { emptyState, foldEvent, type RunState } from '../core/state.ts';
import type { RunStore } from './run-store.ts';
import type { Head } from './seal.ts';

export interface Step {
  readonly key: string;
  /** Holds an event back until the step ends, to be logged together with its result. */
  emit(event: RunEvent): void;
}

export interface Recorder {
  /** Folded from every event so far. */
  readonly state: RunState;
  /** Logs events now. Outside `once`, a resume would log them again. */
  emit(...events: RunEvent[]): Promise<void>;
  /** Decides on the current state and logs the outcome, with no other event between the two. */
  commit(decide: (state: RunState) => readonly RunEvent[]): Promise<void>;
  /**
   * Gives the recorded result for a key, or does the work and records it. A pause is not recorded, so that resume
   * does the work again. Results must survive JSON.
   */
  once<T>(key: string, work: (step: Step) => Promise<T> | T): Promise<T>;
  /** Records a result for a key, in place of any earlier one. */
  put(key: string, value: unknown, events: readonly RunEvent[]): Promise<void>;
  recall<T>(key: string): Promise<T | undefined>;
  /** Writes a file for the operator in the run's folder, and gives the hash of what was written. */
  saveArtifact(name: string, content: string): Promise<string>;
  head(): Head;
  close(): Promise<void>;
}

export type Listener = (event: LoggedEvent, state: RunState) => void;

/** `listener` hears new events only. */
export async function openRecorder(
  openStore: (onEvent: (event: LoggedEvent) => void) => Promise<RunStore>,
  listener?: Listener,
): Promise<Recorder> {
  const state = emptyState();
  let live = false;
  let closing: Promise<void> | undefined;
  const store = await openStore((event) => {
    foldEvent(state, event);
    if (live) listener?.(event, state);
  });
  live = true;

  const commit: Recorder['commit'] = (decide) => store.append(() => ({ events: decide(state) }));

  async function put(key: string, value: unknown, events: readonly RunEvent[]): Promise<void> {
    const json = JSON.stringify({ value });
    const hash = sha256(json);
    const keyed = (events.length > 0 ? events : [{ kind: 'step' } as const]).map((event, at, all) => ({
      ...event,
      key,
      result: at === all.length - 1 ? hash : undefined,
    }));
    await store.append(() => ({ events: keyed, result: { hash, json } }));
  }

  async function recall<T>(key: string): Promise<T | undefined> {
    const hash = state.steps.get(key);
    return hash === undefined ? undefined : JSON.parse(await store.readResult(hash)).value;
  }

  return {
    state,
    commit,
    put,
    recall,
    emit: (...events: RunEvent[]): Promise<void> => commit(() => events),
    async once<T>(key: string, work: (step: Step) => Promise<T> | T): Promise<T> {
      if (state.steps.has(key)) return (await recall<T>(key)) as T;
      const events: RunEvent[] = [];
      const value = await work({ key, emit: (event) => void events.push(event) });
      if (isHalt(value) && !value.final) await commit(() => events.map((event) => ({ ...event, key })));
      else await put(key, value, events);
      return value;
    },
    async saveArtifact(name: string, content: string): Promise<string> {
      await store.writeArtifact(name, content);
      return sha256(content);
    },
    head: (): Head => store.head(),
    close: (): Promise<void> => (closing ??= store.close()),
  };
}
