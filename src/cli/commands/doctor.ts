import fs from 'node:fs';
import { join } from 'node:path';
import type { Command } from 'commander';
import type { Finding } from '../../app/project/doctor.ts';
import { OperatorError } from '../../core/problem.ts';
import type { Answer, Context } from '../answer.ts';
import { answerWith } from '../command.ts';
import { judgeFindings } from '../findings.ts';
import { addRepositoryFlags, type RepositoryFlags, toRequest } from './do.ts';
import { addAgentFlags } from './goal-flags.ts';
import { addSupplyFlags } from './run-flags.ts';

export function addDoctor(program: Command): void {
  const command = program
    .command('doctor')
    .description('check the sandbox, the models, and a project or what do would use; it spends nothing')
    .optionsGroup('In a plain repository, as for do:')
    .option('--models <file>', 'a models.yaml');
  answerWith(addSupplyFlags(addAgentFlags(addRepositoryFlags(command))).optionsGroup('Options:'), doctor);
}

async function doctor(context: Context, _: [], flags: RepositoryFlags): Promise<Answer> {
  const { ready, checks, lines } = judgeFindings(await examine(context, flags), context);
  const data = { status: ready ? 'ready' : 'not_ready', checks };
  const verdict = ready ? 'Ready.' : context.pasteable('Not ready. Mend what is marked ✗, then: harnessie doctor');
  return { exit: ready ? 0 : 1, data, lines: [...lines, '', verdict] };
}

async function examine({ root }: Context, flags: RepositoryFlags): Promise<Finding[]> {
  const { env } = process;
  const { findRepositoryHome } = await import('../../workspace/git/repository.ts');
  if (fs.existsSync(join(root, 'config/models.yaml')) || findRepositoryHome(root) === undefined) {
    if (flags.agent ?? flags.agentCommand) {
      const message =
        "--agent and --agent-command are for a plain git repository. A project's agents are those that its files name.";
      throw new OperatorError('usage', message, { next: 'harnessie doctor' });
    }
    const { examineProject } = await import('../../app/project/doctor.ts');
    return examineProject({ root, env });
  }
  const { completeRequest } = await import('../../app/do/request.ts');
  const { examineRepository } = await import('../../app/do/doctor.ts');
  const { listenForStop } = await import('../supervise.ts');
  const { request, notes } = await completeRequest(root, env, await toRequest(flags), {});
  return [
    ...notes.map((detail): Finding => ({ check: 'flags', status: 'note', detail })),
    ...(await examineRepository({ folder: root, env, request, signal: listenForStop() })),
  ];
}
