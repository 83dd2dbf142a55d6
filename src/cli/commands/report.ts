import type { Command } from 'commander';
import { OperatorError } from '../../core/problem.ts';
import type { RawRecord } from '../../reports/raw.ts';
import type { Answer, Context } from '../answer.ts';
import { answerWith } from '../command.ts';
import { answerError } from '../failure.ts';
import { block, type Line, toned } from '../terminal.ts';

export function addReport(program: Command): void {
  const command = program
    .command('report')
    .description("show a run's phases, spend, and its answer or the cause of its halt")
    .argument('<run_id>')
    .option('--raw', 'add the journal, the deciding events and the names of the proofs')
    .option('--html [file]', 'also write the run as one read-only page, to share (default: RUN_ID.html)');
  answerWith(command, report);
}

async function report(
  context: Context,
  [runId]: [string],
  options: { raw?: true; html?: string | true },
): Promise<Answer> {
  const { readView } = await import('../../reports/view.ts');
  const { findRunHome } = await import('../../run/homes.ts');
  const { answerReport } = await import('../summary.ts');
  try {
    const home = findRunHome(context.root, runId);
    let answer = answerReport(await readView(home, runId), context, 0);
    if (options.html !== undefined)
      answer = await addPage(answer, context, runId, options.html === true ? `${runId}.html` : options.html);
    if (!options.raw) return answer;
    const raw = await (await import('../../reports/raw.ts')).readRawRecord(home, runId);
    const data = { ...answer.data, raw };
    return { ...answer, data, lines: [...(answer.lines ?? []), ...describeRaw(raw)] };
  } catch (error) {
    if (!(error instanceof OperatorError) || error.code !== 'run.unknown') throw error;
    return { ...answerError(error, context), exit: 1 };
  }
}

async function addPage(answer: Answer, { root }: Context, runId: string, file: string): Promise<Answer> {
  const { writeHtmlReport } = await import('../../web/html-report.ts');
  const html = await writeHtmlReport(root, runId, file);
  const data = { ...answer.data, html };
  const lines = [
    ...(answer.lines ?? []),
    '',
    `✓ Wrote ${file} (${(html.bytes / 1e6).toFixed(1)} MB)${html.whole ? '' : '. Some details were left out for their size'}`,
    '  It holds prompts and code. Secrets and personal data are withheld by pattern, so read it before you share it.',
  ];
  return { ...answer, data, lines };
}

function describeRaw({ journal, events, proofs }: RawRecord): Line[] {
  const section = (title: string, lines: string[]): Line[] => ['', toned('strong', title), ...lines];
  return [
    ...section(
      'Journal (unchained, so it decides nothing):',
      journal.flatMap(({ phase, status, report }) => [`  phase:${phase} ${status}`, ...block(report, '    ')]),
    ),
    ...section(
      'Events:',
      events.map((event) => `  ${JSON.stringify(event)}`),
    ),
    ...section(
      'Proofs:',
      proofs.map((proof) => `  ${proof}`),
    ),
  ];
}
