import type { Command } from 'commander';
import { type Answer, type Context, deliver, makeContext } from './answer.ts';
import { answerError } from './failure.ts';

/** Gives a command `--json` and its work. `args` are its positional arguments. */
export function answerWith<Args extends unknown[], Options>(
  command: Command,
  work: (context: Context, args: Args, options: Options) => Promise<Answer>,
  { pull = true } = {},
): void {
  command.option('--json', 'print one JSON object instead of text').action(async () => {
    const { root, json } = command.optsWithGlobals<{ root: string; json?: true }>();
    const context = makeContext(root, json === true);
    const answer = await (pull ? refreshRuns(command, context) : Promise.resolve())
      .then(() => work(context, command.processedArgs as Args, command.opts() as Options))
      .catch((error) => answerError(error, context));
    deliver(answer, context);
  });
}

/** A command that reads runs first refreshes the local copies of those that are kept in Postgres. */
async function refreshRuns(command: Command, { root }: Context): Promise<void> {
  const namesRun = command.registeredArguments[0]?.name() === 'run_id';
  if (!process.env.HARNESSIE_POSTGRES_URL || !(namesRun || command.name() === 'runs')) return;
  const { followCluster } = await import('../cluster/follow.ts');
  await followCluster(root, namesRun ? command.processedArgs[0] : undefined, process.env);
}
