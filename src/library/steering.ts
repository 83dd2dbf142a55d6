import { tellRun } from '../app/decisions/tell.ts';
import { atRun } from './at-run.ts';
import { checkOptions } from './options.ts';
import type { StopOptions, TellOptions } from './public-steering.ts';
import { stopRun } from './stop.ts';

export async function sendMessage(options: TellOptions): Promise<void> {
  checkOptions('tell', options);
  await atRun(options, (address) => tellRun(address, options.text));
}

export async function requestStop(options: StopOptions): Promise<void> {
  checkOptions('stop', options);
  await atRun(options, stopRun);
}
