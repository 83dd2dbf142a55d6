import { type Command, CommanderError } from 'commander';
import { errorMessage, OperatorError } from '../core/problem.ts';
import { deliver, makeContext } from './answer.ts';
import { answerError } from './failure.ts';
import { findCommand } from './help.ts';
import { buildProgram } from './program.ts';
import { outputLost, printAside } from './terminal.ts';

function explainUsage(error: CommanderError, program: Command): OperatorError {
  const command = findCommand(program, program.args[0] ?? '');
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
