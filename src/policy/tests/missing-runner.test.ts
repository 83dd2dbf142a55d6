import { expect, test } from 'vitest';
import { findMissingRunner } from './missing-runner.ts';

test.each([
  ['pytest', 127, '/bin/sh: 1: pytest: not found', '', 'pytest'],
  ['npm test', 127, '> jest\r\nsh: jest: command not found\r\n', '', 'jest'],
  ['python3 -m pytest', 1, '/usr/bin/python3: No module named pytest', '', 'pytest'],
  ['make test', 2, 'make: cargo: No such file or directory\nmake: *** [Makefile:2: test] Error 127', '', 'cargo'],
  ['.venv/bin/tox', 127, 'sh: 1: .venv/bin/tox: not found', '', '.venv/bin/tox'],
  ['pytest', 127, 'sh: 1: pytest: not found', '+import pytest', 'pytest'],
  ['./check.sh', 127, 'sh: 1: ./check.sh: not found', '', undefined],
  ['npm test', 127, 'sh: 1: invented: not found', '+"test": "invented"', undefined],
  ['python3 -m shop', 1, '/usr/bin/python3: No module named shop', '', undefined],
  ['npm test', 1, 'lookup: user: not found', '', undefined],
])('%s, exit %i, %j', (command, exitCode, output, added, runner) => {
  expect(findMissingRunner({ command, exitCode, output }, added)).toBe(runner);
});
