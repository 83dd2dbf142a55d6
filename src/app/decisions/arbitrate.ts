/** The operator's decision on a contested phase. No model can reach this module. */

import { join } from 'node:path';
import { OperatorError } from '../../core/problem.ts';
import { replaceFile } from '../../core/replace-file.ts';
import { oneLine } from '../../core/text.ts';
import { inspectContest, logArbitration, readContests, restoreRecord } from '../../phases/panel/contests.ts';
import { sift } from '../../phases/panel/debate.ts';
import { parseRecord } from '../../phases/panel/parse-record.ts';
import { arbitrationOf, lintRecord } from '../../phases/panel/record.ts';
import { dateOf, withArbitration } from '../../phases/panel/render-record.ts';
import type { RunAddress } from '../../run/record.ts';
import { withOpenRun } from './open-run.ts';
import { isUnfilled } from './ruling.ts';

export interface ArbitrationRequest extends RunAddress {
  readonly phase: string;
  readonly decision: string;
  /** The record's arbiter, unless given. */
  readonly by?: string;
  /** Today, unless given. */
  readonly date?: string;
}

export function arbitrate(request: ArbitrationRequest): Promise<'arbitrated' | 'already_arbitrated'> {
  const { root, runId, phase, by, date = dateOf(new Date()) } = request;
  const refuse = (code: string, message: string, next: string): OperatorError =>
    new OperatorError(`decision.${code}`, message, { next: `harnessie ${next}` });
  const again = `arbitrate ${runId} ${phase} --decision "..."`;
  return withOpenRun(request, async (record) => {
    const contests = (await readContests(root, runId)).filter(({ superseded }) => !superseded);
    const contest = contests.find((each) => each.phase === phase);
    if (!contest) {
      const others = contests.length > 0 ? ` These have one: ${contests.map((each) => each.phase).join(', ')}.` : '';
      throw refuse('none', `Phase "${phase}" of run ${runId} has no decision record.${others}`, `report ${runId}`);
    }
    if (!oneLine(request.decision) || (by !== undefined && !oneLine(by)))
      throw refuse('empty', 'Neither the decision nor the name can be empty.', again);
    if (isUnfilled(request.decision))
      throw refuse('empty', `Put your decision in place of ${request.decision.trim()}.`, again);
    const found = inspectContest(root, runId, contest);
    if (found.kind === 'spoilt') throw refuse('edited', `${found.fault}. ${restoreRecord(found.original)}.`, again);
    const { file } = found;
    const decision = sift({ record }, request.decision);
    const written = oneLine(found.record.arbitration.decision.value);
    const repeated = written === oneLine(decision);
    if (contest.settled) {
      if (repeated) return 'already_arbitrated';
      throw refuse('settled', `${phase} has passed, so its decision can no longer change.`, `report ${runId}`);
    }
    if (written && !repeated && written !== oneLine(contest.arbitrated?.decision ?? '')) {
      const message = `${file}:${found.record.arbitration.decision.line} holds a decision written by hand, which this would erase. Finish it there, or remove it.`;
      throw refuse('drafted', message, `resume ${runId}`);
    }
    const decided_by = sift({ record }, by ?? found.record.front.get('arbiter')?.value ?? '');
    const text = withArbitration(found.record, { decided_by, date, decision });
    const decided = parseRecord(text);
    if (!arbitrationOf(decided)) {
      const faults = lintRecord(decided).map(({ line, message }) => `${file}:${line}: ${message}.`);
      throw refuse('invalid', faults.join('\n'), again);
    }
    await logArbitration(record, contest, { file, record: decided });
    // Sifting the whole record again could change what the log has hashed, so only the new words were sifted.
    replaceFile(join(root, file), text);
    return 'arbitrated';
  });
}
