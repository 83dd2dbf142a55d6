/** What `verify` found, for the terminal. */

import { describeLeftOut } from '../app/verify/claims.ts';
import { describeShownBy, listEvidence } from '../app/verify/evidence.ts';
import type { VerifyReport } from '../app/verify/report.ts';
import { clip } from '../core/clip.ts';
import { brief } from '../reports/wording.ts';
import { block, type Line, toned } from './terminal.ts';

export function describeFindings(report: VerifyReport): Line[] {
  const { status, summary, detail, checks, verdict, claims, notes } = report;
  const failures = checks.filter((check) => check.status === 'failed');
  return [
    ...(verdict === 'claims' ? claims : []).flatMap((row) => [
      `    [${row.status}] ${brief(row.claim)}`,
      toned('quiet', `          ${brief(row.evidence)}`),
      ...(row.shown_by ? [toned('quiet', `          ${brief(describeShownBy(row.shown_by))}`)] : []),
    ]),
    ...listEvidence(report).flatMap((paragraph) => block(clip(paragraph, 1500), '    ')),
    ...failures.flatMap(({ command, output }) => block(`$ ${command}\n${clip(output, 1500)}`, '    ')),
    ...report.left_out.map((part) => toned('quiet', `    [left out] ${brief(describeLeftOut(part))}`)),
    ...notes.map((note) => toned('warn', `  ! ${note}`)),
    `${status === 'verified' ? '✓' : '✗'} ${summary}`,
    ...(detail ? block(clip(detail, 2000), '    ') : []),
  ];
}
