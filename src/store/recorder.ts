/** The one writer of a run's record, and the resume primitive. All that it puts under `runs/` passes the sieve. */

import type * as z from 'zod';
import type { LoggedEvent, RunEvent } from '../core/events.ts';
import { isHalt } from '../core/halt.ts';
import { sha256 } from '../core/hash.ts';
import { mapStrings } from '../core/map-strings.ts';
import { OperatorError } from '../core/problem.ts';
import { emptyState, type RunState } from '../core/state.ts';
import type { StepKey } from '../core/steps.ts';
import { type Boundary, type BoundaryOptions, openBoundary, SECRETS_ONLY } from './boundary.ts';
import { foldInto } from './fold.ts';
import type { Append, RunStore } from './run-store.ts';
import type { Head } from './seal.ts';

/** Fields that hold only the harness's own names and hashes. Replay looks things up by them, so they stay exact. */
const STRUCTURAL =
  /^(kind|key|result|step|namespace|tree|base|identity|fenced|reach|run_id|ref|phases?|agent|proofs?|proposal|staged_workspace|fingerprint|\w*sha256)$/;

export interface Step {
  readonly key: StepKey;
  /** Holds an event back until the step ends, to be logged together with its result. */
  emit(event: RunEvent): void;
}

export interface Recorder {
  /** Folded from every event so far. */
  readonly state: RunState;
  /** A placeholder that its sieve issues is saved with the next append, before anything can use it. */
  readonly boundary: Boundary;
  /**
   * Until this is called only secrets are withheld. Once on, the boundary stays on for the run.
   * A later call learns the placeholders that other processes have issued: make it while no append is on its way.
   */
  raiseBoundary(options: BoundaryOptions): Promise<void>;
  /** Logs events now. Outside `once`, a resume would log them again. */
  emit(...events: RunEvent[]): Promise<void>;
  /** Decides on the current state and logs the outcome, with no other event between the two. */
  commit(decide: (state: RunState) => readonly RunEvent[]): Promise<void>;
  /**
   * Gives the recorded result for a key, or does the work and records it. A pause is not recorded, so that resume
   * does the work again. Results must survive JSON, and are read back through `schema`. They are kept verbatim and owner-only, outside `runs/`.
   */
  once<T>(key: StepKey, schema: z.ZodType<T>, work: (step: Step) => Promise<NoInfer<T>> | NoInfer<T>): Promise<T>;
  /** Logs events, unless they were logged under this key before. */
  emitOnce(key: StepKey, ...events: RunEvent[]): Promise<void>;
  /** Records a result for a key, in place of any earlier one. */
  put<T>(key: StepKey, schema: z.ZodType<T>, value: NoInfer<T>, events: readonly RunEvent[]): Promise<void>;
  recall<T>(key: StepKey, schema: z.ZodType<T>): Promise<T | undefined>;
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
  const fold = foldInto(state);
  let boundary = SECRETS_ONLY;
  let live = false;
  let closing: Promise<void> | undefined;
  const store = await openStore((event) => {
    fold(event);
    if (live) listener?.(event, state);
  });
  live = true;

  const sift = (text: string): string => boundary.sieve.sift(text).text;

  function append(build: () => readonly RunEvent[], result?: Append['result']): Promise<void> {
    return store.append(() => {
      const events = mapStrings(build(), sift, (field) => STRUCTURAL.test(field));
      return { events, result, map: boundary.takeUnsaved() };
    });
  }

  async function write(key: StepKey, value: unknown, events: readonly RunEvent[]): Promise<void> {
    const json = JSON.stringify({ value });
    const hash = sha256(json);
    const keyed = (events.length > 0 ? events : [{ kind: 'step' } as const]).map((event, at, all) => ({
      ...event,
      key,
      result: at === all.length - 1 ? hash : undefined,
    }));
    await append(() => keyed, { hash, json });
  }

  async function recall<T>(key: StepKey, schema: z.ZodType<T>): Promise<T | undefined> {
    const hash = state.steps.get(key);
    if (hash === undefined) return undefined;
    const { value } = JSON.parse(await store.readResult(hash));
    return parseResult(key, schema, value);
  }

  async function once<T>(key: StepKey, schema: z.ZodType<T>, work: (step: Step) => Promise<T> | T): Promise<T> {
    if (state.steps.has(key)) return (await recall(key, schema)) as T;
    const events: RunEvent[] = [];
    const made = await work({ key, emit: (event) => void events.push(event) });
    // The first run goes on with just what a resume would read.
    const value = schema.parse(made);
    if (isHalt(value) && !value.final) await append(() => events.map((event) => ({ ...event, key })));
    else await write(key, value, events);
    return value;
  }

  async function raiseBoundary(options: BoundaryOptions): Promise<void> {
    // A file that cannot be read counts as a damaged map. A wrong key or an absent database can be mended.
    const text = await store.readMap().catch((error: unknown) => {
      if (error instanceof OperatorError) throw error;
      return '';
    });
    boundary = await openBoundary(options, state, { text, events: store.head().seq, numberFor: store.numberFor });
  }

  return {
    state,
    get boundary(): Boundary {
      return boundary;
    },
    raiseBoundary,
    put: async (key, schema, value, events): Promise<void> => write(key, schema.parse(value), events),
    emitOnce: async (key, ...events): Promise<void> => {
      if (!state.steps.has(key)) await write(key, undefined, events);
    },
    recall,
    commit: (decide): Promise<void> => append(() => decide(state)),
    emit: (...events: RunEvent[]): Promise<void> => append(() => events),
    once,
    async saveArtifact(name: string, content: string): Promise<string> {
      let text = '';
      await append(() => {
        text = sift(content);
        return [];
      });
      await store.writeArtifact(name, text);
      return sha256(text);
    },
    head: (): Head => store.head(),
    close: (): Promise<void> => (closing ??= store.close()),
  };
}

/** A result that does not fit is never taken for a missing one, because its step would then be done again. */
export function parseResult<T>(key: string, schema: z.ZodType<T>, value: unknown): T {
  const parsed = schema.safeParse(value);
  if (parsed.success) return parsed.data;
  const [{ path = [], message = '' } = {}] = parsed.error.issues;
  const fault = `${path.join('.')}: ${message}`;
  throw new OperatorError(
    'run.unreadable_step',
    `The recorded step ${key} has a result that this version cannot read (${fault}).`,
  );
}
