/** One line for each event that an auditor reads. Any field may be missing, or of another type. */

import type { LoggedEvent } from '../core/events.ts';
import { isTraffic } from '../reports/meanings.ts';
import { brief } from '../reports/wording.ts';
import { localTime } from './wording.ts';

const PLUMBING = new Set(['ts', 'seq', 'prev', 'kind', 'key', 'result', 'more', 'identity', 'run_id', 'proofs']);
/** What the other fields, or `report`, say better. */
const BULKY = new Set(['report', 'assurance', 'claims', 'tree', 'proof_sha256', 'workflow_sha256', 'route']);

export function describeEvent(event: LoggedEvent): string | undefined {
  if (isTraffic(event)) return undefined;
  let line = `${show(event.seq).padStart(5)}  ${localTime(event.ts)}  ${brief(event.kind)}`;
  for (const [name, value] of Object.entries(event)) {
    const empty = value === '' || value === null || (Array.isArray(value) && value.length === 0);
    if (empty || PLUMBING.has(name) || BULKY.has(name)) continue;
    line += `  ${brief(name)}=${show(name === 'halt' ? (value.summary ?? value) : value)}`;
  }
  return line;
}

function show(value: unknown): string {
  if (typeof value === 'object') return brief(JSON.stringify(value));
  return typeof value === 'string' && /[\s"=]/.test(value) ? JSON.stringify(brief(value)) : brief(String(value ?? '?'));
}
