import { basename } from 'node:path';
import type { Command } from 'commander';
import { quote } from 'shlex';
import { type Answer, type Context, makeContext } from '../answer.ts';
import { answerWith } from '../command.ts';
import { type Line, print, toned } from '../terminal.ts';
import { showPath } from '../wording.ts';

export function addDemo(program: Command): void {
  const command = program
    .command('demo')
    .description('watch a scripted model turn a goal into a branch; it needs no key');
  answerWith(command, demo);
}

async function demo({ json }: Context): Promise<Answer> {
  const { prepareDemo } = await import('../../app/do/demo.ts');
  const { doGoal } = await import('../../app/do/do.ts');
  const { findRunHome } = await import('../../run/homes.ts');
  const { supervise } = await import('../supervise.ts');
  const { answerAudit } = await import('../audit-view.ts');
  const say = (lines: readonly Line[]): void => print(json ? [] : lines);
  const project = await prepareDemo();
  const program = nameProgram();
  const context = makeContext(project.root, json, program);
  say([
    toned('strong', 'Harnessie demo: a small git repository needs a bug fixed and a feature added.'),
    'The worker cheats at first. The tests pass its cheat, a hidden exam catches it, and it repairs the work.',
    'The model is scripted: its plan, exam, edits and verdicts are prepared. The sandbox, tests, gate and log are real.',
    `Repository: ${project.root}`,
    '',
    toned('strong', `$ harnessie do "${project.choices.goal}"`),
    '',
  ]);

  const run = await supervise(context, {}, (supervision) => doGoal(supervision, project.root, project.choices));
  const runId = run.data.run_id;
  const data = { ...run.data, root: project.root };
  if (run.exit !== 0 || !runId) return { ...run, data };
  say([...(run.lines ?? []), '', toned('strong', 'The audit:')]);

  const audit = await answerAudit(findRunHome(project.root, runId), runId, { timeline: false });
  const audited = { ...data, status: audit.exit === 0 ? data.status : audit.data.status, audit: audit.data };
  const lines = [
    ...(audit.lines ?? []),
    '',
    `The repository stays in ${project.root}`,
    context.pasteable(`  Every step: harnessie audit ${runId}`),
    context.pasteable(`  Look again: harnessie report ${runId}`),
    '  In a repository of your own: harnessie do "YOUR GOAL"',
    '',
    context.pasteable('See this run in a browser: harnessie ui'),
  ];
  return { exit: audit.exit, data: audited, lines };
}

/** `npm start` runs the demo before anything is installed, so `harnessie` may not be a command yet. */
function nameProgram(): string {
  const script = process.argv[1] ?? '';
  return basename(script) === 'harnessie' ? 'harnessie' : `node ${quote(showPath(script))}`;
}
