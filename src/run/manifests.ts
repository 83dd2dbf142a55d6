/** Verifies manifests, on request and before a run dispatches anything. */

import { join, resolve } from 'node:path';
import { isAbsent } from '../config/documents/source-file.ts';
import { LEDGER_FILE } from '../config/ledger/ledger.ts';
import {
  compareBundle,
  compareInputs,
  type Difference,
  describeDifference,
  readInputs,
} from '../config/manifest/inputs.ts';
import {
  INWARD_FILE,
  type InwardReading,
  type ManifestReading,
  readInward,
  readTrustBundle,
} from '../config/manifest/manifest.ts';
import type { RunEvent } from '../core/events.ts';
import { type Halt, pause } from '../core/halt.ts';
import { nameFirst } from '../core/text.ts';

const FILES_IN_SUMMARY = 5;

export interface Verification extends ManifestReading {
  readonly status: 'verified' | 'diverged' | 'malformed';
  readonly differences: readonly Difference[];
}

function judge<T extends ManifestReading>(reading: T, differences: readonly Difference[]): T & Verification {
  if (!reading.pins) return { ...reading, status: 'malformed', differences };
  return { ...reading, status: differences.length > 0 ? 'diverged' : 'verified', differences };
}

export function verifyTrustBundle(root: string, file: string): Verification {
  const reading = readTrustBundle(resolve(root), file);
  return judge(reading, compareBundle(root, reading.pins ?? []));
}

export function verifyInward(folder: string, file: string): InwardReading & Verification {
  const root = resolve(folder);
  const reading = readInward(root, file);
  if (!reading.pins) return judge(reading, []);
  const inputs = readInputs(root);
  // The first claim creates the ledger, and a ledger of claims alone sets no policy.
  const isFirstClaim = ({ change, path }: Difference): boolean =>
    change === 'added' && path === LEDGER_FILE && !inputs.hasLanes;
  const differences = compareInputs(root, inputs, reading).filter((difference) => !isFirstClaim(difference));
  return judge(reading, differences);
}

/** The events to log before the first dispatch, and the halt if the run may not go on. No manifest means neither. */
export function checkInward(root: string): { events: RunEvent[]; halt?: Halt } {
  if (isAbsent(join(root, INWARD_FILE))) return { events: [] };
  const { status, pins, sha256, differences, policy = 'refuse', problems: faults } = verifyInward(root, INWARD_FILE);
  const fields = { manifest: INWARD_FILE, manifest_sha256: sha256, files: pins?.length ?? 0 };
  if (status === 'verified') return { events: [{ kind: 'inward_manifest_verified', ...fields }] };

  if (status === 'malformed') {
    const problems = faults
      .filter(({ severity }) => severity === 'error')
      .map(({ file, line, path, message }) => `${file}:${line}: ${path}: ${message}`);
    const halt = pause('integrity', {
      summary: `${INWARD_FILE} is malformed, so the prompts and configuration cannot be verified`,
      evidence: problems.join('\n'),
      advice: { kind: 'mend_manifest' },
    });
    return { events: [{ kind: 'inward_manifest_refused', ...fields, policy, problems }], halt };
  }

  const problems = differences.map(describeDifference);
  if (policy === 'record') return { events: [{ kind: 'inward_manifest_divergence', ...fields, policy, problems }] };
  const paths = differences.map(({ path }) => path);
  const halt = pause('integrity', {
    summary: `the project differs from ${INWARD_FILE} in ${nameFirst(FILES_IN_SUMMARY, paths)}`,
    evidence: problems.join('\n'),
    advice: { kind: 'repin' },
  });
  return { events: [{ kind: 'inward_manifest_refused', ...fields, policy, problems }], halt };
}
