import { isatty } from 'node:tty';
import type { Command } from 'commander';
import type { PhaseDiff } from '../../reports/diff.ts';
import { counted } from '../../reports/wording.ts';
import type { FileDiff } from '../../workspace/patch.ts';
import type { Answer, Context } from '../answer.ts';
import { answerWith } from '../command.ts';
import { type Line, print, printVerbatim, type Tone, toned } from '../terminal.ts';

const TONES: Record<string, Tone> = { '+': 'good', '-': 'bad', '@': 'quiet', d: 'strong' };

export function addDiff(program: Command): void {
  const command = program
    .command('diff')
    .description("show what a run's phases changed, whether staged, landed or unfinished")
    .argument('<run_id>')
    .argument('[phase]', 'or a packet or a contender, such as goal/work/contender-2')
    .option('--stat', 'list the files and count their lines only')
    .option('--show-secrets', 'give the exact text even where it holds a key or a password');
  answerWith(command, diff);
}

async function diff(
  context: Context,
  [runId, only]: [string, string?],
  { stat, showSecrets = false }: { stat?: true; showSecrets?: boolean },
): Promise<Answer> {
  const { readDiff } = await import('../../reports/diff.ts');
  const phases = await readDiff(context.root, runId, { only, showSecrets, env: process.env });
  const withoutPatch = ({ patch: _, ...rest }: FileDiff): object => rest;
  const listed = stat ? phases.map((each) => ({ ...each, files: each.files.map(withoutPatch) })) : phases;
  const data = { status: 'ok', run_id: runId, phases: listed };
  if (context.json) return { exit: 0, data };
  if (phases.length === 0) return { exit: 0, data, lines: [`# No work is recorded for ${only ?? runId}.`] };
  for (const phase of phases) {
    print(heading(phase));
    if (stat) print(phase.files.map(statLine));
    else phase.files.forEach(printPatch);
  }
  const left = stat || isatty(1) ? 0 : phases.flatMap(({ files }) => files).filter(({ inexact }) => inexact).length;
  const aside = left > 0 ? [`! A patch cannot carry ${counted(left, 'changed path')}. Lines with # name them.`] : [];
  return { exit: 0, data, aside };
}

function heading({ phase, state, status, files, caution }: PhaseDiff): Line[] {
  const progress = status === 'started' ? 'unfinished' : status;
  const text = `# ${phase}: ${state.replace('_', ' ')} (${progress}), ${counted(files.length, 'path')} changed`;
  return [toned('strong', text), ...(caution ? [toned('warn', `# ${caution}`)] : [])];
}

function statLine({ path, change, added, removed, inexact }: FileDiff): string {
  return `  ${change.padEnd(8)} ${path} | ${inexact ?? `+${added} -${removed}`}`;
}

/** A pipe gets the exact text, which `git apply` needs. Lines that would apply wrongly are shown as comments. */
function printPatch({ path, change, patch, inexact }: FileDiff): void {
  if (!inexact && !isatty(1)) {
    printVerbatim(patch);
    return;
  }
  // Sanitising drops colour codes, but here they are content under review.
  const lines = patch.replaceAll('\x1b', '\\u001b').split('\n').slice(0, -1);
  if (inexact) print([toned('warn', `# ${change}, not in the patch: ${path} (${inexact})`)]);
  print(lines.map((line) => (inexact ? `# ${line}` : colour(line))));
}

function colour(line: string): Line {
  const tone = TONES[line.charAt(0)];
  return tone ? toned(tone, line) : line;
}
