import { errorCode, OperatorError } from './problem.ts';

const INSTALL = 'npm install pg@8 @temporalio/client@1.28 @temporalio/worker@1.28 @temporalio/activity@1.28';

/** Loads a package that only runs on many machines need. */
export async function loadPeer<T>(name: string, load: () => Promise<T>): Promise<T> {
  try {
    return await load();
  } catch (error) {
    if (errorCode(error) !== 'ERR_MODULE_NOT_FOUND') throw error;
    const message = `Runs on many machines need the package ${name}. Install it where harnessie is, with -g if that is global.`;
    throw new OperatorError('cluster.missing_peer', message, { next: INSTALL });
  }
}
