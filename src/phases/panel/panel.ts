/** A contested phase: hold the contest once for each question, and pass on convergence or a person's decision. */

import fs from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import { type Halt, isHalt, pause } from '../../core/halt.ts';
import { sha256 } from '../../core/hash.ts';
import { OperatorError } from '../../core/problem.ts';
import { newCode } from '../../core/reference.ts';
import type { Passed } from '../../core/results/gate.ts';
import { keys } from '../../core/steps.ts';
import { wordsOf } from '../../core/text.ts';
import type { Panel, Phase } from '../../core/workflow.ts';
import { runPlaces } from '../../store/places.ts';
import type { Run } from '../run.ts';
import { renderTask } from '../task-text.ts';
import type { Visit } from '../visit.ts';
import {
  type Contest,
  inspectContest,
  logArbitration,
  readContests,
  readRecord,
  recordName,
  restoreRecord,
} from './contests.ts';
import { holdDebate, type Sitting, sift } from './debate.ts';
import { hashSections } from './parse-record.ts';
import { arbitrationOf, claimsOf, type Debate, findDissent, lintRecord } from './record.ts';
import { dateOf, renderRecord, withStatus } from './render-record.ts';
import { arbitratedReport, convergedReport, listStands } from './reports.ts';

export async function runPanel(run: Run, phase: Phase, panel: Panel, visit: Visit): Promise<Passed | Halt> {
  const question = renderTask(run, phase);
  const earlier = await latestContest(run, phase);
  if (earlier && !earlier.superseded) {
    if (asksTheSame(run, phase, earlier, question)) return settle(run, panel, earlier, visit);
    await supersede(run, earlier);
  }
  const number = (earlier?.number ?? 0) + 1;
  const sitting = {
    key: keys.contest(visit.key, number, hashAsked(run, question)),
    phase,
    panel,
    question,
  };
  const debate = await holdDebate(run, sitting);
  if (isHalt(debate)) return debate;
  await assemble(run, sitting, debate, `${visit.proofs}/record-${number}.md`);
  const contest = await latestContest(run, phase);
  if (!contest) throw new Error(`The contest of ${phase.name} is not in the log.`);
  return settle(run, panel, contest, visit);
}

/** A run does not go on from a decision whose record was rewritten after its phase passed. */
export async function requireUnedited(run: Run, phase: Phase): Promise<void> {
  const contest = await latestContest(run, phase);
  const found = contest && inspectContest(run.home, run.id, contest);
  if (found?.kind !== 'spoilt') return;
  throw new OperatorError('decision.edited', `${found.fault}. ${restoreRecord(found.original)}.`, {
    next: `harnessie resume ${run.id}`,
  });
}

async function latestContest({ home, id }: Run, { name }: Phase): Promise<Contest | undefined> {
  return (await readContests(home, id)).findLast(({ phase }) => phase === name);
}

/** Of the sifted text, because a resumed run may know its goal only as the log has it. */
function hashAsked(run: Run, question: string): string {
  return sha256(sift(run, question));
}

function asksTheSame(run: Run, { task }: Phase, contest: Contest, question: string): boolean {
  const { asked_sha256 } = contest.assembled;
  if (asked_sha256) return asked_sha256 === hashAsked(run, question);
  // With no hash of what was asked, the log has the goal and the record has the question.
  if (task.includes('{goal}') && sift(run, contest.goal) !== sift(run, run.goal)) return false;
  const record = readRecord(run.home, run.id, recordName(contest));
  return !record?.sections.Question || wordsOf(sift(run, record.question)) === wordsOf(sift(run, question));
}

function supersede({ home, id, record }: Run, contest: Contest): Promise<void> {
  const { phase, number } = contest;
  return record.once(keys.supersededContest(phase, number), z.void(), async (step) => {
    const { folder } = runPlaces(home, id);
    const kept = recordName({ ...contest, superseded: true });
    const old = readRecord(home, id, recordName(contest));
    if (old) {
      await record.saveArtifact(
        kept,
        withStatus(old, 'superseded', old.front.get('decided')?.value || dateOf(new Date())),
      );
      fs.rmSync(join(folder, recordName(contest)));
    }
    step.emit({ kind: 'decision_superseded', phase, record: `runs/${id}/${kept}` });
  });
}

function assemble(run: Run, { key, phase, panel, question }: Sitting, debate: Debate, proof: string): Promise<void> {
  const { home, id: runId, record } = run;
  return record.once(keys.decisionRecord(key), z.void(), async (step) => {
    const name = recordName({ phase: phase.name });
    const text = renderRecord({
      ...debate,
      runId,
      phase: phase.name,
      ref: `DR-${newCode()}`,
      date: dateOf(new Date()),
      arbiter: panel.arbiter,
      question: sift(run, question),
    });
    const proof_sha256 = await record.saveArtifact(proof, text);
    await record.saveArtifact(name, text);
    const written = readRecord(home, runId, name);
    if (!written) throw new Error(`${name} cannot be read back.`);
    step.emit({
      kind: 'decision_assembled',
      phase: phase.name,
      record: `runs/${runId}/${name}`,
      claims: claimsOf(written),
      errors: lintRecord(written).map(({ message }) => message),
      asked_sha256: hashAsked(run, question),
      ...hashSections(written),
      proof,
      proof_sha256,
    });
  });
}

async function settle(run: Run, panel: Panel, contest: Contest, visit: Visit): Promise<Passed | Halt> {
  const { phase, number } = contest;
  const found = inspectContest(run.home, run.id, contest);
  const { file } = found;
  const hold = async (halt: Halt, errors: readonly string[]): Promise<Halt> => {
    const key = keys.contestHeld(visit.key, number, sha256(errors.join('\n')));
    await run.record.emitOnce(key, { kind: 'needs_arbitration', phase, record: file, errors });
    return { ...halt, status: 'needs_arbitration' };
  };
  if (found.kind === 'spoilt')
    return hold(
      pause('integrity', { summary: found.fault, advice: { kind: 'restore_record', original: found.original } }),
      [found.fault],
    );
  const { record } = found;
  const arbitration = arbitrationOf(record);
  if (arbitration) {
    await logArbitration(run.record, contest, found);
    return { kind: 'passed', report: arbitratedReport(arbitration, record) };
  }
  const errors = lintRecord(record).map(({ line, message }) => `${file}:${line}: ${message}`);
  if (errors.length > 0) {
    const summary = 'its decision record is not completely filled in';
    return hold(pause('dissent', { summary, evidence: errors.join('\n'), advice: { kind: 'mend_lines' } }), errors);
  }
  const forPerson = panel.arbitration === 'human' || contest.held || record.status !== 'open';
  const why = findDissent(record) ?? (forPerson ? 'the panel agrees, but this decision is for a person' : undefined);
  if (why === undefined) {
    await run.record.emitOnce(keys.converged(visit.key, number), { kind: 'decision_converged', phase, record: file });
    return { kind: 'passed', report: convergedReport(record) };
  }
  const halt = pause('dissent', {
    summary: why,
    evidence: listStands(record).join('\n'),
    advice: { kind: 'arbitrate', file },
  });
  return hold(halt, []);
}
