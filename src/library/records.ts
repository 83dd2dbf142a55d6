/** The functions that only read a record. */

import { resolve } from 'node:path';
import { holdsVerifyLog } from '../app/verify/folder.ts';
import { auditRun } from '../reports/audit.ts';
import { locateRun } from '../run/run-names.ts';
import { toPublicError, withPublicErrors } from './errors.ts';
import { followLog } from './follow-log.ts';
import { checkOptions } from './options.ts';
import { HarnessieError } from './public-error.ts';
import type { AuditOptions, StreamEventsOptions } from './public-options.ts';
import type { AuditResult, RunEvent } from './public-results.ts';

export async function auditRecord(options: AuditOptions): Promise<AuditResult> {
  checkOptions('audit', options);
  const { status, events, log_head: head, faults } = await withPublicErrors(() => auditRun(...locate(options)));
  return { status, events, head: { seq: head.seq, sha256: head.sha256 }, faults };
}

function locate(options: AuditOptions): [home: string, run: string] {
  if ('runId' in options) {
    const { root, runId } = locateRun(resolve(options.root), options.runId);
    return [root, runId];
  }
  const folder = resolve(options.reportDir);
  if (holdsVerifyLog(folder)) return [folder, folder];
  throw new HarnessieError('run.unknown', `${folder} holds no report of a verification.`);
}

export async function* streamRecord(options: StreamEventsOptions): AsyncGenerator<RunEvent, void, undefined> {
  checkOptions('streamEvents', options);
  const { after, signal } = options;
  try {
    const { root, runId } = locateRun(resolve(options.root), options.runId);
    for await (const event of followLog(root, runId, { after, until: signal })) {
      if (signal?.aborted) return;
      yield { ...event };
    }
  } catch (error) {
    throw toPublicError(error);
  }
}
