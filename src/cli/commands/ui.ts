import { resolve } from 'node:path';
import type { Command } from 'commander';
import type { ModelChoice } from '../../config/models/user-models.ts';
import { OperatorError } from '../../core/problem.ts';
import type { Answer, Context } from '../answer.ts';
import { answerWith } from '../command.ts';
import { addOneModelFlags } from './do.ts';
import { addModelLimits } from './goal-flags.ts';

interface Flags extends Omit<ModelChoice, 'file'> {
  readonly port?: string;
  readonly models?: string;
  readonly maxParallel?: number;
}

export function addUi(program: Command): void {
  const command = program
    .command('ui')
    .description('see, start and steer runs in a browser, on this machine only')
    .option('--port <number>', 'listen on this port (default: a free one)');
  addOneModelFlags(addModelLimits(command.optionsGroup('For goals that the page starts:')));
  answerWith(command.optionsGroup('Options:'), serve);
}

/** It answers once it listens. The server then keeps the process alive. */
async function serve({ root, pasteable }: Context, _: [], given: Flags): Promise<Answer> {
  const { port = '0', models, model, baseUrl, provider, apiKeyEnv, maxUsd, maxTokens, maxParallel } = given;
  if (!/^\d+$/.test(port) || Number(port) > 65_535)
    throw new OperatorError('usage', `--port takes a number up to 65535, not "${port}".`, {
      next: 'harnessie help ui',
    });
  const flags = {
    file: models && resolve(models),
    model,
    baseUrl,
    provider,
    apiKeyEnv,
    maxUsd,
    maxTokens,
    maxParallel,
  };
  // A wrong flag is named here, where it was typed. With none, the viewer needs no model.
  if ((models ?? model ?? baseUrl ?? provider ?? apiKeyEnv) !== undefined)
    (await import('../../config/models/user-models.ts')).resolveModels(flags, process.env);
  const { serveViewer } = await import('../../web/server.ts');
  const { url, close } = await serveViewer({ root, pasteable, env: process.env, flags }, Number(port));
  // An answer that is being recorded still finishes.
  for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, close);
  const data = { status: 'listening', url };
  const lines = [
    `Open ${url}`,
    '  Whoever has this address can start, approve and stop runs. Ctrl-C stops the viewer, and runs go on.',
  ];
  return { exit: 0, data, lines };
}
