import type { Command } from 'commander';
import { type Answer, type Context, deliver, makeContext } from './answer.ts';
import { answerError } from './failure.ts';

/** Gives a command `--json` and its work. `args` are its positional arguments. */
export function answerWith<Args extends unknown[], Options>(
  command: Command,
  work: (context: Context, args: Args, options: Options) => Promise<Answer>,
): void {
  command.option('--json', 'print one JSON object instead of text').action(async () => {
    const { root, json } = command.optsWithGlobals<{ root: string; json?: true }>();
    const context = makeContext(root, json === true);
    const answer = await work(context, command.processedArgs as Args, command.opts() as Options).catch((error) =>
      answerError(error, context),
    );
    deliver(answer, context);
  });
}
