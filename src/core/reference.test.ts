import { expect, test } from 'vitest';
import { newCode, newRunId } from './reference.ts';

test('a code ends in the weighted sum of its digits', () => {
  expect([newCode([1, 0, 0, 0, 1]), newCode([0, 0, 0, 0, 24])]).toEqual(['100016', '0000YP']);
});

test('run ids hold the local time and sort by age, within a second too', () => {
  const ids = [0, 2, 400, 999, 1000].map((ms) => newRunId(new Date(2030, 0, 2, 3, 4, 5, ms)));
  expect(ids[0]).toMatch(/^20300102-030405-[0-9A-Y]{6}$/);
  expect(ids.toSorted()).toEqual(ids);
});
