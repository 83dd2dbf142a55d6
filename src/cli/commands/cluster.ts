import type { Command } from 'commander';
import { quote } from 'shlex';
import type { ModelChoice } from '../../config/models/user-models.ts';
import { DEFAULT_CLUSTER } from '../../run/cluster.ts';
import type { Answer, Context } from '../answer.ts';
import { answerWith } from '../command.ts';
import { printAside } from '../terminal.ts';
import { collect, parseCount } from './flag-values.ts';

interface WorkerFlags extends Pick<ModelChoice, 'model' | 'baseUrl' | 'provider' | 'apiKeyEnv'> {
  readonly temporal: string;
  readonly namespace?: string;
  readonly taskQueue: string;
  readonly concurrency: number;
  readonly drainSeconds: number;
  readonly contained?: true;
  readonly models?: string;
  readonly plugin?: string[];
  readonly env?: string[];
}

export function addCluster(program: Command): void {
  const worker = program
    .command('worker')
    .description('do the jobs of runs that were started with --temporal')
    .requiredOption('--temporal <address>', "Temporal's address")
    .option('--namespace <name>', 'its namespace (default: TEMPORAL_NAMESPACE, or default)')
    .option('--task-queue <name>', 'the queue to serve', DEFAULT_CLUSTER.taskQueue)
    .option('--contained', 'declare this queue fit for contained jobs')
    .option('--concurrency <count>', 'how many jobs to do at once', parseCount(1), 8)
    .option('--drain-seconds <count>', 'how long running jobs may finish after Ctrl-C or SIGTERM', parseCount(0), 300)
    .option('--plugin <name>', 'admit an installed plugin; repeatable', collect)
    .option('--env <name[=value]>', 'a variable that runs may pass to their commands; repeatable', collect)
    .option('--models <file>', 'the models for runs of do')
    .option('--model <name>', 'or one model, as for do')
    .option('--base-url <url>', "the address of that model's server")
    .option('--provider <name>', 'the protocol that it speaks')
    .option('--api-key-env <name>', 'the variable that holds its key');
  answerWith(worker, work);
  const exporting = program
    .command('export')
    .description('write a run that is kept in Postgres as an ordinary run folder')
    .argument('<run_id>')
    .argument('<folder>', 'it is written to runs/<run_id> in this folder');
  answerWith(exporting, exportFolder, { pull: false });
}

async function work({ root }: Context, _: [], flags: WorkerFlags): Promise<Answer> {
  const { openWorker } = await import('../../cluster/worker.ts');
  const { serveJobs } = await import('../../cluster/temporal/worker.ts');
  const { takeVariables } = await import('../variables.ts');
  const { listenForStop } = await import('../supervise.ts');
  const { temporal: address, models: file, model, baseUrl, provider, apiKeyEnv, taskQueue, concurrency } = flags;
  const { env } = process;
  const drain = listenForStop();
  drain.addEventListener('abort', () => printAside(['Draining: no new job is taken. Signal again to stop at once.']));
  const worker = await openWorker({
    ...{ root, env, plugins: flags.plugin ?? [], contained: flags.contained === true },
    variables: takeVariables(flags.env),
    models: { file, model, baseUrl, provider, apiKeyEnv },
    onJob: ({ runId, job }, what) => printAside([`${runId} ${job.id}: ${what}`]),
  });
  const ready = `Worker ${worker.host.name} is ready on queue ${taskQueue}, for ${concurrency} jobs at once.`;
  const onReady = (): void => printAside([ready, ...worker.notes]);
  const onWarning = (message: string): void => printAside([`! Temporal: ${message}`]);
  await serveJobs(worker.host, { ...flags, address, env, drain, onReady, onWarning }).finally(worker.close);
  return { exit: 0, data: { status: 'drained' }, lines: ['The worker has drained.'] };
}

async function exportFolder(context: Context, [runId, target]: [string, string]): Promise<Answer> {
  const { resolve } = await import('node:path');
  const { exportRun } = await import('../../run/postgres/pull.ts');
  const folder = await exportRun(context.root, resolve(target), runId, process.env);
  const data = { status: 'exported', run_id: runId, folder };
  return {
    exit: 0,
    data,
    lines: [`✓ Wrote ${folder}`, `  Next: harnessie --root ${quote(target)} audit ${quote(runId)}`],
  };
}
