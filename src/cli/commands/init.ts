import { resolve } from 'node:path';
import type { Command } from 'commander';
import { type Answer, type Context, makeContext } from '../answer.ts';
import { answerWith } from '../command.ts';
import { judgeFindings, type Readiness } from '../findings.ts';
import { toned } from '../terminal.ts';
import { showPath } from '../wording.ts';

export function addInit(program: Command): void {
  const command = program
    .command('init')
    .description('write a working project')
    .argument('[path]', 'its folder', '.')
    .option('--force', 'replace files that exist')
    .option('--no-verify', 'skip the readiness check');
  answerWith(command, init);
}

async function init(context: Context, [path]: [string], options: { force?: true; verify: boolean }): Promise<Answer> {
  const { initProject } = await import('../../app/project/init.ts');
  const root = resolve(context.root, path);
  const project = makeContext(showPath(root), context.json);
  const { written, kept, testCommand, notes, ...made } = initProject({ root, force: options.force });
  const readiness = options.verify ? await checkReadiness(project) : undefined;
  const ready = readiness?.ready ?? true;
  const next = ready ? made.next : project.pasteable('harnessie doctor');
  const checked = ready ? 'ready' : 'not_ready';
  const status = readiness ? checked : 'written';
  const checks = readiness?.checks ?? [];
  const data = { status, root, written, kept, test_command: testCommand ?? null, notes, checks, next };
  const lines = [
    toned('strong', `Project in ${root}`),
    ...written.map((file) => `  wrote  ${file}`),
    ...kept.map((file) => `  kept   ${file}`),
    '',
    ...notes.map((note) => `- ${note}`),
    '',
    ...(readiness ? [...readiness.lines, ''] : []),
    ...(ready ? [] : ['Not ready. Mend what is marked ✗.']),
    `Next: ${next}`,
  ];
  return { exit: ready ? 0 : 1, data, lines };
}

async function checkReadiness(project: Context): Promise<Readiness> {
  const { examineProject } = await import('../../app/project/doctor.ts');
  return judgeFindings(await examineProject({ root: project.root, env: process.env, fresh: true }), project);
}
