import fc from 'fast-check';
import { expect, test } from 'vitest';
import { makeContext } from './answer.ts';
import { encodeJson, sanitise } from './sanitise.ts';

const ACTIVE = ['\x1b', '\x07', '\r', '\n', '\b', '\x7f', '\x9b', '\x9d', '\u202e', '\u2066', '\u200f', '\u2028'];
const text = fc.string({ unit: fc.constantFrom(...ACTIVE, '[', ']', '3', ';', 'm', 'é', '\\', '"') });

test('nothing that acts on a terminal survives, as text or as JSON', () => {
  fc.assert(
    fc.property(text, (value) => {
      for (const character of ACTIVE) expect(sanitise(value) + encodeJson(value)).not.toContain(character);
      expect(JSON.parse(encodeJson(value))).toBe(value);
    }),
    { seed: 1 },
  );
});

test('colour is dropped, other controls are shown, and ordinary text is kept', () => {
  expect(sanitise('\x1b[1;31mnot ok\x1b[0m \x1b[2J')).toBe('not ok \\u001b[2J');
  expect(sanitise('שלום 日本語 👩‍💻')).toBe('שלום 日本語 👩‍💻');
});

test('advice keeps the root, and only where a command starts', () => {
  const { pasteable } = makeContext('a $& b', false);
  expect(pasteable('Mend it, then: harnessie runs')).toBe("Mend it, then: harnessie --root 'a $& b' runs");
  expect(pasteable("harnessie validate 'my harnessie flow.yaml'")).toBe(
    "harnessie --root 'a $& b' validate 'my harnessie flow.yaml'",
  );
  expect(makeContext('.', false).pasteable('harnessie runs')).toBe('harnessie runs');
});
