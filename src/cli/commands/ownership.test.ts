import fs from 'node:fs';
import { join } from 'node:path';
import { Command } from 'commander';
import { expect, test, vi } from 'vitest';
import { writeConfig } from '../../../test/support/config-files.ts';
import { explainOwnership, releaseClaims } from '../../app/project/ownership.ts';
import { printJson } from '../terminal.ts';
import { addOwnership } from './ownership.ts';

vi.mock('../terminal.ts', async (original) => ({ ...(await original<object>()), printJson: vi.fn() }));

function makeRoot() {
  const root = writeConfig({
    'OWNERSHIP.yaml': 'lanes: {operator: [frozen/*]}\nfiles:\n  a: al\n  b: al\n  door: bo\n',
    'workspace/frozen/k': '',
  });
  fs.symlinkSync('frozen', join(root, 'workspace/door'));
  return root;
}

test('the JSON has the nine keys in order, for the path that a link leads to', async () => {
  const program = new Command().option('--root <dir>');
  addOwnership(program);
  const args = ['--root', makeRoot(), 'ownership', './door//k', '--agent', 'implementer', '--json'];
  await program.parseAsync(args, { from: 'user' });
  expect(Object.entries(vi.mocked(printJson).mock.calls[0]?.[0] ?? {})).toEqual([
    ['agent', 'implementer'],
    ['allowed', false],
    ['owner', 'operator'],
    ['path', 'frozen/k'],
    ['pattern', 'frozen/*'],
    ['reason', expect.stringContaining('frozen/*')],
    ['remedy', 'operator_reassignment'],
    ['schema_version', 1],
    ['source', 'operator_lane'],
  ]);
});

test('a bad path, agent or ledger is refused, and a mistyped role is pointed out', () => {
  const root = makeRoot();
  for (const path of ['', '.', '../a', '/a']) expect(() => explainOwnership(root, path, 'al')).toThrow(/workspace/);
  expect(() => explainOwnership(root, 'a', ' ')).toThrow(/agent's name/);
  expect(() => explainOwnership(writeConfig({ 'OWNERSHIP.yaml': 'x: 1' }), 'a', 'al')).toThrow(/invalid/);
  expect(explainOwnership(root, 'a', 'implementor').doubts.join()).toContain('implementer');
});

test('release takes a claimed link by its own name, and nothing when one path is bad', () => {
  const root = makeRoot();
  expect(() => releaseClaims(root, ['a', '../b'])).toThrow(/workspace/);
  expect(releaseClaims(root, ['./a', 'door', 'c']).map(({ owner }) => owner)).toEqual(['al', 'bo', null]);
  expect(fs.readFileSync(join(root, 'OWNERSHIP.yaml'), 'utf8')).toMatch(/\nfiles:\n {2}b: al\n$/);
});
