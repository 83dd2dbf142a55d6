/** The words for a run that has neither passed nor halted. */

import type { RunReport } from './report.ts';
import { brief } from './wording.ts';

export interface Ending {
  readonly cause: string;
  /** It leads up to the run's next command. */
  readonly advice: string;
}

export function describeEnding({ status, halt, interruption, detached }: Omit<RunReport, 'warnings'>): Ending | null {
  switch (status) {
    case 'dismissed':
      return {
        cause: `You dismissed this run${halt ? ` after it halted: ${brief(halt.summary).replace(/\.$/, '')}` : ''}.`,
        advice: 'Its work is kept. To take it up again',
      };
    case 'interrupted':
      return {
        cause: `The run was interrupted: ${brief(interruption ?? 'its process was killed or crashed')}`,
        advice: 'Its finished steps are kept. Continue',
      };
    case 'running':
      if (detached) return { cause: 'Workers have this run, and go on with it.', advice: 'Attach to it' };
      return { cause: 'Another process is working on this run.', advice: 'Look again' };
    case 'passed':
    case 'answered':
    case 'broken':
      return null;
    default:
      return halt ? null : { cause: 'The run has phases left.', advice: 'Continue' };
  }
}
