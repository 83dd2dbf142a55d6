/** An outside agent sees no refusal while it works, and cannot ask for a path. The verdict on its attempt does both. */

import type { Ending, OutsideWork } from '../core/results/conversation.ts';
import type { Rejected } from '../core/results/gate.ts';
import { keys } from '../core/steps.ts';
import type { Grant } from '../policy/authority/grant.ts';
import type { Recorder } from '../store/recorder.ts';
import type { Judgment } from './judge.ts';
import type { Attempt } from './retry.ts';

interface Judged {
  readonly ending: Ending;
  readonly judgment: Judgment;
}

/** A path is asked for once the work has failed twice without it, so a stray scratch file costs no new plan. */
export async function weighOutsideWork(
  record: Recorder,
  grant: Grant,
  attempt: Attempt,
  judged: Judged,
): Promise<Judged> {
  const { ending } = judged;
  const work = ending.stop === 'complete' ? ending.outside : undefined;
  const rejected =
    work && (judged.judgment.kind === 'rejected' ? judged.judgment : rejectUnproved(work, judged.judgment));
  if (!work || !rejected) return judged;
  const { wanted } = work.undone;
  const advice = work.ranOutOfTurns ? ({ kind: 'raise_steps' } as const) : rejected.advice;
  const evidence = [...describeWork(work), rejected.evidence].filter(Boolean).join('\n\n');
  const paths = wanted.filter((path) => attempt.failure?.wanted?.includes(path));
  if (paths.length === 0) return { ending, judgment: { ...rejected, evidence, advice, wanted } };
  const { phase, packet = '', agent } = grant;
  const reason = `The agent changed these in two attempts, and without them ${rejected.summary}.`;
  await record.emitOnce(keys.request(attempt.key), {
    kind: 'paths_requested',
    phase,
    packet,
    agent,
    paths: wanted,
    reason,
  });
  const counter = `The same packet, with these added to its writes: ${wanted.join(', ')}`;
  const summary = 'the agent needs paths outside its writes';
  return {
    ending: { kind: 'ending', stop: 'declined', reason, counter },
    judgment: { ...rejected, summary, evidence: `${reason}\nCounter-proposal: ${counter}\n\n${evidence}` },
  };
}

/** With no check and no verifier, nothing says that work which was broken off or partly undone will do. */
function rejectUnproved({ cutShort, undone }: OutsideWork, { source }: Judgment): Rejected | undefined {
  if (source !== 'gate' || (!cutShort && undone.reasons.length === 0)) return undefined;
  const summary = 'the work may be unfinished, and no check or verifier can tell';
  return { kind: 'rejected', source, summary, evidence: '', reasons: ['gate_fail'] };
}

function describeWork({ kept, undone: { reasons }, cutShort }: OutsideWork): string[] {
  return [
    cutShort ? `The agent ${cutShort}.` : '',
    kept === 0 && reasons.length === 0 ? 'The attempt changed no file. Only edits to the files count, not words.' : '',
    reasons.length > 0 ? `These changes were undone before the work was judged:\n${reasons.join('\n')}` : '',
  ];
}
