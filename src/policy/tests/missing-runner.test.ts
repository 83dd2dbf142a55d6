import { expect, test } from 'vitest';
import { findMissingRunner } from './missing-runner.ts';

test.each([
  ['pytest', 127, '/bin/sh: 1: pytest: not found', '', 'pytest'],
  ['npm test', 127, '> jest\r\nsh: jest: command not found\r\n', '', 'jest'],
  ['python3 -m pytest', 1, '/usr/bin/python3: No module named pytest', '', 'pytest'],
  ['make test', 2, 'make: cargo: No such file or directory\nmake: *** [Makefile:2: test] Error 127', '', 'cargo'],
  ['.venv/bin/tox', 127, 'sh: 1: .venv/bin/tox: not found', '', '.venv/bin/tox'],
  ['pytest', 127, 'sh: 1: pytest: not found', '+import pytest', 'pytest'],
  ['yarn jest', 1, 'yarn run v1.22.22\nerror Command "jest" not found. Did you mean "test"?\n', '', 'jest'],
  ['yarn jest', 1, 'Usage Error: Couldn\'t find a script named "jest".', '', 'jest'],
  ['yarn test', 127, 'command not found: jest', '', 'jest'],
  ['pnpm jest', 254, '\u2009ERR_PNPM_RECURSIVE_EXEC_FIRST_FAIL\u2009 Command "jest" not found', '', 'jest'],
  ['bun run jest', 1, 'error: Script not found "jest"', '', 'jest'],
  ['yarn test', 1, 'error Command "test" not found.', '', undefined],
  ['yarn test', 1, 'error Command "ava" not found.', '+"test": "yarn ava"', undefined],
  ['./check.sh', 127, 'sh: 1: ./check.sh: not found', '', undefined],
  ['npm test', 127, 'sh: 1: invented: not found', '+"test": "invented"', undefined],
  ['python3 -m shop', 1, '/usr/bin/python3: No module named shop', '', undefined],
  ['npm test', 1, 'lookup: user: not found', '', undefined],
])('%s, exit %i, %j', (command, exitCode, output, added, runner) => {
  expect(findMissingRunner({ command, exitCode, output }, added)).toBe(runner);
});
