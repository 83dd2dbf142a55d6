/** A run as the viewer first shows it: its outcome, graph, attempts, spend, and what waits for the operator. */
import { sha256 } from '../../core/hash.ts';
import { isCostUnknown } from '../../core/spend.ts';
import { listItems } from '../inbox-items.ts';
import type { RunReport } from '../report.ts';
import { listNodes } from './graph.ts';
import type { Reading } from './reading.ts';
import type { RunIndex } from './run-index.ts';
import type { AttemptSummary, RunView, SpendView, Waiting } from './shapes.ts';

const PLOTTED_POINTS = 400;
/** A change request or a proposal is not what halts a run, so its answer leaves the halt standing. */
const ANSWER = /^(decline_answered|(maiden|plan)_(approved|rejected)|decision_arbitrated)$/;

export function describeRun(reading: Reading): RunView {
  const { id, index, rest, head, screen } = reading;
  const { state } = index;
  const { audit, decisions = [] } = rest ?? {};
  const isBroken = audit?.status === 'broken';
  // Workers hold no lease on this machine's copy, so a run that they still have would look interrupted.
  const isRemote = !isBroken && state.cluster?.open === true && !state.end;
  const report = isRemote ? undefined : rest?.report;
  const status = isBroken ? 'broken' : (report?.status ?? 'running');
  const trusted = isBroken ? undefined : report;
  const waiting = isBroken ? [] : listWaiting(reading, status === 'running');
  const sinceEnd = state.end && status.startsWith('needs_') ? index.events.slice(state.end.seq) : [];
  const answered = waiting.length === 0 && sinceEnd.some(({ kind }) => ANSWER.test(kind));
  const halt = answered ? null : trusted?.halt;
  const outcomeOf = ({ outcome }: AttemptSummary): string =>
    isBroken ? 'untrusted' : outcome === 'running' && status !== 'running' ? 'unfinished' : outcome;
  const view: RunView = {
    ...{ id, status, reading: reading.reading, events: index.events.length, scripted: state.scripted },
    workflow: report ? report.workflow : (state.start?.name ?? null),
    goal: report ? report.goal : ((state.configured ?? state.start)?.goal ?? null),
    startedAt: state.createdAt ?? null,
    usd: (report?.spend ?? state.spend.total).usd,
    costUnknown: isCostUnknown(state.spend),
    unverified: trusted?.phases.some((phase) => phase.unverified) ?? false,
    waiting,
    answered,
    faults: audit?.faults ?? [],
    legacy: state.legacyGoal !== undefined,
    branch: trusted?.branch ?? null,
    answer: trusted?.answer ?? null,
    halt: halt
      ? {
          summary: halt.stop ? `${halt.phase} stopped: ${halt.summary}` : halt.summary,
          evidence: halt.evidence,
          remedy: halt.remedy,
        }
      : null,
    next: trusted?.next ?? null,
    resumable: trusted ? status !== 'passed' && status !== 'running' : isRemote && rest !== undefined,
    notes: [
      ...(isRemote && rest ? ['This run is with the workers. Resume attaches to it, and brings its result here.'] : []),
      ...(trusted?.interruption ? [`Interrupted: ${trusted.interruption}`] : []),
      ...(report?.notes ?? []),
    ],
    nodes: listNodes(index, report).map((node) => (isBroken ? { ...node, status: 'untrusted' } : node)),
    attempts: index.attempts.map(({ summary }) => ({ ...summary, outcome: outcomeOf(summary) })),
    decisions,
    spend: describeSpend(index, report),
    chain: { seal: audit?.seal ?? 'open', proofs: audit?.proofs ?? null, sha256: head.sha256 },
  };
  return { ...screen.siftAll(view), id };
}

function listWaiting({ id, index: { state, plans }, rest }: Reading, running: boolean): Waiting[] {
  return listItems(state, id, running).map((item) => {
    const phase = 'phase' in item ? item.phase : undefined;
    const raised = 'ref' in item ? item.ref : phase ? state.phases.get(phase)?.endedAt : [...state.doubtful.keys()];
    const decision = item.kind === 'arbitration' ? rest?.decisions.findLast((each) => each.phase === phase) : undefined;
    const packets = item.kind === 'plan' ? plans.get(item.phase) : undefined;
    return { ticket: sha256(JSON.stringify([item, raised])).slice(0, 24), item, decision, packets };
  });
}

function describeSpend({ state, series, byTier }: RunIndex, report: RunReport | undefined): SpendView {
  const { total, byPhase, cache, estimated } = state.spend;
  const { usd, tokens } = report?.spend ?? total;
  const stride = Math.ceil(series.length / PLOTTED_POINTS);
  return {
    ...{ usd, tokens, cache, byPhase: [...byPhase], byTier: [...byTier] },
    estimated: report?.spend.estimated ?? estimated,
    ceiling: { usd: state.start?.max_usd ?? null, tokens: state.start?.max_tokens ?? null },
    series: series.filter((_, at) => at % stride === 0 || at === series.length - 1),
  };
}
