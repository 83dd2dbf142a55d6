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
  [400, { message: 'Please reduce the length of the messages or completion.' }, 'overflow'],
  [400, { message: 'prompt token count of 9000 exceeds the limit of 8192' }, 'overflow'],
  [400, { message: 'Your request exceeded model token limit: 262144' }, 'overflow'],
  [400, { message: 'Input tokens exceed the configured limit' }, 'overflow'],
  [400, { message: 'Input prompt (2664 tokens) is too long and exceeds limit of 2048' }, 'overflow'],
  [400, { message: 'Prompt exceeds max length' }, 'overflow'],
  [400, { message: 'Range of input length should be [1, 30720]' }, 'overflow'],
  [422, { message: '`inputs` tokens + `max_new_tokens` must be <= 4096' }, 'overflow'],
  [400, { message: 'max_tokens exceeds the limit of 8192' }, 'rejected'],
  [503, { message: 'Too many tokens, please wait.' }, 'outage'],
  [413, {}, 'overflow'],
  [429, { message: 'Too many tokens, please wait.' }, 'rate_limit'],
  [429, { code: 'insufficient_quota' }, 'rejected'],
  [429, { message: 'You exceeded your current quota. Please retry in 20s.' }, 'rate_limit'],
  [429, { message: 'Request too large for model on tokens per min' }, 'overflow'],
  [402, {}, 'rejected'],
  [429, { details: { error_code: 'enforced_spend_limit_reached' } }, 'rejected'],
  [429, { details: { error_code: 'contract_spend_limit_reached' } }, 'rejected'],
  [429, { details: { error_code: 'ramp_limit_exceeded' } }, 'rate_limit'],
  [429, { details: [{ quotaId: 'GenerateRequestsPerDayPerProject', retryDelay: '9s' }] }, 'rejected'],
  [408, {}, 'timeout'],
  [529, { type: 'overloaded_error' }, 'outage'],
])('%i %j is %s and free', (status, error, cause) => {
  expect(classify(status, error)).toMatchObject({ cause, billed: 'nothing' });
});

test('a gateway timeout may be billed', () => {
  expect(classify(504, {})).toMatchObject({ cause: 'timeout', billed: 'all' });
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
