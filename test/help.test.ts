/** Help, suggestions and completion. */
import { execFileSync, spawnSync } from 'node:child_process';
import fs from 'node:fs';
import { split } from 'shlex';
import { expect, test } from 'vitest';
import { buildProgram } from '../src/cli/program.ts';
import { CLI, exits, makeFolder } from './support/project.ts';

const names = buildProgram()
  .commands.map((command) => command.name())
  .filter((name) => name !== '__complete');

test.each(names)('%s has a group, and examples that parse', async (name) => {
  const open = () => {
    const program = buildProgram();
    const command = program.commands.find((each) => each.name() === name);
    if (!command) throw new Error(name);
    return { program, command };
  };
  let help = '';
  const { command } = open();
  command.configureOutput({ writeOut: (text) => (help += text) }).outputHelp();
  expect(command.helpGroup()).not.toBe('');
  const examples = help.split('Examples:\n')[1]?.trim().split('\n') ?? [];
  expect(examples.length).toBeGreaterThan(0);
  for (const example of examples) {
    const { program, command } = open();
    let reached = false;
    command.action(() => {
      reached = true;
    });
    await program.parseAsync(split(example.replace(/ >.*/, '')).slice(1), { from: 'user' });
    expect(reached, example).toBe(true);
  }
});

test.each([[['valdate']], [['help', 'valdate']], [['--root', '.', 'Validate']]])(
  '%j gets a suggestion',
  async (args) => {
    expect(exits(await makeFolder().cli(...args), 2).stderr).toContain('Did you mean validate?');
  },
);

function makeShellFolder() {
  const project = makeFolder();
  project.write({
    'runs/20260101-000000-AAAAAA/events.jsonl': '',
    'runs/2026 $(touch x)/events.jsonl': '',
    'other/runs/20270101-000000-BBBBBB/events.jsonl': '',
    'bin/harnessie': `#!/bin/sh\nexec node '${CLI}' "$@"\n`,
  });
  fs.chmodSync(project.path('bin/harnessie'), 0o755);
  return { cwd: project.root, env: { ...project.env, PATH: `${project.path('bin')}:${project.env.PATH}` } };
}

test.each([
  ['appr', ['approve', 'approve-maiden', 'approve-plan']],
  ['run x --approve-i', ['--approve-interactive']],
  ['resume x --interrupted ""', ['rerun', 'skip']],
  ['report --raw 2', ['20260101-000000-AAAAAA']],
  ['--root other audit ""', ['20270101-000000-BBBBBB', 'last']],
  ['run ""', []],
])('bash completes: harnessie %s', (line, expected) => {
  const script = `eval "$(harnessie completion bash)"; COMP_WORDS=(harnessie ${line})
    COMP_CWORD=$((\${#COMP_WORDS[@]} - 1)); _harnessie; echo "\${COMPREPLY[@]}"`;
  expect(execFileSync('bash', ['-c', script], { ...makeShellFolder(), encoding: 'utf8' }).trim()).toBe(
    expected.join(' '),
  );
});

test.runIf(spawnSync('fish', ['--version']).status === 0)('fish completes run ids, and otherwise files', () => {
  const script = 'harnessie completion fish | source; complete -C "harnessie audit "; complete -C "harnessie run ot"';
  const found = execFileSync('fish', ['-c', script], { ...makeShellFolder(), encoding: 'utf8' });
  expect(
    found
      .trim()
      .split('\n')
      .map((line) => line.split('\t')[0]),
  ).toEqual(['20260101-000000-AAAAAA', 'last', 'other/']);
});
