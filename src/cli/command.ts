import type { Command } from 'commander';
import { type Answer, type Context, deliver, makeContext } from './answer.ts';
import { answerError } from './failure.ts';

/** Gives a command `--json` and its work. `args` are its positional arguments, and one named `run_id` is a whole id. */
export function answerWith<Args extends unknown[], Options>(
  command: Command,
  work: (context: Context, args: Args, options: Options) => Promise<Answer>,
  { pull = true, isPath }: { readonly pull?: boolean; readonly isPath?: (given: string) => Promise<boolean> } = {},
): void {
  command.option('--json', 'print one JSON object instead of text').action(async () => {
    const { root, json } = command.optsWithGlobals<{ root: string; json?: true }>();
    const context = makeContext(root, json === true);
    const answer = async (): Promise<Answer> => {
      const args = [...command.processedArgs];
      const namesRun = command.registeredArguments[0]?.name() === 'run_id';
      if (namesRun && args[0] !== undefined && !(await isPath?.(args[0])))
        args[0] = (await import('../run/run-names.ts')).resolveRunId(context.root, args[0]);
      if (pull && (namesRun || command.name() === 'runs')) await refreshRuns(context, namesRun ? args[0] : undefined);
      return work(context, args as Args, command.opts() as Options);
    };
    deliver(await answer().catch((error) => answerError(error, context)), context);
  });
}

/** A command that reads runs first refreshes the local copies of those that are kept in Postgres. */
async function refreshRuns({ root }: Context, runId: string | undefined): Promise<void> {
  if (!process.env.HARNESSIE_POSTGRES_URL) return;
  const { followCluster } = await import('../cluster/follow.ts');
  await followCluster(root, runId, process.env);
}
