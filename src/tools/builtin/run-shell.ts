import * as z from 'zod';
import { dropColour } from '../../core/colour.ts';
import { type Refusal, refuse } from '../../core/refusal.ts';
import { admitCommand } from '../../policy/authority/shell-allowlist.ts';
import type { Command } from '../../sandbox/sandbox.ts';
import { defineTool, output, type ToolContext, type ToolOutput } from '../tool.ts';
import { foldPasses } from './fold-passes.ts';

/** Linux takes at most 128 KiB in one argument, and a shell gets the whole line as one. */
const MAX_COMMAND_BYTES = 120_000;
const TIMED_OUT = 'The command reached its time limit and was stopped. Run a smaller part, and nothing that waits.';
/** It has already chosen the lines that it wants. */
const SEARCHES = /\b(?:[ef]?grep|rg)\b/;

export const runShell = defineTool({
  name: 'run_shell',
  description: 'Run a command from the workspace root, with no input. Only workspace files outlast the call.',
  effect: 'execute',
  roles: ['worker', 'verifier', 'examiner'],
  schema: z.strictObject({ command: z.string(), full: z.boolean().optional() }),
  run({ command, full }, context) {
    if (command.trim() === '' || command.includes('\0')) {
      return refuse('bad_arguments', 'command: must not be blank or hold a NUL character.');
    }
    if (Buffer.byteLength(command) > MAX_COMMAND_BYTES) {
      return refuse('bad_arguments', `command: over ${MAX_COMMAND_BYTES} bytes. Put long text in a file.`);
    }
    // A verifier names tests as the runner reports them, and an examiner copies output into its probes.
    const folds = context.grant.role === 'worker' && !full && !SEARCHES.test(command);
    if (context.grant.shell === 'any') return execute(context, { shell: command }, folds);
    const admitted = admitCommand(context.grant.shell, command);
    return admitted.kind === 'refusal' ? admitted : execute(context, { argv: admitted.argv }, folds, admitted.note);
  },
});

async function execute(
  context: ToolContext,
  run: Command['run'],
  folds: boolean,
  note?: string,
): Promise<ToolOutput | Refusal> {
  const result = await context.execute(run);
  if (result.kind === 'refusal') return result;
  const notes = [result.timedOut && TIMED_OUT, result.notice, note].filter(Boolean).map((text) => `\n[${text}]`);
  const shown = folds ? foldPasses(dropColour(result.output)) : result.output;
  return output(`exit=${result.exitCode}\n${shown}${notes.join('')}`);
}
