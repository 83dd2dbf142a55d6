import fc from 'fast-check';
import { join } from 'shlex';
import { expect, test } from 'vitest';
import { admitCommand } from './shell-allowlist.ts';

const admit = (command) => admitCommand(['ls', 'grep'], command);

test.each([
  ['rm private-name', 'command_not_allowlisted'],
  ['./ls', 'command_not_allowlisted'],
  ['ls ..', 'argument_jail_escape'],
  ['ls "/private-name"', 'argument_jail_escape'],
  ['ls ../private-name', 'argument_jail_escape'],
  ['ls a/../b', 'argument_jail_escape'],
  ['ls "private-name', 'bad_arguments'],
  ["ls $'\\0'", 'bad_arguments'],
  [' ', 'bad_arguments'],
])('%s is refused as %s, without its arguments', (command, error) => {
  expect(admit(command).error).toBe(error);
  expect(admit(command).detail).not.toContain('private-name');
});

test('only unquoted shell syntax earns a note', () => {
  for (const command of ['ls | grep a', 'ls *.ts', 'ls > a', 'ls\nls']) expect(admit(command).note).toMatch(/no shell/);
  for (const command of ['grep "a|b" c', "grep '$x' a\\;b\n"]) expect(admit(command).note).toBeUndefined();
  expect(admit('cd a && ls').detail).toMatch(/no shell/);
});

test('quoted words arrive unchanged', () => {
  const property = fc.property(fc.array(fc.stringMatching(/^[a-c '"|*\\]*$/)), (words) => {
    expect(admit(join(['ls', ...words])).argv).toEqual(['ls', ...words]);
  });
  fc.assert(property, { seed: 1 });
});

test('double quotes keep their POSIX meaning', () => {
  expect(admit(String.raw`grep "it's \"a\" \\ \d$" ""`).argv).toEqual(['grep', String.raw`it's "a" \ \d$`, '']);
});
