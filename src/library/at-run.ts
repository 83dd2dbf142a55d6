import { resolve } from 'node:path';
import type { RunAddress } from '../run/record.ts';
import { locateRun } from '../run/run-names.ts';
import { withPublicErrors } from './errors.ts';

/** Finds the run that a caller names, from any folder of its project or repository, and works on it. */
export function atRun<T>({ root, runId, env }: RunAddress, work: (address: RunAddress) => Promise<T>): Promise<T> {
  return withPublicErrors(() => work({ ...locateRun(resolve(root), runId), env }));
}
