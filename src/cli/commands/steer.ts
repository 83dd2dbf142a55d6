import type { Command } from 'commander';
import type { Answer, Context } from '../answer.ts';
import { answerWith } from '../command.ts';

export function addSteering(program: Command): void {
  answerWith(
    program
      .command('tell')
      .description("send a message to a run's agents, now or on resume")
      .argument('<run_id>')
      .argument('<text>', 'it amends the goal, and the verifier holds the work to it'),
    tell,
  );
  answerWith(
    program.command('stop').description('stop a run as Ctrl-C does, and wait for it').argument('<run_id>'),
    stop,
  );
}

async function tell(context: Context, [runId, text]: [string, string]): Promise<Answer> {
  const { findRunHome } = await import('../../run/homes.ts');
  const { tellRun } = await import('../../app/decisions/tell.ts');
  const { readView } = await import('../../reports/view.ts');
  const root = findRunHome(context.root, runId);
  const { status, running } = await tellRun({ root, runId }, text);
  const kept = status === 'recorded' ? 'is recorded' : "waits in the run's mailbox";
  const told = `✓ The message ${kept}. The agents hear it ${running ? 'at their next turn' : 'on resume'}.`;
  // A resume may have to wait for an answer, or need a higher ceiling.
  const advice = running ? null : (await readView(root, runId)).next;
  const next = advice && context.pasteable(advice);
  const data = { run_id: runId, status, next };
  return { exit: 0, data, lines: next ? [told, `  Next: ${next}`] : [told] };
}

async function stop(context: Context, [runId]: [string]): Promise<Answer> {
  const { findRunHome } = await import('../../run/homes.ts');
  const { stopRun } = await import('../../library/stop.ts');
  const view = await stopRun({ root: findRunHome(context.root, runId), runId });
  const { status } = view;
  const next = view.next && context.pasteable(view.next);
  const outcome =
    status === 'interrupted'
      ? `✓ Run ${runId} has stopped. Its finished steps are kept.`
      : `Run ${runId} ${status === 'broken' ? 'has stopped' : 'ended before it could be stopped'}. Its status is ${status}.`;
  const data = { run_id: runId, status, next };
  return { exit: 0, data, lines: next ? [outcome, `  Next: ${next}`] : [outcome] };
}
