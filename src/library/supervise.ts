/** Joins a caller's callbacks and signal to one piece of work. Nothing here outlasts the call. */

import { errorMessage } from '../core/problem.ts';
import type { Preview, Supervision } from '../run/options.ts';
import { parseVariables } from '../run/variables.ts';
import { toPublicError } from './errors.ts';
import { HarnessieError } from './public-error.ts';
import type { ResumeOptions } from './public-options.ts';
import type { RunStart } from './public-results.ts';
import { playScript } from './scripted.ts';
import { listStartWarnings } from './warnings.ts';

type Options = Pick<ResumeOptions, 'signal' | 'onEvent' | 'onStart' | 'env' | 'passEnv' | 'setup' | 'models'>;

export async function supervise<T>(options: Options, work: (supervision: Supervision) => Promise<T>): Promise<T> {
  const { signal, onEvent, onStart, env = process.env, models } = options;
  if (signal?.aborted) {
    throw new HarnessieError('aborted', 'The signal was aborted before anything started.', { cause: signal.reason });
  }
  const stop = new AbortController();
  // `AbortSignal.any` holds its sources weakly on Node 20, where an `AbortSignal.timeout` could be collected unfired.
  const abort = (): void => stop.abort(signal?.reason);
  signal?.addEventListener('abort', abort);
  let runId: string | undefined;
  let thrown: { cause: unknown } | undefined;
  const fail = (cause: unknown): void => {
    thrown ??= { cause };
    stop.abort(new Error('a callback failed'));
  };
  // Events are heard in the middle of an append to the log, which an exception must not cut short.
  const tell = <Value>(callback: ((value: Value) => unknown) | undefined, value: () => Value): void => {
    try {
      if (callback && !thrown) Promise.resolve(callback(value())).catch(fail);
    } catch (cause) {
      fail(cause);
    }
  };
  try {
    const adaptModels = typeof models === 'object' ? await playScript(models) : undefined;
    const result = await work({
      env: { ...env },
      variables: parseVariables(options.passEnv),
      setup: options.setup,
      signal: stop.signal,
      adaptModels,
      scripted: adaptModels !== undefined,
      onEvent: (event) => tell(onEvent, () => JSON.parse(JSON.stringify(event))),
      onPreview(preview: Preview): void {
        runId = preview.runId;
        if (adaptModels && preview.live) throw new Error('the script did not replace every model');
        tell(onStart, () => toStart(preview));
      },
    });
    if (!thrown) return result;
  } catch (error) {
    if (!thrown) throw toPublicError(error, runId);
  } finally {
    signal?.removeEventListener('abort', abort);
  }
  throw new HarnessieError('callback', `Your callback failed: ${errorMessage(thrown.cause)}`, { ...thrown, runId });
}

function toStart(preview: Preview): RunStart {
  const { runId, live, ceiling } = preview;
  return { runId, scripted: !live, ...ceiling, warnings: listStartWarnings(preview) };
}
