import { expect, test } from 'vitest';
import { dropColour, hasColour } from './colour.ts';

test.each([
  ['\x1b[1;32mgreen\x1b[0m', 'green'],
  ['\x1b[38:2::10:20:30mtrue\x1b[m', 'true'],
  ['\x1b[01;31m\x1b[Kgrep\x1b[m\x1b[K', 'grep'],
  ['\x9b31mtput\x1b(B\x1b[m', 'tput'],
  ['\x1b[3\x1b[0m1mnested', '␛[31mnested'],
  [String.raw`'\x1b[32m' in source, and a[32m`, String.raw`'\x1b[32m' in source, and a[32m`],
])('%j becomes %j', (given, plain) => {
  expect(dropColour(given)).toBe(plain);
  expect(hasColour(plain)).toBe(false);
});
