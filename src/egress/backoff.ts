import type { Endpoint, Failure } from '../core/model.ts';

const FIRST_WAIT_MS = 500;
const LONGEST_WAIT_MS = 60_000;
/** A server that names its own wait is believed for this long in all. */
const ANNOUNCED_PATIENCE_MS = 15 * 60_000;
const MAX_RETRIES = 100;
/** With a fallback at hand, or a server that never answered, a long wait only delays the remedy. */
const BRIEF_RETRIES = 2;

export interface Patience {
  readonly retries: number;
  readonly waitedMs: number;
  readonly brief: boolean;
}

export function isPassing({ cause }: Failure): boolean {
  return cause === 'rate_limit' || cause === 'outage' || cause === 'timeout' || cause === 'unreachable';
}

/** How long to wait before the same request goes to the same endpoint again, or nothing when it should not. */
export function nextWait(
  failure: Failure,
  endpoint: Endpoint,
  { retries, waitedMs, brief }: Patience,
): number | undefined {
  const costly = failure.cause === 'timeout';
  if (!isPassing(failure) || retries >= (brief || costly ? BRIEF_RETRIES : MAX_RETRIES)) return undefined;
  const patience = endpoint.retrySeconds * 1000;
  const backoff = Math.min(LONGEST_WAIT_MS, FIRST_WAIT_MS * 2 ** retries) * (0.75 + Math.random() / 4);
  const announced = failure.retryAfterMs ?? 0;
  if (announced > backoff) {
    return waitedMs + announced <= Math.max(patience, brief ? 0 : ANNOUNCED_PATIENCE_MS) ? announced : undefined;
  }
  return waitedMs + backoff <= patience ? Math.ceil(backoff) : undefined;
}
