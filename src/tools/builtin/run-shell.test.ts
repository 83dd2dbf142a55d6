import { expect, test } from 'vitest';
import { toolBench } from '../../../test/support/tool-bench.ts';

const run = (command, context) => toolBench({}, context).call('run_shell', { command });

test('any is a real shell, and a list is not', async () => {
  expect((await run('echo a | tr a b; exit 3')).text).toBe('exit=3\nb\n');
  expect((await run('echo a | tr a b', { grant: { shell: ['echo'] } })).text).toMatch(
    /^exit=0\na \| tr a b\n\n\[There is no shell/,
  );
  expect((await run('ls', { grant: { shell: ['echo'] } })).error).toBe('command_not_allowlisted');
});

test('a timeout and what was undone follow the output', async () => {
  const execute = async () => ({ kind: 'finished', exitCode: 137, output: 'part', timedOut: true, notice: 'Undone.' });
  expect((await run('slow', { execute })).text).toMatch(/^exit=137\npart\n\[.*time limit.*\]\n\[Undone\.\]$/);
});

test('a command that no system could start is refused', async () => {
  for (const command of [' ', 'echo \0', `echo ${'é'.repeat(70_000)}`]) {
    expect((await run(command)).error).toBe('bad_arguments');
  }
});

test('passes are folded for a worker, unless it asks for them', async () => {
  const command = `seq -f '\x1b[32mok\x1b[0m %g reads a number' 200`;
  const as = async (role, args) =>
    (await toolBench({}, { grant: { role, shell: 'any' } }).call('run_shell', args)).text;
  expect(await as('worker', { command })).toBe('exit=0\n[200 passes folded. full=true shows them.]\n');
  const whole = [
    as('worker', { command, full: true }),
    as('worker', { command: `${command} | grep number` }),
    as('verifier', { command }),
    as('examiner', { command }),
  ];
  for (const text of await Promise.all(whole)) expect(text.match(/reads a number/g)).toHaveLength(200);
});
