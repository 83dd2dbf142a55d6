import { expect, onTestFinished, test, vi } from 'vitest';
import { classifyStatus } from './failure.ts';

const classify = (status, error, headers = {}) =>
  classifyStatus(status, JSON.stringify({ error }), new Headers(headers));

test.each([
  [400, { message: 'unknown model' }, 'rejected'],
  [401, { message: 'bad key' }, 'auth'],
  [400, { message: 'API key not valid.' }, 'auth'],
  [400, { code: 'context_length_exceeded' }, 'overflow'],
  [400, { message: 'prompt is too long: 210000 tokens > 200000 maximum' }, 'overflow'],
  [400, { type: 'exceed_context_size_error' }, 'overflow'],
  [500, { message: 'no user query found in messages' }, 'overflow'],
  [413, {}, 'overflow'],
  [429, { message: 'Too many tokens, please wait.' }, 'rate_limit'],
  [429, { code: 'insufficient_quota' }, 'rejected'],
  [429, { message: 'You exceeded your current quota. Please retry in 20s.' }, 'rate_limit'],
  [429, { message: 'Request too large for model on tokens per min' }, 'overflow'],
  [402, {}, 'rejected'],
  [408, {}, 'timeout'],
  [529, { type: 'overloaded_error' }, 'outage'],
])('%i %j is %s and free', (status, error, cause) => {
  expect(classify(status, error)).toMatchObject({ cause, billable: false });
});

test('a gateway timeout may be billed', () => {
  expect(classify(504, {})).toMatchObject({ cause: 'timeout', billable: true });
});

test('an error wrapped in an array is read', () => {
  const body = JSON.stringify([{ error: { message: 'Slow down.', details: [{ retryDelay: '20s' }] } }]);
  expect(classifyStatus(429, body, new Headers())).toMatchObject({
    detail: 'HTTP 429: Slow down.',
    retryAfterMs: 20_000,
  });
});

test.each([
  [{ 'retry-after': '1.5' }, 1500],
  [{ 'retry-after': '2', 'retry-after-ms': '250' }, 250],
  [{ 'retry-after': 'Thu, 01 Jan 2026 00:00:30 GMT' }, 30_000],
  [{ 'retry-after': 'Wed, 01 Jan 2025 00:00:00 GMT' }, 0],
  [{ 'retry-after': 'soon' }, undefined],
  [{ 'retry-after': '-1' }, undefined],
  [{}, undefined],
])('%j asks for a wait of %s ms', (headers, wait) => {
  vi.setSystemTime('2026-01-01T00:00:00Z');
  onTestFinished(() => void vi.useRealTimers());
  expect(classify(429, {}, headers).retryAfterMs).toBe(wait);
});
