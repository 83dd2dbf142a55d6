import { isatty } from 'node:tty';
import type { Command } from 'commander';
import type { BoundaryPreview } from '../../app/project/boundary-preview.ts';
import { counted } from '../../reports/wording.ts';
import type { Answer, Context } from '../answer.ts';
import { answerWith } from '../command.ts';
import { block, type Line, print, printVerbatim, toned } from '../terminal.ts';

const NAMED_PLACEHOLDERS = 10;

export function addBoundary(program: Command): void {
  answerWith(
    program
      .command('rehydrate')
      .description("print a run's answer, or a file, with the real values in place of its placeholders")
      .argument('<run_id>')
      .argument('[file]', "looked for as given, then in the run's folder, then in the workspace"),
    rehydrate,
  );
  answerWith(
    program
      .command('boundary-preview')
      .alias('preview')
      .description('print a file as the boundary would show it to a model')
      .argument('<file>', 'looked for as given, then in the workspace'),
    preview,
  );
}

async function rehydrate(context: Context, [runId, file]: [string, string?]): Promise<Answer> {
  const { rehydrateRun } = await import('../../app/project/rehydrate.ts');
  const data = { status: 'ok', run_id: runId, ...(await rehydrateRun(context.root, runId, file)) };
  if (!context.json) printText(data.text);
  const { unknown } = data;
  const named = unknown.slice(0, NAMED_PLACEHOLDERS).join(', ');
  const warning = `! This run's map lacks ${counted(unknown.length, 'placeholder')}, left as written: ${named}`;
  return { exit: 0, data, aside: unknown.length > 0 ? [toned('warn', warning)] : [] };
}

async function preview(context: Context, [file]: [string]): Promise<Answer> {
  const { previewBoundary } = await import('../../app/project/boundary-preview.ts');
  const data = { status: 'ok', ...previewBoundary(context.root, file, process.env) };
  if (context.json) return { exit: 0, data };
  printText(data.text ?? '');
  return { exit: 0, data, aside: describePreview(data) };
}

/** A pipe or a file gets the exact text, and a terminal only what it cannot obey. */
function printText(text: string): void {
  if (isatty(1)) print(block(text, ''));
  else printVerbatim(text);
}

function describePreview({ file, enabled, text, personal, secrets, flags }: BoundaryPreview): Line[] {
  if (text === null) return [`No model sees ${file}: a .harnessieignore hides it.`];
  const list = (counts: BoundaryPreview['personal']): string =>
    Object.entries(counts)
      .map(([kind, count]) => `${kind} ${count}`)
      .join(', ') || 'none';
  const warnings = [
    enabled && Object.keys(secrets).length > 0 && 'Reading this file would stop a run with secret_egress.',
    flags.length > 0 && `The quarantine flags it: ${flags.join('; ')}`,
    !enabled &&
      'The boundary is off, so today a model sees the personal values and only secrets are redacted. ' +
        'To get the text above, set enabled: true in config/boundary.yaml.',
  ];
  return [
    `Personal values: ${list(personal)}. Secrets: ${list(secrets)}.`,
    ...warnings.flatMap((warning) => (warning ? [toned('warn', `! ${warning}`)] : [])),
  ];
}
