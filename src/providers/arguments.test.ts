import fc from 'fast-check';
import { expect, test } from 'vitest';
import { WRITE_FILE } from '../../test/support/brain-client.ts';
import { readArguments } from './arguments.ts';

const read = (sent) => readArguments(sent, WRITE_FILE.parameters, new Set());

test.each([
  ['', {}],
  ['null', {}],
  [JSON.stringify('{"path":"a"}'), { path: 'a' }],
  [
    { lines: '[1,"2"]', mode: '7', append: 'False' },
    { lines: [1, 2], mode: 7, append: false },
  ],
  [
    { path: '1', content: '{"a":[1]}' },
    { path: '1', content: '{"a":[1]}' },
  ],
  [
    { path: null, mode: null, owner: null, unknown: null },
    { path: null, owner: null, unknown: null },
  ],
  [
    { mode: '1.5', append: 'yes', lines: '[1' },
    { mode: '1.5', append: 'yes', lines: '[1' },
  ],
  [{ mode: '9007199254740993' }, { mode: '9007199254740993' }],
])('%j is read as %j', (sent, meant) => {
  expect(read(sent)).toEqual(meant);
});

test('arguments nested past the limit are malformed', () => {
  expect(read(`{"a":${'['.repeat(2000)}${']'.repeat(2000)}}`)).toBeUndefined();
});

test('whole arguments are kept exactly, and no cut of them is completed', () => {
  const property = fc.property(fc.oneof(fc.string(), fc.json()), fc.nat(), (content, at) => {
    const wire = JSON.stringify({ path: 'a', content });
    expect(read(wire)).toEqual({ path: 'a', content });
    expect(read(wire.slice(0, 1 + (at % (wire.length - 1))))).toBeUndefined();
  });
  fc.assert(property, { seed: 7 });
});
