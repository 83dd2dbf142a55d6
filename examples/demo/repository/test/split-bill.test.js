import assert from 'node:assert/strict';
import { test } from 'node:test';
import { splitBill } from '../src/split-bill.js';

test('an even bill splits evenly', () => {
  assert.deepEqual(splitBill(900, 3), [300, 300, 300]);
});

test('no two shares differ by more than a cent', () => {
  const shares = splitBill(1003, 4);
  assert.ok(Math.max(...shares) - Math.min(...shares) <= 1, `the shares are ${shares}`);
});

test('the shares add up to the total', () => {
  assert.deepEqual(splitBill(1000, 3).toSorted(), [333, 333, 334]);
});
