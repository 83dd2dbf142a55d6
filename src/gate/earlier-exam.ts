/** The exam that an earlier visit of a phase set for the same goal. */

import * as z from 'zod';
import type { Exam } from '../core/results/exam.ts';
import { examSchema } from '../core/results/exam.ts';
import { keys } from '../core/steps.ts';
import type { Recorder } from '../store/recorder.ts';

export async function findEarlierExam(record: Recorder, phase: string): Promise<Exam | undefined> {
  const { kept, phases } = record.state;
  const first = kept.get(phase)?.since.visit ?? Infinity;
  for (let visit = (phases.get(phase)?.visit ?? 0) - 1; visit >= first; visit--) {
    // It may be a halt, or another version's.
    const { data } = examSchema.safeParse(await record.recall(keys.exam(keys.visit(phase, visit)), z.unknown()));
    if (data) return data;
  }
  return undefined;
}
