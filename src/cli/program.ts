import fs from 'node:fs';
import { Command } from 'commander';
import { packagePath } from '../core/package-path.ts';
import { addArbitrate } from './commands/arbitrate.ts';
import { addAudit } from './commands/audit.ts';
import { addBoundary } from './commands/boundary.ts';
import { addClean } from './commands/clean.ts';
import { addCluster } from './commands/cluster.ts';
import { addCompletion } from './commands/completion.ts';
import { addDemo } from './commands/demo.ts';
import { addDiff } from './commands/diff.ts';
import { addDo } from './commands/do.ts';
import { addDoctor } from './commands/doctor.ts';
import { addEval } from './commands/eval.ts';
import { addInbox } from './commands/inbox.ts';
import { addInit } from './commands/init.ts';
import { addMaiden } from './commands/maiden.ts';
import { addManifests } from './commands/manifests.ts';
import { addMcp } from './commands/mcp.ts';
import { addMerge } from './commands/merge.ts';
import { addOwnership } from './commands/ownership.ts';
import { addPlan } from './commands/plan.ts';
import { addPr } from './commands/pr.ts';
import { addReport } from './commands/report.ts';
import { addResume } from './commands/resume.ts';
import { addRun } from './commands/run.ts';
import { addRuns } from './commands/runs.ts';
import { addSteering } from './commands/steer.ts';
import { addUi } from './commands/ui.ts';
import { addValidate } from './commands/validate.ts';
import { addVerify } from './commands/verify.ts';
import { arrangeHelp } from './help.ts';
import { block, printAside, printVerbatim } from './terminal.ts';

/** In the order of the help. Each loads its part of app/ only when it is chosen. */
const COMMANDS = [
  addDo,
  addMerge,
  addPr,
  addVerify,
  addRun,
  addResume,
  addSteering,
  addDemo,
  addInit,
  addDoctor,
  addValidate,
  addEval,
  addCompletion,
  addUi,
  addRuns,
  addReport,
  addAudit,
  addDiff,
  addBoundary,
  addInbox,
  addArbitrate,
  addMaiden,
  addPlan,
  addOwnership,
  addManifests,
  addClean,
  addMcp,
  addCluster,
];

export function buildProgram(): Command {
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
  arrangeHelp(program);
  return program;
}
