/** What the viewer needs of a log beyond its state: attempts, plans and the course of the spend. */
import type { LoggedEvent } from '../../core/events.ts';
import type { Packet } from '../../core/plan.ts';
import type { Amount } from '../../core/spend.ts';
import { emptyState, foldEvent, type RunState } from '../../core/state.ts';
import type { AttemptSummary } from './shapes.ts';
import { asText, groupOf } from './wording.ts';

/** The start of a step's key, up to the unit of work that it belongs to. */
const ATTEMPT_KEY =
  /^.*?\/(attempt-\d+|gate-\d+|baseline|new-tests-\w+|orchestrator|contest-[^/]+\/(?:position|round-\d+)\/[^/]+)(?=\/|$)/;
/** Harnessie 1.1 keys no steps, so its attempts are told by the order of these. */
const LEGACY_STEP = /^(role_start|model_turn|tool_result|refusal|check|gate_verdict|task_complete|consent_\w+)$/;

export interface Attempt {
  readonly summary: AttemptSummary;
  /** Places in `events`. */
  readonly steps: number[];
  readonly base?: string;
  tree?: string;
}

export interface RunIndex {
  readonly state: RunState;
  readonly events: LoggedEvent[];
  readonly attempts: Attempt[];
  readonly byKey: Map<string, Attempt>;
  /** From a place in `events` to an attempt and a place in it. */
  readonly steps: Map<number, readonly [number, number]>;
  readonly plans: Map<string, readonly Packet[]>;
  /** The parallel group of each phase that has one. */
  readonly groups: Map<string, string>;
  readonly series: (Amount & { ts: number })[];
  readonly byTier: Map<string, Amount>;
  phase: string;
}

export function emptyIndex(): RunIndex {
  return {
    ...{ state: emptyState(), events: [], attempts: [], series: [], phase: '' },
    ...{ byKey: new Map(), steps: new Map(), plans: new Map(), groups: new Map(), byTier: new Map() },
  };
}

export function indexEvent(index: RunIndex, event: LoggedEvent): void {
  foldEvent(index.state, event);
  index.events.push(event);
  // Harnessie 1.1 gives no verdict on a phase that has no gate.
  const ungated = event.kind === 'phase_done' ? index.byKey.get(event.phase) : undefined;
  if (ungated) ungated.summary.outcome = 'done';
  if (event.kind === 'phase_start') {
    index.phase = event.phase;
    index.byKey.delete(event.phase);
  }
  if (event.kind === 'plan_submitted') {
    const kept = index.plans.get(event.phase)?.filter(({ id }) => event.kept.includes(id)) ?? [];
    index.plans.set(event.phase, [...new Map([...kept, ...event.packets].map((each) => [each.id, each])).values()]);
  }
  if (event.kind === 'parallel_group_start') for (const phase of event.phases) index.groups.set(phase, event.group);
  indexSpend(index, event);
  const attempt = findAttempt(index, event);
  if (attempt) indexStep(index, attempt, event);
}

function indexSpend({ state, series, byTier }: RunIndex, event: LoggedEvent): void {
  const { total } = state.spend;
  const last = series.at(-1);
  if (total.usd !== last?.usd || total.tokens !== last.tokens) series.push({ ...total, ts: Number(event.ts) || 0 });
  if ((event.kind !== 'model_turn' && event.kind !== 'model_failure') || !event.tier) return;
  const { usd = 0, tokens = 0 } = byTier.get(event.tier) ?? {};
  byTier.set(event.tier, { usd: usd + (event.usd ?? 0), tokens: tokens + (event.tokens ?? 0) });
}

function findAttempt(index: RunIndex, event: LoggedEvent): Attempt | undefined {
  const { phase: named } = event as { phase?: unknown };
  const phase = asText(named ?? event.key?.split('/')[0] ?? index.phase);
  const isLegacy = index.state.formatVersion === undefined && LEGACY_STEP.test(event.kind);
  const [key, unit] = ATTEMPT_KEY.exec(event.key ?? '') ?? (isLegacy ? [phase] : []);
  if (key === undefined) return undefined;
  const known = index.byKey.get(key);
  if (unit === undefined && event.kind === 'gate_verdict') index.byKey.delete(key);
  // A baseline that is switched off is recorded as a bare step.
  if (known || event.kind === 'step') return known;
  const packet = /\/plan-\d+\/packet-([^/]+)\//.exec(key)?.[1];
  const isPlanning = unit === 'baseline' || /\/plan-\d+\/orchestrator$/.test(key);
  const part = packet ?? (isPlanning ? '(plan)' : /^(gate|new-tests)-/.test(unit ?? '') ? '(merge)' : undefined);
  const node = part === undefined ? phase : `${phase}/${part}`;
  const count = (): number => index.attempts.filter(({ summary }) => summary.node === node).length + 1;
  const title = unit === undefined ? `Attempt ${count()}` : nameAttempt(key, unit);
  const attempt: Attempt = {
    summary: { number: index.attempts.length, node, title, outcome: 'running', usd: 0, steps: 0 },
    steps: [],
    base: /^(attempt|gate)-/.test(unit ?? '') ? index.state.phases.get(packet ? node : phase)?.work?.base : undefined,
  };
  index.attempts.push(attempt);
  if (unit !== undefined || event.kind !== 'gate_verdict') index.byKey.set(key, attempt);
  return attempt;
}

function nameAttempt(key: string, unit: string): string {
  const [, round = '', seat] = unit.split('/');
  const [visit = '1', plan = '1'] = ['visit', 'plan'].map((word) => new RegExp(`/${word}-(\\d+)/`).exec(key)?.[1]);
  const name = seat
    ? `${seat}: ${round.replace('round-', 'rebuttal ')}`
    : unit
        .replace(/^attempt-/, 'Attempt ')
        .replace(/^gate-/, 'Merged gate ')
        .replace(/^new-tests-.*/, 'New tests on the old code')
        .replace(/^baseline$/, 'Checks before any work')
        .replace(/^orchestrator$/, 'Orchestrator');
  return [name, plan !== '1' && `plan ${plan}`, visit !== '1' && `visit ${visit}`].filter(Boolean).join(', ');
}

function indexStep(index: RunIndex, attempt: Attempt, event: LoggedEvent): void {
  const { summary } = attempt;
  if (event.kind === 'model_turn' || event.kind === 'model_failure') summary.usd += event.usd ?? 0;
  if (event.kind === 'model_turn') summary.model ??= event.model;
  if (event.kind === 'gate_verdict') {
    // A packet with no gate of its own is judged at the merge.
    const wasJudged = summary.checks !== undefined || event.source === 'verifier' || event.packet !== undefined;
    summary.outcome = event.passed ? (wasJudged ? 'passed' : 'unverified') : 'failed';
    summary.verdict = attempt.steps.length;
  }
  // These have no verdict. A check that fails in one of them may be just what was hoped for.
  const ends = event.kind === 'loop_finished' || event.kind === 'check';
  if (ends && !/^(Attempt|Merged gate) /.test(summary.title)) summary.outcome = 'done';
  const isWorkers = event.kind === 'operation_end' && event.key?.includes('/worker/');
  if (isWorkers || event.kind === 'check' || event.kind === 'gate_verdict') attempt.tree = event.tree ?? attempt.tree;
  if (event.kind === 'check') summary.checks ??= attempt.steps.length;
  if (groupOf(event.kind) === 'routine') return;
  index.steps.set(index.events.length - 1, [summary.number, attempt.steps.length]);
  summary.steps = attempt.steps.push(index.events.length - 1);
}
