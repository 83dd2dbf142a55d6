import type { Command } from 'commander';
import { OperatorError } from '../../core/problem.ts';
import type { Answer, Context } from '../answer.ts';
import { answerWith } from '../command.ts';

export function addUi(program: Command): void {
  const command = program
    .command('ui')
    .description('see and steer runs in a browser, on this machine only')
    .option('--port <number>', 'listen on this port (default: a free one)');
  answerWith(command, serve);
}

/** It answers once it listens. The server then keeps the process alive. */
async function serve({ root, pasteable }: Context, _: [], { port = '0' }: { port?: string }): Promise<Answer> {
  if (!/^\d+$/.test(port) || Number(port) > 65_535)
    throw new OperatorError('usage', `--port takes a number up to 65535, not "${port}".`, {
      next: 'harnessie help ui',
    });
  const { serveViewer } = await import('../../web/server.ts');
  const { url, close } = await serveViewer({ root, pasteable, env: process.env }, Number(port));
  // An answer that is being recorded still finishes.
  for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, close);
  const data = { status: 'listening', url };
  const lines = [
    `Open ${url}`,
    '  Whoever has this address can approve and resume runs. Ctrl-C stops the viewer, and runs go on.',
  ];
  return { exit: 0, data, lines };
}
