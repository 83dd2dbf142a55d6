import fs from 'node:fs';
import { Command, CommanderError } from 'commander';
import { packagePath } from '../core/package-path.ts';
import { errorMessage, OperatorError } from '../core/problem.ts';
import { deliver, makeContext } from './answer.ts';
import { addArbitrate } from './commands/arbitrate.ts';
import { addAudit } from './commands/audit.ts';
import { addBoundary } from './commands/boundary.ts';
import { addClean } from './commands/clean.ts';
import { addCluster } from './commands/cluster.ts';
import { addDemo } from './commands/demo.ts';
import { addDiff } from './commands/diff.ts';
import { addDo } from './commands/do.ts';
import { addDoctor } from './commands/doctor.ts';
import { addEval } from './commands/eval.ts';
import { addInbox } from './commands/inbox.ts';
import { addInit } from './commands/init.ts';
import { addMaiden } from './commands/maiden.ts';
import { addManifests } from './commands/manifests.ts';
import { addOwnership } from './commands/ownership.ts';
import { addPlan } from './commands/plan.ts';
import { addReport } from './commands/report.ts';
import { addResume } from './commands/resume.ts';
import { addRun } from './commands/run.ts';
import { addRuns } from './commands/runs.ts';
import { addValidate } from './commands/validate.ts';
import { addVerify } from './commands/verify.ts';
import { answerError } from './failure.ts';
import { block, outputLost, printAside, printVerbatim } from './terminal.ts';

/** In the order of the help. Each loads its part of app/ only when it is chosen. */
const COMMANDS = [
  addDo,
  addVerify,
  addDemo,
  addInit,
  addDoctor,
  addValidate,
  addRun,
  addResume,
  addRuns,
  addReport,
  addAudit,
  addDiff,
  addBoundary,
  addInbox,
  addArbitrate,
  addMaiden,
  addPlan,
  addClean,
  addOwnership,
  addManifests,
  addEval,
  addCluster,
];

function buildProgram(): Command {
  const { version } = JSON.parse(fs.readFileSync(packagePath('package.json'), 'utf8'));
  const program = new Command('harnessie')
    .description('Run agents in a sandbox, behind real checks, within a budget and on the record.')
    .version(version)
    .option('--root <dir>', "the project's folder; give it before the command", '.')
    .enablePositionalOptions()
    .exitOverride()
    .configureOutput({
      writeOut: printVerbatim,
      writeErr: (text: string): void => printAside(block(text, '')),
      outputError: (): void => {},
    });
  for (const add of COMMANDS) add(program);
  return program;
}

function explainUsage(error: CommanderError, program: Command): OperatorError {
  const command = program.commands.find((each) => each.name() === program.args[0]);
  const reason = error.code === 'commander.help' ? 'name a command' : error.message.replace(/^error: /, '');
  const option = error.code === 'commander.unknownOption' ? /--[\w-]+/.exec(reason)?.[0] : undefined;
  const hint = option === '--root' ? '--root goes before the command' : reason;
  return new OperatorError('usage', `Usage: ${hint}`, { next: `harnessie help ${command?.name() ?? ''}`.trim() });
}

function fail(error: unknown): void {
  const context = makeContext('.', process.argv.includes('--json'));
  deliver(answerError(error, context), context);
}

process.on('uncaughtException', (error) => {
  fail(error);
  process.exit();
});

const program = buildProgram();
try {
  await program.parseAsync();
} catch (error) {
  if (!(error instanceof CommanderError)) fail(error);
  else if (error.exitCode !== 0) fail(explainUsage(error, program));
}
if (outputLost.aborted && !process.exitCode) {
  printAside([`✗ The output could not be written in full: ${errorMessage(outputLost.reason)}`]);
  process.exitCode = 2;
}
