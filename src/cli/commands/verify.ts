import { type Command, Option } from 'commander';
import type { VerifyRequest } from '../../app/verify/inputs.ts';
import type { Answer, Context } from '../answer.ts';
import { answerWith } from '../command.ts';
import { answerError, describeProblem } from '../failure.ts';
import { printAside, setLiveLine, toned } from '../terminal.ts';
import { collect, parseCount } from './flag-values.ts';
import { allowHostOption } from './network-flags.ts';
import type { SupplyFlags } from './run-flags.ts';
import { addSupplyFlags } from './run-flags.ts';
import { noToolCallsOption } from './tool-calls-flag.ts';

type Options = Omit<VerifyRequest, 'checks' | 'workspace'> &
  Partial<Pick<VerifyRequest, 'workspace'>> &
  SupplyFlags & { readonly check?: string[]; readonly checks: boolean; readonly allowHost?: string[] };

export function addVerify(program: Command): void {
  const command = program
    .command('verify')
    .description('judge a change against claims, or review it for regressions')
    .option('--workspace <dir>', 'the folder to judge (default: here)')
    .option('--criteria <file>', 'what must be true; each Markdown list item is one claim')
    .option('--description <file>', "a pull request's description, to take the claims from")
    .option('--check <command>', 'must exit 0; repeatable (default: your test command)', collect)
    .addOption(new Option('--no-checks', 'run no test command').conflicts('check'))
    .option('--base <ref>', 'judge what has changed since the merge base with this branch or commit')
    .option('--allow-failing <name>', 'a test that fails on the base and may go on failing; repeatable', collect)
    .option('--unprotect <path>', 'approve a change to this test or runner setting of the base; repeatable', collect)
    .option('--no-exam', 'set no exam on the base')
    .option('--include-ignored <path>', 'judge with this path although git ignores it; repeatable', collect)
    .option('--report-dir <dir>', 'default: verify-reports/YYYYMMDD-HHMMSS')
    .option('--models <file>', 'default: config/models.yaml, your own config, or a provider key')
    .option('--tier <name>', 'the tier that judges; default: the routing row "verify"')
    .addOption(noToolCallsOption())
    .option('--verifier-prompt <file>', 'replaces the built-in prompt')
    .option('--no-verifier', 'run the checks only; no model is needed')
    .option('--allow-network', 'let the checks, and only them, use the network', false)
    .addOption(allowHostOption('the checks'))
    .option('--max-steps <count>', "the verifier's turns", parseCount(), 20)
    .addHelpText(
      'after',
      '\nWith no claims, it reports the regressions that it can reproduce.\nExit code: 0 verified, 1 failed, 2 cannot verify.',
    );
  answerWith(addSupplyFlags(command), verify);
}

async function verify(
  context: Context,
  _: [],
  { workspace = context.root, check, checks, allowHost, env, setup, ...options }: Options,
): Promise<Answer> {
  const { verifyWorkspace } = await import('../../app/verify/verify.ts');
  const { OUTCOMES } = await import('../../app/verify/report.ts');
  const { describePreview, followProgress } = await import('../progress.ts');
  const { describeFindings } = await import('../verify-view.ts');
  const { takeVariables } = await import('../variables.ts');
  const stop = new AbortController();
  for (const name of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(name, () => stop.abort(new Error(name)));
  try {
    const { report, path } = await verifyWorkspace(
      { ...options, workspace, checks: checks ? check : [], allowNetwork: allowHost ?? options.allowNetwork },
      {
        env: process.env,
        variables: takeVariables(env),
        setup,
        signal: stop.signal,
        onEvent: followProgress(),
        onPreview: (preview) => printAside([...preview.warnings.map(describeProblem), ...describePreview(preview)]),
      },
    ).finally(() => setLiveLine(''));
    const { word, exit } = OUTCOMES[report.status];
    const last = toned(exit === 0 ? 'good' : 'bad', `${word}: ${path}`);
    const data = { ...report, report: path };
    const aside = describeFindings(report);
    if (exit === 0) return { exit, data, aside, lines: [last] };
    return { exit: stop.signal.aborted ? 130 : exit, data, aside: [...aside, last] };
  } catch (error) {
    const answer = answerError(error, context);
    return { ...answer, aside: [...(answer.aside ?? []), toned('bad', 'CANNOT VERIFY: no report was written')] };
  }
}
