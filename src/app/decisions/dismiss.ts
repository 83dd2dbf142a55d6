/** The operator gives a run up. Its work and its record stay as they are. No model can reach this module. */

import { quote } from 'shlex';
import { isFinished } from '../../core/halt.ts';
import { OperatorError } from '../../core/problem.ts';
import { readView } from '../../reports/view.ts';
import { type RunAddress, withRecord } from '../../run/record.ts';

export function dismissRun(address: RunAddress): Promise<'dismissed' | 'already_dismissed'> {
  const { root, runId } = address;
  return withRecord(address, async (record) => {
    const { status, items } = await readView(root, runId, { own: true });
    if (status === 'dismissed') return 'already_dismissed';
    if (isFinished(status)) {
      const message = `Run ${runId} has ${status === 'passed' ? 'passed' : 'given its answer'}, so there is nothing to give up.`;
      throw new OperatorError('run.finished', message, {
        next: `harnessie ${items.length > 0 ? 'inbox' : 'report'} ${quote(runId)}`,
      });
    }
    await record.emit({ kind: 'run_dismissed', items: items.length });
    return 'dismissed';
  });
}
