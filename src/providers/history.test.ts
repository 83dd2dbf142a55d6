import fc from 'fast-check';
import { expect, test } from 'vitest';
import { connect, replyOf } from '../../test/support/brain-client.ts';
import { LIVE_PROVIDERS } from '../core/providers.ts';

const text = fc.oneof(
  fc.string(),
  fc.constantFrom('', ' \n', 'cut \ud83d', '\udc00', 'call00001', 'a', 'x'.repeat(80)),
);
const call = fc.record({ id: text, name: text, args: fc.dictionary(text, text), malformed: fc.boolean() });
const exchange = fc.record({
  turn: fc.record({ text, calls: fc.array(call, { maxLength: 3 }), stop: fc.constant('tool_use') }),
  replies: fc.array(fc.record({ ok: fc.boolean(), content: text }), { maxLength: 4 }),
  note: fc.option(text, { nil: undefined }),
});

test.each(LIVE_PROVIDERS)('%s accepts any history, and its prefix holds', async (provider) => {
  const { model, send } = await connect({ text: 'ok' }, { provider });
  const sent = () =>
    JSON.stringify(model.requests.at(-1)?.body.messages ?? model.requests.at(-1)?.body.input).replaceAll(
      ',"cache_control":{"type":"ephemeral"}',
      '',
    );
  const property = fc.asyncProperty(
    text,
    text,
    fc.array(exchange, { minLength: 1, maxLength: 5 }),
    async (system, task, history) => {
      replyOf(await send({ system, task, history: history.slice(0, -1) }));
      const earlier = sent().slice(0, -1);
      replyOf(await send({ system, task, history }));
      expect(sent().slice(0, earlier.length)).toBe(earlier);
      expect(model.requests.at(-1)?.step).toBe(history.length);
    },
  );
  await fc.assert(property, { seed: 7, numRuns: 60 });
});
