/** Why a run halted, and the command that takes it on. */

import { join } from 'node:path';
import { quote } from 'shlex';
import { explainLegacyHalt } from '../compat/reports.ts';
import type { Advice } from '../core/advice.ts';
import type { Cause } from '../core/halt.ts';
import { wouldLoseMessage } from '../core/mailbox.ts';
import type { RunState } from '../core/state.ts';
import type { Worded } from './advice.ts';
import { wordAdvice } from './advice.ts';
import { needsOwnItem } from './halt-item.ts';
import type { History } from './history.ts';
import type { InboxItem } from './inbox-items.ts';
import { findDeclines, findHeldWork, findQuestion, toItem } from './inbox-items.ts';
import type { HaltReport, PhaseReport } from './report.ts';

interface Halted {
  readonly runId: string;
  readonly state: RunState;
  readonly history: History;
}

export function listCauses(
  { state: { end, phases }, history }: Halted,
  reports: readonly PhaseReport[],
  items: readonly InboxItem[],
): Cause[] {
  if (history.refusal) return [history.refusal];
  if (end?.kind === 'run_refused') return [{ phase: end.phase, ...end.halt }];
  const halted = reports.filter(({ status }) => status.startsWith('needs_'));
  return halted.map(({ name: phase, status, report }) => {
    const halt = phases.get(phase)?.halt;
    if (halt) return { phase, ...halt };
    const item = items.find((each) => 'phase' in each && each.phase === phase && !('ref' in each));
    return explainLegacyHalt({ phase, status, report }, item?.answers[0]?.command);
  });
}

/** One item covers the run, however many of its phases have halted: one resume goes on with them all. */
export function listHalt(run: Halted, causes: readonly Cause[], asked: readonly InboxItem[]): InboxItem[] {
  const cause = causes.find((each) => needsOwnItem(run.state, each, asked));
  if (!cause) return [];
  const { remedy, next } = adviseOnHalt(run, cause);
  const { phase, stop = null, summary, evidence = null } = cause;
  return [toItem(run.runId, { kind: 'halt', phase, stop, summary, evidence, remedy, next: withPlugins(run, next) })];
}

export function adviseOnHalt({ runId, state, history }: Halted, cause: Cause): Worded {
  const { start, spend } = state;
  return wordAdvice(chooseAdvice(state, cause), {
    mode: history.repository ? 'do' : 'project',
    runId,
    phase: cause.phase,
    tokens: Math.max(start?.max_tokens ?? 0, spend.total.tokens),
    usd: Math.max(start?.max_usd ?? 0, spend.total.usd),
  });
}

/** The halt's own, unless an answer or a message of the operator's has outdated it. */
function chooseAdvice(state: RunState, cause: Cause): Advice {
  const { phase, advice } = cause;
  if (isAnswered(state, cause)) return { kind: 'resume_answered' };
  const isOutdated = advice?.kind === 'review_staged' && wouldLoseMessage(state.mailbox, state.start?.phases, phase);
  return isOutdated ? { kind: 'redo_staged' } : advice;
}

function isAnswered(state: RunState, { phase, stop }: Cause): boolean {
  const { inbox, plans } = state;
  if (stop === 'work_held') return findHeldWork(state, phase)?.answer !== undefined;
  if (stop === 'declined') return findDeclines(state, phase).length === 0;
  if (stop === 'question') return findQuestion(state, phase) === undefined;
  if (stop === 'plan_review')
    return [...plans.values()].findLast(({ held }) => held.phase === phase)?.answer !== undefined;
  return inbox.disputes.get(phase)?.decided === true;
}

export function withPlugins({ history }: Halted, next: string): string {
  const plugins = history.plugins?.map((name) => ` --plugin ${quote(name)}`).join('') ?? '';
  return next.startsWith('harnessie resume ') ? next + plugins : next;
}

export function reportHalt(
  { phase, stop, summary, evidence, proof, remedy }: Cause & Worded,
  folder: string,
): HaltReport {
  return {
    phase,
    stop: stop ?? null,
    summary,
    evidence: evidence ?? null,
    proof: proof ? join(folder, proof) : null,
    remedy,
  };
}
