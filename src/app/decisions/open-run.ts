import { quote } from 'shlex';
import { OperatorError } from '../../core/problem.ts';
import { type RunAddress, withRecord } from '../../run/record.ts';
import type { Recorder } from '../../store/recorder.ts';

/** Takes a run in order to answer it. One that was dismissed asks nothing. */
export function withOpenRun<T>(address: RunAddress, work: (record: Recorder) => Promise<T>): Promise<T> {
  return withRecord(address, (record) => {
    if (!record.state.inbox.dismissed) return work(record);
    const message = `Run ${address.runId} was dismissed, so nothing in it waits for an answer. A resume takes it up again.`;
    throw new OperatorError('run.dismissed', message, { next: `harnessie resume ${quote(address.runId)}` });
  });
}
