/** Carries a run in the foreground: its preview, its progress, the ways to stop it, and its summary. */

import { resolve } from 'node:path';
import type { LoggedEvent } from '../core/events.ts';
import { errorCode } from '../core/problem.ts';
import type { ClusterChoice } from '../core/results/launch.ts';
import { readView } from '../reports/view.ts';
import type { Cluster, ClusterClient } from '../run/cluster.ts';
import type { Preview, RunOutcome, Supervision } from '../run/options.ts';
import type { Answer, Context } from './answer.ts';
import { openApprovalPrompt } from './approval-prompt.ts';
import type { RunFlags } from './commands/run-flags.ts';
import { answerError, describeProblem } from './failure.ts';
import { describePreview, followProgress } from './progress.ts';
import { answerReport } from './summary.ts';
import { type Line, outputLost, print, printAside, setLiveLine, toned } from './terminal.ts';
import { takeVariables } from './variables.ts';

const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;
const EXITS = { passed: 0, answered: 0, halted: 2, interrupted: 130 };
/** npm passes on the Ctrl-C that the terminal has already sent, so a repeat this soon is the same one. */
const REPEAT_MS = 1000;

export async function supervise(
  context: Context,
  flags: RunFlags,
  start: (supervision: Supervision) => Promise<RunOutcome>,
): Promise<Answer> {
  const signal = listenForStop();
  let runId: string | undefined;
  const onPreview = (preview: Preview): void => {
    runId = preview.runId;
    printAside([...preview.warnings.map(describeProblem), ...preview.cautions.map((caution) => `! ${caution}`)]);
    (context.json ? printAside : print)(describePreview(preview));
  };
  const progress = followProgress();
  const onEvent: Supervision['onEvent'] = (event, state) => {
    printAside(warnOfPolicy(event));
    progress(event, state);
  };
  try {
    const outcome = await start({
      // A run of `do` has no project folder for a relative path to start from.
      approvalPolicy: flags.approvalPolicy === undefined ? undefined : resolve(context.root, flags.approvalPolicy),
      approve: flags.approveInteractive && openApprovalPrompt(),
      plugins: flags.plugin,
      cluster: clusterFor(flags, signal),
      variables: takeVariables(flags.env),
      setup: flags.setup,
      env: process.env,
      signal,
      onPreview,
      onEvent,
    }).finally(() => setLiveLine(''));
    const report = await readView(outcome.home, outcome.runId, { own: true });
    // The exit code is 0 only if the record, read back from disk, agrees.
    const exit = EXITS[outcome.status] === 0 && report.status !== outcome.status ? 2 : EXITS[outcome.status];
    const answer = answerReport(report, context, exit);
    if (outcome.status === 'interrupted' && outputLost.aborted) {
      const next = context.pasteable(`harnessie resume ${outcome.runId}`);
      return { ...answer, aside: [`! The output was closed, so the run stopped. Continue: ${next}`] };
    }
    return { ...answer, lines: ['', ...(answer.lines ?? [])] };
  } catch (error) {
    const answer = answerError(error, context, runId);
    if (!signal.aborted) return answer;
    return { ...answer, exit: EXITS.interrupted };
  }
}

/** Only Ctrl-C and `stop` cancel a run on many machines. A closed terminal or a stopped service leaves the workers going. */
function clusterFor(
  { temporal: address, namespace, taskQueue, containedQueue, leaseSeconds }: RunFlags,
  signal: AbortSignal,
): Cluster {
  return {
    choice: { address, namespace, taskQueue, containedQueue, leaseSeconds },
    async connect(choice: ClusterChoice): Promise<ClusterClient> {
      const { connectClient } = await import('../cluster/client.ts');
      return connectClient(choice, process.env, () => signal.aborted && errorCode(signal.reason) !== 'SIGINT');
    },
  };
}

function warnOfPolicy(event: LoggedEvent): Line[] {
  if (event.kind === 'approval_policy_loaded') return event.warnings.map((warning) => toned('warn', `! ${warning}`));
  if (event.kind !== 'approval_policy_invalid') return [];
  return [
    toned(
      'bad',
      '! The approval policy cannot be used, so EVERY command, file write and call that needs approval is denied.',
    ),
    ...event.problems.map((problem) => `  - ${problem}`),
    '  To have it apply: stop with Ctrl-C, mend the file, and resume.',
  ];
}

/** A second request ends the process at once, which a run survives as it does a kill. */
export function listenForStop(): AbortSignal {
  const stop = new AbortController();
  let firstAt: number | undefined;
  for (const name of SIGNALS) {
    process.on(name, () => {
      firstAt ??= performance.now();
      if (performance.now() - firstAt > REPEAT_MS) process.exit(EXITS.interrupted);
      stop.abort(Object.assign(new Error(name), { code: name }));
    });
  }
  outputLost.addEventListener('abort', () => stop.abort(new Error('the output was closed')));
  return stop.signal;
}
