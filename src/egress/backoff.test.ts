import { expect, test } from 'vitest';
import { endpointWith } from '../../test/fixtures/endpoint.ts';
import type { Failure } from '../core/model.ts';
import { nextWait } from './backoff.ts';

function waits(cause: Failure['cause'], { brief = false, retryAfterMs = 0 } = {}) {
  const failure: Failure = { kind: 'failure', cause, detail: '', billed: 'nothing', retryAfterMs };
  const all: number[] = [];
  for (let waitedMs = 0; ; ) {
    const wait = nextWait(failure, endpointWith(), { retries: all.length, waitedMs, brief });
    if (wait === undefined) return all;
    all.push(wait);
    waitedMs += wait;
  }
}

test('waits grow, and end within retry_seconds', () => {
  const all = waits('outage');
  expect(all.length).toBeGreaterThanOrEqual(5);
  expect(all).toEqual(all.toSorted((a, b) => a - b));
  expect(all.reduce((sum, wait) => sum + wait)).toBeLessThanOrEqual(30_001);
});

test.each(['auth', 'rejected', 'overflow'] as const)('%s is never retried', (cause) => {
  expect(waits(cause)).toEqual([]);
});

test('a timeout, or an endpoint with a fallback, is retried twice', () => {
  expect([waits('timeout').length, waits('outage', { brief: true }).length]).toEqual([2, 2]);
});

test('Retry-After is believed for fifteen minutes in all, unless a fallback is at hand', () => {
  expect(waits('rate_limit', { retryAfterMs: 400_000 })).toEqual([400_000, 400_000]);
  expect(waits('rate_limit', { retryAfterMs: 400_000, brief: true })).toEqual([]);
});
