import { expect, test } from 'vitest';
import { findLocalPorts, findUnreached, listMissingLines, listMissingModules, namesPath } from './symptoms.ts';

test.each([
  ['request failed, reason: getaddrinfo EAI_AGAIN packages.example.org', { host: 'packages.example.org' }],
  ['[The network allowlist refused: api.example.org:443. Only', { host: 'api.example.org' }],
  ['socket.gaierror: [Errno -3] Temporary failure in name resolution', {}],
  ['getaddrinfo EAI_AGAIN nowhere.invalid', undefined],
  ["expected undefined to equal 'ENOTFOUND'", undefined],
  ['Failed to resolve import "./a.js"', undefined],
])('the network in: %s', (output, unreached) => expect(findUnreached(output)).toEqual(unreached));

test('ports, paths and packages are read only from lines that miss them', () => {
  expect(findLocalPorts('connect ECONNREFUSED 127.0.0.1:5432\nlistening on localhost:80')).toEqual([5432]);
  const lines = listMissingLines("Running target/debug/a\nError: Cannot find module '../src/client'");
  expect(['target', 'src/client.js'].map((path) => namesPath(lines, path))).toEqual([false, true]);
  const output =
    "Cannot find module './own'\nCannot find package '@a/b/c'\nNo module named 'x.y'\nsh: 1: jest: not found";
  expect(listMissingModules(output)).toEqual(['@a/b', 'x', 'jest']);
});
