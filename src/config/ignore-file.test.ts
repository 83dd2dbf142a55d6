import { join } from 'node:path';
import { expect, test } from 'vitest';
import { writeConfig } from '../../test/support/config-files.ts';
import { loadUnreadable } from './ignore-file.ts';

test('rules hold in any case and with any line ends, and one file cannot undo another', () => {
  const root = writeConfig({
    '.harnessieignore': '\ufeff.env*\r\n# keys\r\n\r\n!.env.example\r\nkeys/\r\n/top\r\n*.pem\r\ncaf\u00e9\r\n',
    'workspace/.harnessieignore': '!.env\nown\n',
  });
  const { matches, patterns } = loadUnreadable([root, join(root, 'workspace'), join(root, 'absent')]);
  const hidden = ['.env', 'a/.ENV.local', 'a/keys/b', 'top', 'own', 'a\nb/c\n.pem', 'cafe\u0301', '.../a.pem'];
  const open = ['', '.env.example', 'keys', 'a/top', '...'];
  expect([...hidden, ...open].filter((path) => matches(path, false))).toEqual(hidden);
  expect(matches('keys', true)).toBe(true);
  expect(patterns).toHaveLength(8);
});

test('a file that cannot be read stops the caller', () => {
  const root = writeConfig({ '.harnessieignore': Buffer.from('\ufeff.env', 'utf16le') });
  expect(() => loadUnreadable([root])).toThrow(/cannot be read/);
});
