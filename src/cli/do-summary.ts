/** The parts of a summary that a maintainer reads before merging a branch. */

import type { RepositoryReport } from '../reports/repository.ts';
import type { Evidence } from '../reports/shown.ts';
import type { RunView } from '../reports/view.ts';
import { brief, counted } from '../reports/wording.ts';
import { block, type Line, toned } from './terminal.ts';

const SHOWN_FILES = 20;
const MARKS = { good: '✓', warn: '!', plain: '·' };

export function describeResult({ evidence, warnings, repository }: RunView): Line[] {
  const changes = repository?.delivery ? ['', ...describeChanges(repository.delivery)] : [];
  const shown = evidence.filter(({ tone }) => tone !== 'warn');
  const lines = [...changes, ...listUnder('Evidence:', shown), ...listUnder('Warnings:', warnings)];
  return lines.length > 0 ? [...lines, ''] : [];
}

function listUnder(heading: string, lines: readonly Evidence[]): Line[] {
  return lines.length > 0 ? ['', toned('strong', heading), ...lines.flatMap(describeEvidence)] : [];
}

function describeEvidence({ tone, text, detail, next }: Evidence): Line[] {
  const line = mark(tone, next ? `${text}: ${next}` : text, '  ');
  if (detail === undefined) return [line];
  return [line, ...(tone === 'warn' ? block(detail, '      ') : [toned('quiet', `      ${brief(detail, 400)}`)])];
}

function mark(tone: Evidence['tone'], text: string, indent = ''): Line {
  const line = `${indent}${MARKS[tone]} ${text}`;
  return tone === 'plain' ? line : toned(tone, line);
}

function describeChanges({ files, changed, added, removed }: NonNullable<RepositoryReport['delivery']>): Line[] {
  const shown = files.slice(0, SHOWN_FILES);
  const width = Math.min(60, Math.max(0, ...shown.map(({ path }) => path.length)));
  return [
    toned('strong', `Changes: ${counted(changed, 'file')}, +${added} -${removed}`),
    ...shown.map((file) => `  ${file.path.padEnd(width)}  +${file.added} -${file.removed}`),
    ...(changed > shown.length ? [`  and ${changed - shown.length} more`] : []),
  ];
}

export function describeBranch({ delivery, repository }: RunView): Line[] {
  if (!delivery) return [];
  return [
    '',
    mark(delivery.tone, delivery.text),
    ...delivery.commands.map(({ label, command }) => `  ${`${label}:`.padEnd(7)} ${command}`),
    ...(repository?.pull_request ? [`  Its pull request: ${repository.pull_request}`] : []),
  ];
}
