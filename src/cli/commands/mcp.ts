import { resolve } from 'node:path';
import type { Command } from 'commander';
import { cost, counted } from '../../reports/wording.ts';
import { type Answer, type Context, makeContext } from '../answer.ts';
import { answerWith } from '../command.ts';
import { answerError } from '../failure.ts';
import { printAside } from '../terminal.ts';
import { collect, parseCount, parseDollars, parseTokens } from './flag-values.ts';

interface Flags {
  readonly maxRuns: number;
  readonly maxUsd?: number;
  readonly maxTokens?: number;
  readonly models?: string;
  readonly check?: string[];
  readonly allowFailing?: string[];
  readonly exam: boolean;
}

export function addMcp(program: Command): void {
  const command = program
    .command('mcp')
    .description('let another agent start, follow and verify runs, over MCP on standard input and output')
    .option('--max-runs <count>', 'runs and verifications at once', parseCount(), 1)
    .option(
      '--max-usd <dollars>',
      'the most that all of them together may spend until `mcp renew` (default: 25)',
      parseDollars,
    )
    .option(
      '--max-tokens <count>',
      'the same, in tokens (default: 200 million, of which 5 million with no price)',
      parseTokens,
    )
    .option('--models <file>', 'a models.yaml for goals and verify')
    .option(
      '--check <command>',
      "must pass in every goal and verify; repeatable (a goal's default: your tests)",
      collect,
    )
    .option('--allow-failing <name>', 'a test that fails now and may go on failing in every goal; repeatable', collect)
    .option('--no-exam', 'set no hidden exam before the work on a goal')
    .action(() => serve(command.optsWithGlobals<{ root: string }>().root, command.opts<Flags>()));
  answerWith(command.command('renew').description("let the root's servers spend their caps afresh"), renew);
}

async function renew({ root }: Context): Promise<Answer> {
  const { findScope } = await import('../../mcp/scope.ts');
  const { clearLedger } = await import('../../mcp/ledger.ts');
  const scope = await findScope(root);
  const { spent, held } = await clearLedger(scope.home);
  const cleared = spent && { usd: spent.usd, tokens: spent.tokens, cost_unknown: spent.unpricedTokens > 0 };
  const data = { status: 'renewed', cleared: cleared ?? null, under_way: held.length };
  const before = cleared
    ? `${cost(cleared.usd, cleared.cost_unknown)}, ${counted(cleared.tokens, 'token')}`
    : 'its record was damaged';
  const lines = [
    `The caps of the MCP server for ${scope.root} are renewed.`,
    `  Spent since the last renewal: ${before}`,
  ];
  if (held.length > 0) lines.push(`  Still counted: ${counted(held.length, 'run')} under way`);
  return { exit: 0, data, lines };
}

/** It has no `--json` and prints no answer: standard output belongs to the protocol. */
async function serve(folder: string, { check: checks, models, ...caps }: Flags): Promise<void> {
  const context = makeContext(folder, false);
  try {
    const { listenForStop } = await import('../supervise.ts');
    const { serveMcp } = await import('../../mcp/server.ts');
    await serveMcp({
      ...caps,
      checks,
      models: models && resolve(models),
      root: context.root,
      env: process.env,
      signal: listenForStop(),
      log: (line: string): void => printAside([line]),
    });
  } catch (error) {
    printAside(answerError(error, context).aside ?? []);
    process.exitCode = 2;
  }
}
