import { resolve } from 'node:path';
import type { Command } from 'commander';
import { makeContext } from '../answer.ts';
import { answerError } from '../failure.ts';
import { printAside } from '../terminal.ts';
import { collect, parseCount, parseDollars, parseTokens } from './flag-values.ts';

interface Flags {
  readonly maxRuns: number;
  readonly maxUsd?: number;
  readonly maxTokens: number;
  readonly models?: string;
  readonly check?: string[];
}

export function addMcp(program: Command): void {
  const command = program
    .command('mcp')
    .description('let another agent start, follow and verify runs, over MCP on standard input and output')
    .option('--max-runs <count>', 'runs and verifications at once', parseCount(), 1)
    .option('--max-usd <dollars>', 'the most that all of them together may spend (default: 25)', parseDollars)
    .option('--max-tokens <count>', 'the same, in tokens', parseTokens, 200_000_000)
    .option('--models <file>', 'a models.yaml for goals and verify')
    .option(
      '--check <command>',
      "must pass in every goal and verify; repeatable (a goal's default: your tests)",
      collect,
    )
    .action(() => serve(command.optsWithGlobals<{ root: string }>().root, command.opts<Flags>()));
}

/** It has no `--json` and prints no answer: standard output belongs to the protocol. */
async function serve(folder: string, { check: checks, models, ...caps }: Flags): Promise<void> {
  const context = makeContext(folder, false);
  try {
    const { listenForStop } = await import('../supervise.ts');
    const { serveMcp } = await import('../../mcp/server.ts');
    await serveMcp({
      ...{ ...caps, checks, models: models && resolve(models) },
      ...{ root: context.root, env: process.env, signal: listenForStop() },
      log: (line: string): void => printAside([line]),
    });
  } catch (error) {
    printAside(answerError(error, context).aside ?? []);
    process.exitCode = 2;
  }
}
