import { expect, test } from 'vitest';
import { endpointWith, replyOf, requestWith } from '../../test/support/brain-client.ts';
import { openBrain } from './brain.ts';

async function open(script, turnsTaken = 0) {
  const brain = await openBrain(endpointWith({ provider: 'mock', script }), { env: {}, turnsTaken });
  return async (who = {}, signal = new AbortController().signal) =>
    replyOf(await brain.send(requestWith({ caller: { ...requestWith().caller, ...who } }), signal));
}

const DONE = {
  kind: 'reply',
  turn: { text: 'done', calls: [], stop: 'end_turn' },
  usage: { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 },
  repairs: [],
};
const queue = [{ content: 'no', stopReason: 'refusal', inputTokens: 3 }, { tool: 'accept_task' }];

test('without a script it says done, for nothing', async () => {
  expect(await (await open(undefined))()).toEqual(DONE);
});

test('all roles share the queue until it runs out', async () => {
  const ask = await open({ conversations: [], queue });
  expect(await ask()).toMatchObject({ queued: true, turn: { stop: 'refusal' }, usage: { input: 3 } });
  expect((await ask({ role: 'verifier' })).turn).toMatchObject({
    stop: 'tool_use',
    calls: [{ id: 'call_2', args: {} }],
  });
  expect(await ask()).toEqual(DONE);
});

test('a resumed queue skips the turns already taken', async () => {
  const ask = await open({ conversations: [], queue }, 1);
  expect((await ask()).turn.calls[0]?.id).toBe('call_2');
});

test('the first matching conversation plays by step and leaves the queue alone', async () => {
  const conversations = [
    { when: { role: 'worker', attempt: 2 }, turns: [{ content: 'again' }] },
    { when: { role: 'worker' }, turns: [{ content: 'one' }, { content: 'two' }] },
  ];
  const ask = await open({ conversations, queue });
  expect((await ask({ attempt: 2 })).turn.text).toBe('again');
  expect(await ask({ step: 2 })).toEqual({ ...DONE, turn: { ...DONE.turn, text: 'two' } });
  expect(await ask({ step: 3 })).toEqual(DONE);
  expect((await ask({ role: 'verifier' })).turn.text).toBe('no');
});

test('an abort ends a scripted delay', async () => {
  const ask = await open({ conversations: [], queue: [{ delayMs: 1e9 }] });
  await expect(ask({}, AbortSignal.timeout(5))).rejects.toThrow(/abort/i);
});
