import { expect, test } from 'vitest';
import { watchForStalls } from './stalls.ts';

/** A letter is a refusal of that kind, and a dot is a call that worked. */
test.each([
  [['aaaa'], 0],
  [['aaa', 'aaa'], 0],
  [['aaa', 'aa', 'a'], 3],
  [['a', 'a', 'a'], 3],
  [['a', 'a.', 'a'], 0],
  [['a', 'b', 'a'], 0],
])('the turns %j are stuck at turn %i', (turns, expected) => {
  const watch = watchForStalls();
  const at = turns.findIndex((turn) => {
    watch.afterTurn({ stop: 'tool_use', calls: [...turn], text: '' });
    return [...turn].some((content) => watch.afterCall('tool', { ok: content === '.', content }));
  });
  expect(at + 1).toBe(expected);
});
