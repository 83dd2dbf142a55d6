/** What the log says of each contest, and whether the record on disk still agrees with it. */

import fs from 'node:fs';
import { join } from 'node:path';
import { compareWithLegacyLog } from '../../compat/decision-record.ts';
import type { LoggedEvent } from '../../core/events.ts';
import { sha256 } from '../../core/hash.ts';
import { keys } from '../../core/steps.ts';
import { oneLine } from '../../core/text.ts';
import { runPlaces } from '../../store/places.ts';
import { readRun } from '../../store/read-run.ts';
import type { Recorder } from '../../store/recorder.ts';
import { hashSections, parseRecord } from './parse-record.ts';
import { type Arbitration, arbitrationOf, claimsOf, type DecisionRecord } from './record.ts';

const MAX_RECORD_BYTES = 32 * 1024 * 1024;

export interface Contest {
  readonly phase: string;
  /** Counts the phase's contests from 1. */
  readonly number: number;
  /** The run's goal when it was held. */
  readonly goal: string;
  readonly assembled: LoggedEvent<'decision_assembled'>;
  readonly stated: readonly LoggedEvent<'position_recorded' | 'objection_recorded'>[];
  /** It was put to a person, so nothing else settles it. */
  held?: boolean;
  arbitrated?: LoggedEvent<'decision_arbitrated'>;
  /** Its phase passed on it. */
  settled?: boolean;
  superseded?: boolean;
}

/** A fold: give `hear` every event of a run, in order. */
export function followContests(): { contests: Contest[]; hear: (event: LoggedEvent) => void } {
  const contests: Contest[] = [];
  let stated: Contest['stated'][number][] = [];
  let goal = '';
  function hear(event: LoggedEvent): void {
    if (event.kind === 'workflow_start') goal = event.goal;
    if (event.kind === 'phase_start') stated = [];
    if (event.kind === 'position_recorded' || event.kind === 'objection_recorded') stated.push(event);
    if (!('phase' in event)) return;
    const latest = contests.findLast(({ phase }) => phase === event.phase);
    if (event.kind === 'decision_assembled') {
      // A contest that was held again without being superseded had lost its record.
      if (latest && !latest.superseded) contests.splice(contests.indexOf(latest), 1);
      contests.push({ phase: event.phase, number: (latest?.number ?? 0) + 1, goal, assembled: event, stated });
    }
    if (!latest || latest.superseded) return;
    if (event.kind === 'needs_arbitration') latest.held = true;
    if (event.kind === 'decision_arbitrated') latest.arbitrated = event;
    if (event.kind === 'decision_superseded') latest.superseded = true;
    if (event.kind === 'phase_done') latest.settled = event.status === 'passed';
  }
  return { contests, hear };
}

export async function readContests(home: string, runId: string): Promise<Contest[]> {
  const { contests, hear } = followContests();
  await readRun(home, runId, hear);
  return contests;
}

/** Relative to the run's folder. */
export function recordName({ phase, number, superseded }: Pick<Contest, 'phase'> & Partial<Contest>): string {
  return `decisions/DR-${phase}${superseded ? `.superseded-${number}` : ''}.md`;
}

export function readRecord(home: string, runId: string, name: string): DecisionRecord | undefined {
  const file = join(runPlaces(home, runId).folder, name);
  const found = fs.statSync(file, { throwIfNoEntry: false });
  return found?.isFile() && found.size <= MAX_RECORD_BYTES ? parseRecord(fs.readFileSync(file, 'utf8')) : undefined;
}

export type Inspected = { /** Relative to the folder that holds `runs/`. */ readonly file: string } & (
  | { readonly kind: 'intact'; readonly record: DecisionRecord }
  | { readonly kind: 'spoilt'; readonly record?: DecisionRecord; readonly fault: string; readonly original?: string }
);

export function inspectContest(home: string, runId: string, contest: Contest): Inspected {
  const file = `runs/${runId}/${recordName(contest)}`;
  const record = readRecord(home, runId, recordName(contest));
  const edit = record && findEdit(contest, record);
  if (record && !edit) return { kind: 'intact', file, record };
  const { proof } = contest.assembled;
  const fault = `${file} ${edit ?? 'is missing, or is not a file of at most 32 MiB'}`;
  return { kind: 'spoilt', file, record, fault, original: proof && `runs/${runId}/${proof}` };
}

export function restoreRecord(original: string | undefined): string {
  const source = original ? `${original} is the record as it was assembled` : 'the log has what was said';
  return `Put back what was recorded (${source})`;
}

function findEdit(contest: Contest, record: DecisionRecord): string | undefined {
  const { assembled, arbitrated, settled, superseded } = contest;
  const hashes = hashSections(record);
  const same =
    assembled.positions_sha256 === undefined
      ? compareWithLegacyLog(contest.stated, record)
      : {
          Question: hashes.question_sha256 === assembled.question_sha256,
          Positions: hashes.positions_sha256 === assembled.positions_sha256,
          Objections: hashes.objections_sha256 === assembled.objections_sha256,
        };
  const edited = Object.entries(same).flatMap(([name, intact]) => (intact ? [] : [name]));
  const decided = settled && !superseded ? arbitrated?.arbitration_sha256 : undefined;
  if (decided && decided !== hashArbitration(arbitrationOf(record))) edited.push('Arbitration');
  return edited.length > 0 ? `was changed after it was recorded, under ${edited.join(' and ')}` : undefined;
}

function hashArbitration(arbitration: Arbitration | undefined): string {
  const { decided_by = '', date = '', decision = '' } = arbitration ?? {};
  return sha256(JSON.stringify([decided_by, date, oneLine(decision)]));
}

/** Logs the arbitration that a record holds, unless it is the one that was logged last. */
export async function logArbitration(
  recorder: Recorder,
  { phase, number, arbitrated }: Contest,
  { file, record }: { readonly file: string; readonly record: DecisionRecord },
): Promise<void> {
  const arbitration = arbitrationOf(record);
  const arbitration_sha256 = hashArbitration(arbitration);
  if (!arbitration || arbitrated?.arbitration_sha256 === arbitration_sha256) return;
  const { decided_by, decision } = arbitration;
  const about = { phase, record: file };
  await recorder.emitOnce(
    keys.arbitration(phase, number, arbitrated?.seq ?? 0),
    { kind: 'operator_action', action: 'arbitration', ...about },
    { kind: 'decision_arbitrated', ...about, decision, decided_by, claims: claimsOf(record), arbitration_sha256 },
  );
}
