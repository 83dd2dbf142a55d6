import fs from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { findObstacle } from './obstacle.ts';
import { findAgentProgram } from './program.ts';

const top = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), 'harnessie-test-')));
afterAll(() => fs.rmSync(top, { recursive: true }));
const at = (path: string) => join(top, path);
const prepare = (path: string) => {
  fs.mkdirSync(dirname(at(path)), { recursive: true });
  return at(path);
};
const FILES = {
  'repo/node_modules/.bin/opencode': '#!/bin/sh\n',
  'repo/node_modules/.bin/node': '#!/bin/sh\n',
  'home/npm/lib/node_modules/codex/bin/codex.js': '#!/usr/bin/env node\n',
  'home/npm/bin/node': 'binary',
  'home/.local/share/claude/versions/2': 'binary',
  'home/venv/bin/aider': `#!${at('home/venv/bin/python')}\n`,
  'home/venv/pyvenv.cfg': '',
  'home/agent.js': '',
  'repo/agent.js': '',
};
for (const [path, text] of Object.entries(FILES)) fs.writeFileSync(prepare(path), text, { mode: 0o755 });
fs.symlinkSync(at('home/npm/lib/node_modules/codex/bin/codex.js'), prepare('home/npm/bin/codex'));
fs.symlinkSync(at('home/.local/share/claude/versions/2'), prepare('home/.local/bin/claude'));
fs.symlinkSync(at('repo/node_modules/.bin/opencode'), prepare('home/.local/bin/pi'));
const PATH = ['repo/node_modules/.bin', 'home/npm/bin', 'home/.local/bin'].map(at).join(':');
const search = { env: { PATH, HOME: at('home') }, workspace: at('repo') };
const preset = (name: string) => ({ kind: 'preset', name }) as const;
const command = (line: string) => ({ kind: 'command', command: line }) as const;

test.each([
  [preset('codex'), ['home/npm/bin', 'home/npm/bin/node', 'home/npm/lib/node_modules']],
  [preset('claude'), ['home/.local/bin', 'home/.local/share/claude/versions/2']],
  [command('A=1 ~/venv/bin/aider --yes'), ['home/venv', 'home/venv/bin/aider']],
  [command('cd src && anything'), []],
  [command('node agent.js'), []],
  [command('node ~/agent.js'), ['home/agent.js']],
  [command('node --no-warnings "../home/agent.js" --yes'), ['home/agent.js']],
])('%o is lent its installation and no more', (agent, lent) => {
  const program = findAgentProgram(agent, search);
  const readable = 'readable' in program ? program.readable.filter((path) => fs.existsSync(path)) : ['missing'];
  expect([...new Set(readable)].sort()).toEqual(lent.map(at));
});

test('a script outside the repository is named in full', () => {
  expect(findAgentProgram(command('A=1 node --no-warnings ~/agent.js -y'), search)).toMatchObject({
    shell: `A=1 node --no-warnings '${at('home/agent.js')}' -y`,
  });
});

test("a preset's interpreter is not the repository's", () => {
  expect(findAgentProgram(preset('codex'), search)).toMatchObject({
    argv: [at('home/npm/bin/node'), expect.anything()],
  });
});

const admission = { kind: 'admitted', sandbox: { name: 'bubblewrap' }, notes: [], enforcesHosts: true };
const grant = { phase: 'build', shell: 'any', deniedTools: ['save_fact'], approvedTools: [] };

test.each([
  [preset('claude'), {}, undefined],
  [preset('opencode'), {}, 'not on PATH outside the repository'],
  [preset('pi'), {}, 'not on PATH outside the repository'],
  [command('no-such-agent --yes'), {}, '"no-such-agent" is not on PATH'],
  [command('./no-such-agent'), {}, 'no program at'],
  [command('node agnet.js'), {}, 'no program at'],
  [command('node in-the-copy.js'), { hasOtherFiles: true }, undefined],
  [command('./in-the-copy'), { hasOtherFiles: true }, undefined],
  [command('node ~/agnet.js'), { hasOtherFiles: true }, 'no program at'],
  [command('node -r hook.js agent.js'), {}, undefined],
  [command('~/venv/bin/aider new.py'), {}, undefined],
  [preset('claude'), { admission: { ...admission, enforcesHosts: undefined } }, 'cannot lead it to the gateway'],
  [preset('claude'), { admission: { ...admission, lacksProc: true } }, '/proc'],
  [preset('claude'), { grant: { ...grant, shell: ['ls'] } }, 'list of programs'],
  [preset('claude'), { grant: { ...grant, deniedTools: ['run_shell'] } }, 'deny_tools'],
  [preset('claude'), { grant: { ...grant, approvedTools: ['write_file'] } }, 'approve_tools'],
])('%o under %o', (agent, changes, problem) => {
  const summary = findObstacle(agent, { ...search, admission, grant, ...changes })?.summary;
  expect(summary).toEqual(problem && expect.stringContaining(problem));
});
