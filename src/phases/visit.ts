/**
 * A visit is one go at a phase. Resume continues it; a changed definition or a final halt starts another.
 * One that was made under another replay version cannot be replayed, so a new visit takes over its work.
 * So does every new visit of a delegated phase that has not passed.
 */

import { isLegacyCurrent } from '../compat/phases.ts';
import type { RunEvent } from '../core/events.ts';
import type { Halt, Stop } from '../core/halt.ts';
import { sha256 } from '../core/hash.ts';
import type { Passed } from '../core/results/gate.ts';
import type { PhaseState } from '../core/state.ts';
import type { StepKey } from '../core/steps.ts';
import { keys, REPLAY_VERSION } from '../core/steps.ts';
import type { Phase } from '../core/workflow.ts';
import { stagesOf } from '../graph/jobs.ts';
import type { Run } from './run.ts';

export interface Visit {
  readonly key: StepKey;
  readonly number: number;
  /** Numbers the line of visits since the phase last passed, which build on each other's files. */
  readonly series: number;
  /** The folder for its proofs, relative to the run's. */
  readonly proofs: string;
  /** What ended the visit before it, if that halted. */
  readonly after?: Stop;
}

/** The stage just before a phase's own. Its visits cover all that came earlier. */
function predecessors({ workflow }: Run, phase: Phase): Phase[] {
  const stages = stagesOf(workflow);
  return stages[stages.findIndex((stage) => stage.includes(phase)) - 1] ?? [];
}

function listVisitsBefore(run: Run, phase: Phase): unknown[] {
  return predecessors(run, phase).map(({ name }) => [name, run.record.state.phases.get(name)?.visit]);
}

function identify(run: Run, phase: Phase): string {
  return sha256(JSON.stringify([phase.fingerprint, run.goal, listVisitsBefore(run, phase)]));
}

/** What the phase is to achieve, without the settings under which it works and is judged. */
function aimOf(run: Run, phase: Phase): string {
  return sha256(JSON.stringify([phase.task, phase.gate.criteria, run.goal, listVisitsBefore(run, phase)]));
}

/** Whether the phase has passed for this goal, this definition and this work before it. */
export function hasPassed(run: Run, phase: Phase): boolean {
  const state = run.record.state.phases.get(phase.name);
  return state?.status === 'passed' && state.report !== undefined && isCurrent(run, phase);
}

/** Whether the phase's latest visit was made for this goal, this definition and this work before it. */
export function isCurrent(run: Run, phase: Phase): boolean {
  const { record, workflow, goal } = run;
  const state = record.state.phases.get(phase.name);
  if (state?.visit) return state.identity === identify(run, phase);
  return isLegacyCurrent(record.state, {
    workflow: workflow.name,
    goals: [goal, record.boundary.sieve.sift(goal).text],
    before: predecessors(run, phase).map(({ name }) => name),
  });
}

export async function startVisit(run: Run, phase: Phase): Promise<Visit> {
  const identity = identify(run, phase);
  const earlier = run.record.state.phases.get(phase.name);
  const open = isOpen(earlier, identity);
  const replays = open && earlier?.replay === REPLAY_VERSION;
  const number = (earlier?.visit ?? 0) + (replays ? 0 : 1);
  const { usd, tokens } = run.record.state.spend.total;
  await run.record.emit({
    kind: 'phase_start',
    phase: phase.name,
    spent_usd: usd,
    spent_tokens: tokens,
    visit: number,
    identity,
    aim_sha256: phase.delegation && aimOf(run, phase),
    continues: open && !replays ? earlier?.visit : undefined,
  });
  return { ...currentVisit(run, phase), after: earlier?.halt?.stop };
}

/** The visit that has started and not ended. */
export function currentVisit({ record }: Run, { name }: Phase): Visit {
  const { visit: number = 1, passes = 0 } = record.state.phases.get(name) ?? {};
  return {
    key: keys.visit(name, number),
    number,
    series: passes + 1,
    proofs: `proofs/${name}${number > 1 ? `/visit-${number}` : ''}`,
  };
}

function isOpen(state: PhaseState | undefined, identity: string): boolean {
  return state?.identity === identity && state.status !== 'passed' && !state.halt?.final;
}

export function visitEnded(run: Run, phase: Phase, visit: number, result: Passed | Halt): RunEvent<'phase_done'> {
  const { total, byPhase } = run.record.state.spend;
  const { phases, trees } = run.record.state;
  const work = phases.get(phase.name)?.work;
  const own = byPhase.get(phase.name);
  const outcome =
    result.kind === 'passed'
      ? ({ status: 'passed', report: result.report, assurance: result.assurance, parts: result.parts } as const)
      : { status: result.status, halt: result };
  return {
    kind: 'phase_done',
    phase: phase.name,
    ...outcome,
    visit,
    tree: work && (work.tree ?? trees.get(work.namespace) ?? work.base),
    parallel: phase.parallel,
    workspace: phase.parallel && work?.namespace,
    spent_usd: total.usd,
    spent_tokens: total.tokens,
    phase_spent_usd: own?.usd ?? 0,
    phase_spent_tokens: own?.tokens ?? 0,
  };
}
