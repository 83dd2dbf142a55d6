/** The functions that speak to a run for the operator. */
import { resolve } from 'node:path';
import { tellRun } from '../app/decisions/tell.ts';
import type { RunAddress } from '../run/record.ts';
import { locateRun } from '../run/run-names.ts';
import { toPublicError } from './errors.ts';
import { checkOptions } from './options.ts';
import type { StopOptions, TellOptions } from './public-steering.ts';
import { stopRun } from './stop.ts';

export async function sendMessage(options: TellOptions): Promise<void> {
  checkOptions('tell', options);
  await steer(options, (address) => tellRun(address, options.text));
}

export async function requestStop(options: StopOptions): Promise<void> {
  checkOptions('stop', options);
  await steer(options, stopRun);
}

async function steer({ root, runId, env }: StopOptions, work: (run: RunAddress) => Promise<unknown>): Promise<void> {
  try {
    await work({ ...locateRun(resolve(root), runId), env });
  } catch (error) {
    throw toPublicError(error);
  }
}
