import { execFileSync } from 'node:child_process';
import { readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { makeFolder, toolBench } from '../../../test/support/tool-bench.ts';
import { TOOL_NAMES } from '../../config/tools/names.ts';
import { refuse } from '../../core/refusal.ts';
import { makeSieve } from '../../policy/secrets/sieve.ts';
import { BUILTIN_TOOLS, memoryTools } from './all.ts';

const FILE_TOOLS = {
  read_file: {},
  list_files: {},
  search_files: { pattern: 'x' },
  write_file: { content: 'y' },
  edit_file: { old_text: 'x', new_text: 'y' },
};

test('roles and effects are those of the v1 formats, and no schema takes unknown arguments', () => {
  const sieve = () => makeSieve({ keys: [], allow: [] });
  const tools = [...BUILTIN_TOOLS, ...memoryTools({ root: makeFolder({}), runId: 'r', parallelPhases: [], sieve })];
  const facts = tools.map(({ name, roles, effect }) => `${name} ${roles.map(([r]) => r).join('')} ${effect}`);
  expect(facts.sort()).toEqual([
    'accept_task w read',
    'ask_operator o read',
    'decline_task w read',
    'edit_file w write',
    'expire_fact w write',
    'list_files owve read',
    'read_file owve read',
    'recall_facts owve read',
    'request_change w read',
    'request_paths w read',
    'run_shell wve execute',
    'save_fact w write',
    'search_files owve read',
    'submit_answer o read',
    'submit_exam e read',
    'submit_packets o read',
    'submit_verdict v read',
    'task_complete owve read',
    'write_file w write',
  ]);
  for (const { parameters } of tools) expect(parameters.additionalProperties).toBe(false);
  expect(tools.map(({ name }) => name).sort()).toEqual([...TOOL_NAMES].sort());
});

describe.each(Object.entries(FILE_TOOLS))('%s', (name, args) => {
  test('stays in the jail and out of unreadable paths, also through a link', async () => {
    const { root, call } = toolBench({ 'secret/a': 'x' });
    const outside = join(makeFolder({ a: 'x' }), 'a');
    symlinkSync(outside, join(root, 'out'));
    symlinkSync('secret/a', join(root, 'alias'));
    expect((await call(name, { ...args, path: 'out' })).error).toBe('workspace_jail_escape');
    expect((await call(name, { ...args, path: 'alias' })).error).toBe('protected_path');
    expect(readFileSync(outside, 'utf8')).toBe('x');
  });

  test('fails on a pipe or an impossible path without naming the host', async () => {
    const { root, call } = toolBench({ file: 'x' });
    execFileSync('mkfifo', [join(root, 'pipe')]);
    for (const path of ['pipe', 'file/below', name === 'write_file' ? 'folder/' : 'missing']) {
      const { error, text } = await call(name, { ...args, path });
      expect(error).toBe('tool_exception');
      expect(text).not.toContain(root);
    }
  });
});

test.each(['write_file', 'edit_file'])('a refused %s changes and sights nothing', async (name) => {
  const { call, bytes, sightings } = toolBench({ a: 'x' }, { write: async () => refuse('protected_path', 'No.') });
  expect((await call(name, { ...FILE_TOOLS[name], path: 'a' })).error).toBe('protected_path');
  expect([String(bytes('a')), sightings.size]).toEqual(['x', 0]);
});

test('the consent and completion tools return controls', async () => {
  const { call } = toolBench();
  expect((await call('accept_task', {})).control).toEqual({ kind: 'accept', note: '' });
  expect((await call('task_complete', { report: 'r' })).control).toEqual({ kind: 'complete', report: 'r' });
  const { control } = await call('decline_task', { reason: 'r', counter_proposal: 'c' });
  expect(control).toEqual({ kind: 'decline', reason: 'r', counter: 'c' });
});
