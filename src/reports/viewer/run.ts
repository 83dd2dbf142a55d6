/** The view of a run as the page gets it: sifted, with a graph, a plot of the spend, and tickets for what waits. */

import { sha256 } from '../../core/hash.ts';
import { describeGates } from '../evidence.ts';
import type { RunView } from '../view.ts';
import { listNodes } from './graph.ts';
import { listPlans } from './plans.ts';
import type { Reading } from './reading.ts';
import type { ShownRun, Waiting } from './shapes.ts';
import { describeSpend } from './spend.ts';

const READY_TO_RESUME = { cause: 'The answer is recorded.', advice: 'The run goes on once it is resumed' };

export function describeRun(reading: Reading): ShownRun {
  const { id, index, view, rest, screen } = reading;
  const { status, workflow, goal, scripted, readyToResume, faults, delivery, answer, evidence, attempts } = view;
  const shown: ShownRun = {
    id,
    status,
    workflow,
    goal,
    scripted,
    result: view.result,
    cause: view.cause,
    readyToResume,
    faults,
    delivery,
    tip: view.branchNow && 'tip' in view.branchNow ? view.branchNow.tip : null,
    pullRequest: view.repository?.pull_request ?? null,
    ending: readyToResume ? READY_TO_RESUME : view.ending,
    answer,
    evidence: [...evidence, ...describeGates(view)],
    attempts,
    bestOf: view.phases.flatMap(({ name, best_of }) => best_of.map((lineup) => ({ ...lineup, phase: name }))),
    warnings: view.warnings,
    messages: view.messages,
    next: view.next,
    reading: reading.reading,
    events: index.events.length,
    startedAt: view.started_at,
    usd: view.spend.usd,
    costUnknown: view.spend.cost_unknown,
    waiting: listWaiting(reading),
    legacy: index.state.legacy !== undefined,
    halt: describeHalt(view),
    raise: view.raise,
    resumable: view.detached || !['passed', 'answered', 'running', 'broken'].includes(status),
    stoppable: status === 'running' || (status === 'broken' && rest?.isHeld === true),
    nodes: listNodes(index, view),
    plans: listPlans(index.plans, view),
    decisions: rest?.decisions ?? [],
    spend: describeSpend(index, view),
    chain: { seal: rest?.audit.seal ?? 'open', proofs: rest?.audit.proofs ?? null, sha256: view.log_head.sha256 },
  };
  return { ...screen.siftAll(shown), id };
}

function describeHalt({ halt, readyToResume }: RunView): ShownRun['halt'] {
  if (!halt || readyToResume) return null;
  const { stop, phase, summary, evidence, remedy } = halt;
  return { summary: stop ? `${phase} stopped: ${summary}` : summary, evidence, remedy };
}

function listWaiting({ view, index: { state, plans }, rest }: Reading): Waiting[] {
  return view.items.map((item) => {
    const phase = 'phase' in item ? item.phase : undefined;
    const halted = phase ? state.phases.get(phase)?.endedAt : [...state.doubtful.keys()];
    const raised = 'ref' in item ? item.ref : halted;
    const decision = item.kind === 'arbitration' ? rest?.decisions.findLast((each) => each.phase === phase) : undefined;
    const plan = item.kind === 'plan' ? listPlans(plans, view).findLast((each) => each.phase === phase) : undefined;
    return { ticket: sha256(JSON.stringify([item, raised])).slice(0, 24), item, decision, plan };
  });
}
