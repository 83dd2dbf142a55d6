import type { Command } from 'commander';
import type { Answer, Context } from '../answer.ts';
import { answerWith } from '../command.ts';
import { judgeFindings } from '../findings.ts';

export function addDoctor(program: Command): void {
  const command = program.command('doctor').description('check Node, the sandbox, the config, keys and each endpoint');
  answerWith(command, doctor);
}

async function doctor(context: Context): Promise<Answer> {
  const { examineProject } = await import('../../app/project/doctor.ts');
  const findings = await examineProject({ root: context.root, env: process.env });
  const { ready, checks, lines } = judgeFindings(findings, context);
  const data = { status: ready ? 'ready' : 'not_ready', checks };
  const verdict = ready ? 'Ready.' : context.pasteable('Not ready. Mend what is marked ✗, then: harnessie doctor');
  return { exit: ready ? 0 : 1, data, lines: [...lines, '', verdict] };
}
