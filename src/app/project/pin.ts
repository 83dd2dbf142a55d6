/** Creates or renews the inward manifest. What is written is what was planned, whatever changes in between. */
import { join, resolve } from 'node:path';
import { followLinks, isAbsent } from '../../config/documents/source-file.ts';
import { LEDGER_FILE } from '../../config/ledger/ledger.ts';
import { compareInputs, type Difference, describeDifference, readInputs } from '../../config/manifest/inputs.ts';
import { type DivergencePolicy, INWARD_FILE, type Pin, readInward } from '../../config/manifest/manifest.ts';
import { renderInward } from '../../config/manifest/text.ts';
import { byCodePoint } from '../../core/hash.ts';
import { OperatorError } from '../../core/problem.ts';
import { replaceFile } from '../../core/replace-file.ts';

interface PinRequest {
  readonly root: string;
  /** Absent keeps the manifest's policy, and gives a new one `refuse`. */
  readonly policy?: DivergencePolicy;
  /** Renews only these paths of an existing manifest, so that other changes stay visible. */
  readonly only?: readonly string[];
}

export interface PinPlan {
  readonly path: string;
  readonly policy: DivergencePolicy;
  /** Absent when there is no manifest yet. */
  readonly previousPolicy?: DivergencePolicy;
  readonly differences: readonly Difference[];
  readonly files: number;
  /** Absent when the manifest already says all of this. */
  readonly text?: string;
}

export function planPin(request: PinRequest): PinPlan {
  const root = resolve(request.root);
  const path = followLinks(join(root, INWARD_FILE));
  const previous = isAbsent(path) ? undefined : readInward(root, INWARD_FILE);
  if (previous && !previous.pins) {
    const message = `${INWARD_FILE} is malformed, so what has changed cannot be shown. Mend it or delete it.`;
    throw new OperatorError('manifest_malformed', message, { next: 'harnessie pin', problems: previous.problems });
  }
  const renews = (file: string): boolean => !previous || (request.only?.includes(file) ?? true);
  const inputs = readInputs(root);
  const differences = compareInputs(root, inputs, previous ?? {}).filter((difference) => renews(difference.path));
  const unreadable = differences.filter(({ change }) => change === 'unreadable').map(describeDifference);
  if (unreadable.length > 0) {
    const message = ['Some files cannot be pinned. Mend or remove them.', ...unreadable].join('\n');
    throw new OperatorError('pin_unreadable', message, { next: 'harnessie pin' });
  }

  const pins: Pin[] = previous?.pins?.filter((pin) => !renews(pin.path)) ?? [];
  for (const [file, input] of inputs.files) {
    if (renews(file) && 'sha256' in input) pins.push({ path: file, sha256: input.sha256 });
  }
  pins.sort((a, b) => byCodePoint(a.path, b.path));
  const policy = request.policy ?? previous?.policy ?? 'refuse';
  const laneOrder = renews(LEDGER_FILE) ? inputs.laneOrder : previous?.laneOrder;
  const isCurrent = differences.length === 0 && policy === previous?.policy && laneOrder === previous.laneOrder;
  const text = isCurrent ? undefined : renderInward({ policy, pins, laneOrder }, previous?.text);
  return { path, policy, previousPolicy: previous?.policy, differences, files: pins.length, text };
}

export function applyPin({ path, text }: PinPlan): void {
  if (text !== undefined) replaceFile(path, text);
}
