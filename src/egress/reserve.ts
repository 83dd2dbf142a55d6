import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { type Halt, pause } from '../core/halt.ts';
import { type Endpoint, hasUnknownCost, type TierName } from '../core/model.ts';
import { committed } from '../core/spend.ts';
import type { StepKey } from '../core/steps.ts';
import {
  OUT_OF_BUDGET,
  type Reservation,
  remaining,
  reserveWithin,
  smallestOutput,
  worstCase,
} from '../policy/models/budget.ts';
import type { Egress } from './egress.ts';

const POLL_MS = 100;

export interface Need {
  readonly key: StepKey;
  readonly phase: string;
  readonly tier: TierName;
  readonly endpoint: Endpoint;
  readonly inputTokens: number;
}

export interface Held extends Reservation {
  readonly kind: 'held';
  /** Call it once the request's real cost is in the log. */
  release(): void;
}

/** Logs a request's worst case before it is sent, so that it stays counted if the process dies. */
export async function reserve(egress: Egress, need: Need): Promise<Held | Halt> {
  const { key, phase, tier, endpoint, inputTokens } = need;
  // A reservation on another machine may be a dead worker's, so the wait for one has an end.
  const patientUntil = egress.shared ? Date.now() + endpoint.timeoutSeconds * 1000 : 0;
  for (;;) {
    let held: Held | undefined;
    let others: Promise<unknown>[] = [];
    await egress.record
      .commit(({ spend }) => {
        const fit = reserveWithin(remaining(egress.ceiling, committed(spend)), endpoint, inputTokens);
        const elsewhere = Date.now() < patientUntil && spend.reserved.size > (spend.reserved.has(key) ? 1 : 0);
        others = elsewhere ? [sleep(POLL_MS)] : [...egress.inFlight];
        // Requests in flight rarely use all that they hold, so waiting beats a smaller turn.
        if (!fit || (fit.maxOutput < endpoint.maxTokens && others.length > 0)) return [];
        held = { kind: 'held', ...fit, release: track(egress.inFlight) };
        return [
          {
            kind: 'budget_reserved',
            key,
            phase,
            tier,
            usd: fit.usd,
            tokens: fit.tokens,
            max_output: fit.maxOutput,
            cost_unknown: hasUnknownCost(endpoint) || undefined,
          },
        ];
      })
      .catch((error: unknown) => {
        held?.release();
        throw error;
      });
    if (held) return held;
    if (others.length === 0) return outOfBudget(egress, need);
    await waitForAny(others, egress.signal);
  }
}

async function waitForAny(others: readonly Promise<unknown>[], signal: AbortSignal): Promise<void> {
  signal.throwIfAborted();
  const over = new AbortController();
  await Promise.race([...others, once(signal, 'abort', { signal: over.signal })]).finally(() => over.abort());
  signal.throwIfAborted();
}

function track(inFlight: Set<Promise<unknown>>): () => void {
  let settle = (): void => {};
  const request = new Promise<void>((resolve) => {
    settle = resolve;
  });
  inFlight.add(request);
  return () => {
    inFlight.delete(request);
    settle();
  };
}

function outOfBudget({ ceiling, record }: Egress, { endpoint, inputTokens }: Need): Halt {
  const left = remaining(ceiling, committed(record.state.spend));
  const least = worstCase(endpoint, inputTokens, smallestOutput(endpoint));
  const lacksTokens = least.tokens > left.tokens;
  const shortfall = lacksTokens
    ? `${least.tokens} tokens, and ${Math.max(0, left.tokens)} of ${ceiling.maxTokens} are left`
    : `$${least.usd.toFixed(4)}, and $${Math.max(0, left.usd).toFixed(4)} of $${ceiling.maxUsd} is left`;
  return pause('budget', {
    summary: `${OUT_OF_BUDGET}: the next request could take ${shortfall}`,
    advice: { kind: lacksTokens ? 'raise_tokens' : 'raise_usd' },
  });
}
