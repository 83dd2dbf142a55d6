import type { Finding } from '../app/project/doctor.ts';
import type { Context } from './answer.ts';
import { describeProblem } from './failure.ts';
import { block, type Line, toned } from './terminal.ts';

const MARKS = { ok: '✓', note: '!', fail: '✗' };
const TONES = { ok: 'good', note: 'warn', fail: 'bad' } as const;

export interface Readiness {
  readonly ready: boolean;
  readonly checks: readonly Finding[];
  readonly lines: readonly Line[];
}

export function judgeFindings(findings: readonly Finding[], context: Context): Readiness {
  const checks = findings.map((finding) => ({
    ...finding,
    remedy: finding.remedy && context.pasteable(finding.remedy),
  }));
  const lines = checks.flatMap(({ check, status, detail, remedy, problems = [] }) => [
    toned(TONES[status], `${MARKS[status]} ${check.padEnd(8)}  ${detail}`),
    ...problems.map(describeProblem),
    ...(remedy ? block(remedy, ' '.repeat(12)) : []),
  ]);
  return { ready: checks.every(({ status }) => status !== 'fail'), checks, lines };
}
