import type { Command } from 'commander';
import { headlineOf } from '../../core/headline.ts';
import { brief, cost } from '../../reports/wording.ts';
import type { Answer, Context } from '../answer.ts';
import { answerWith } from '../command.ts';

export function addRuns(program: Command): void {
  answerWith(program.command('runs').description("list the project's runs, oldest first"), list);
}

async function list(context: Context): Promise<Answer> {
  const { listRuns } = await import('../../reports/runs.ts');
  const runs = await listRuns(context.root);
  const data = { status: 'ok', runs };
  if (runs.length === 0) {
    return {
      exit: 0,
      data,
      lines: [context.pasteable('There are no runs here. To start one: harnessie run WORKFLOW')],
    };
  }
  const rows = runs.map((run) => [
    run.run_id,
    [run.result, ...(run.scripted ? ['scripted'] : [])].join(', '),
    run.usd === null ? '' : cost(run.usd, run.cost_unknown),
    brief(run.workflow ?? '', 30),
    brief(run.error ?? headlineOf(run.goal ?? ''), 60),
    brief(run.cause ?? '', 80),
  ]);
  const heads = ['RUN', 'STATUS', 'SPENT', 'WORKFLOW', 'GOAL', runs.some(({ cause }) => cause) ? 'CAUSE' : ''];
  return { exit: 0, data, lines: align([heads, ...rows]) };
}

function align(rows: readonly string[][]): string[] {
  const widths: number[] = [];
  for (const row of rows) for (const [at, cell] of row.entries()) widths[at] = Math.max(widths[at] ?? 0, cell.length);
  return rows.map((row) =>
    row
      .map((cell, at) => cell.padEnd(widths[at] ?? 0))
      .join('  ')
      .trimEnd(),
  );
}
