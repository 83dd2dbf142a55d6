import { basename } from 'node:path';
import type { Command } from 'commander';
import { quote } from 'shlex';
import { type Answer, type Context, makeContext } from '../answer.ts';
import { answerWith } from '../command.ts';
import { type Line, print, toned } from '../terminal.ts';
import { showPath } from '../wording.ts';

export function addDemo(program: Command): void {
  const command = program.command('demo').description('watch a scripted model fix a real bug; it needs no key');
  answerWith(command, demo);
}

async function demo({ json }: Context): Promise<Answer> {
  const { prepareDemo } = await import('../../app/demo.ts');
  const { runWorkflow } = await import('../../app/run.ts');
  const { supervise } = await import('../supervise.ts');
  const { answerAudit } = await import('../audit-view.ts');
  const say = (lines: readonly Line[]): void => print(json ? [] : lines);
  const project = prepareDemo();
  const program = nameProgram();
  const context = makeContext(project.root, json, program);
  say([
    toned('strong', 'Harnessie demo: a small Node project has a bug, and an agent is asked to fix it.'),
    'The model is scripted, and so are its reports and its verdict. The sandbox, the tests, the gate and the log are real.',
    `Project: ${project.root}`,
    '',
  ]);

  const run = await supervise(context, (supervision) => runWorkflow({ ...supervision, ...project }));
  const runId = run.data.run_id;
  const data = { ...run.data, root: project.root };
  if (run.exit !== 0 || !runId) return { ...run, data };
  say([...(run.lines ?? []), '', toned('strong', 'The audit:')]);

  const audit = await answerAudit(project.root, runId, { timeline: !json });
  const audited = { ...data, status: audit.exit === 0 ? data.status : audit.data.status, audit: audit.data };
  const lines = [
    ...(audit.lines ?? []),
    '',
    `The fixed code, the log and the proofs are in ${project.root}`,
    context.pasteable(`  Look again: harnessie report ${runId}`),
    `  Start your own: ${program} init my-project`,
  ];
  return { exit: audit.exit, data: audited, lines };
}

/** `npm start` runs the demo before anything is installed, so `harnessie` may not be a command yet. */
function nameProgram(): string {
  const script = process.argv[1] ?? '';
  return basename(script) === 'harnessie' ? 'harnessie' : `node ${quote(showPath(script))}`;
}
