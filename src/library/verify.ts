import { dirname } from 'node:path';
import { listEvidence } from '../app/verify/evidence.ts';
import { verifyClaims } from './claims.ts';
import { checkOptions, networkOf } from './options.ts';
import type { VerifyOptions } from './public-options.ts';
import type { VerifyResult } from './public-results.ts';
import { modelsFile } from './scripted.ts';
import { supervise } from './supervise.ts';

export async function verifyFolder(options: VerifyOptions): Promise<VerifyResult> {
  checkOptions('verify', options);
  const request = {
    workspace: options.workspace ?? '.',
    claims: options.claims,
    description: options.description,
    checks: options.checks,
    base: options.base,
    exam: options.exam,
    allowFailing: options.allowFailing,
    unprotect: options.unprotect,
    includeIgnored: options.includeIgnored,
    reportDir: options.reportDir,
    allowNetwork: networkOf(options),
    models: modelsFile(options.models),
  };
  let scripted = false;
  const { report, path } = await supervise(options, (supervision) =>
    verifyClaims(request, {
      ...supervision,
      // A verification cannot be resumed, so its errors name no run.
      onPreview: ({ live }) => {
        scripted = !live;
      },
    }),
  );
  return {
    status: report.status,
    summary: report.summary,
    detail: report.detail,
    checks: report.checks.map(({ command, status, output }) => ({ command, status, output })),
    claims: report.claims.map(({ shown_by: shownBy, ...row }) => (shownBy ? { ...row, shownBy } : row)),
    leftOut: report.left_out,
    unverified: report.unverified,
    findings: listEvidence(report),
    notes: report.notes,
    spent: { usd: report.spent_usd, tokens: report.spent_tokens, costUnknown: report.cost_unknown },
    scripted,
    reportDir: dirname(path),
  };
}
