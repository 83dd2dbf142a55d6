/** What a run came to, drawn from its log. The shapes here are what `--json` prints. */

import { join } from 'node:path';
import { quote } from 'shlex';
import type { Assurance } from '../core/events.ts';
import type { HaltStatus } from '../core/halt.ts';
import { committed, isCostUnknown } from '../core/spend.ts';
import type { RunState } from '../core/state.ts';
import type { Claim } from '../core/verdict.ts';
import { RAISE_TOKENS } from '../policy/models/budget.ts';
import { isLeased } from '../store/lease.ts';
import { findRun } from '../store/places.ts';
import { readRun } from '../store/read-run.ts';
import type { Head } from '../store/seal.ts';
import { adviseFromInbox } from './answers.ts';
import { listChainFaults } from './audit.ts';
import { listItems } from './inbox-items.ts';
import { gatherNotes } from './notes.ts';
import { adviseForDo, type RepositoryReport } from './repository.ts';
import { gatherRoutings, type RoutingReport } from './routing.ts';
import { type Cause, followTrail, type Trail } from './trail.ts';

/** Room for a request that fills a large context window. */
const LEAST_RAISE_TOKENS = 1_000_000;

type Progress = 'passed' | 'halted' | 'running' | 'interrupted' | 'broken';

export interface PacketReport extends Pick<PhaseReport, 'status' | 'assurance' | 'claims' | 'report'> {
  readonly id: string;
  /** It is part of what the phase delivered. */
  readonly delivered: boolean;
}

export interface PhaseReport {
  readonly name: string;
  /** A recorded status, or `running`, `interrupted`, `not_reached`, or `untrusted` when the chain is broken. */
  readonly status: string;
  /** A worker's phase that passed with no check and no verdict. */
  readonly unverified: boolean;
  readonly assurance: Assurance | null;
  /** From the phase's last verdict. */
  readonly claims: readonly Claim[];
  readonly report: string | null;
  readonly packets: readonly PacketReport[];
  /** Null when it had no policy and never left its first endpoint. */
  readonly routing: RoutingReport | null;
  readonly usd: number;
  readonly tokens: number;
}

interface HaltReport {
  readonly phase: string;
  /** Harnessie 1.1 records none. */
  readonly stop: string | null;
  readonly summary: string;
  readonly evidence: string | null;
  /** Absolute. */
  readonly proof: string | null;
  readonly remedy: string;
}

export interface RunReport {
  readonly run_id: string;
  /** A run that halted has the status of its halt. */
  readonly status: Exclude<Progress, 'halted'> | HaltStatus;
  /** Only a run of `do` that passed has one. */
  readonly branch: string | null;
  readonly repository: RepositoryReport | null;
  readonly workflow: string | null;
  readonly goal: string | null;
  /** Epoch seconds. */
  readonly started_at: number | null;
  readonly phases: readonly PhaseReport[];
  /** The last phase's report, once the run has passed. */
  readonly answer: string | null;
  readonly halt: HaltReport | null;
  /** Why it was interrupted. A kill records no cause. */
  readonly interruption: string | null;
  /** It is running on workers, and no client is attached here. */
  readonly detached: boolean;
  readonly next: string | null;
  /** What the operator should know before trusting the result. */
  readonly notes: readonly string[];
  /** How many items the run has in the inbox. */
  readonly waiting: number;
  readonly spend: {
    usd: number;
    tokens: number;
    estimated: boolean;
    /** A model with no price was used, so every `usd` of this run is only the least that it cost. */
    cost_unknown: boolean;
    max_usd: number | null;
    max_tokens: number | null;
    /** `saved_usd` is against the plain input price. It is negative while writes have cost more than reads saved. */
    cache: { read_tokens: number; written_tokens: number; saved_usd: number };
  };
  readonly scripted: boolean;
  readonly sealed: boolean;
  readonly log_head: Head;
  readonly faults: readonly string[];
  readonly folder: string;
}

/** `own` says that the caller has just finished with the run, so no lease need be asked about. */
export async function readReport(home: string, runId: string, { own = false } = {}): Promise<RunReport> {
  const trail: Trail = { claims: new Map(), visited: new Set(), repository: null };
  const notes = gatherNotes();
  const routings = gatherRoutings();
  // Asked first: a run that ends while it is being read must not look interrupted.
  const leased = !own && isLeased(findRun(home, runId).folder);
  const { state, chain, places } = await readRun(home, runId, (event) => {
    followTrail(trail, event);
    notes.follow(event);
    routings.follow(event);
  });
  const faults = listChainFaults(chain);
  const status = faults.length > 0 ? 'broken' : judgeRun(state, trail, leased || state.cluster?.open === true);
  const detached = status === 'running' && !leased;
  const phases = reportPhases(state, trail, status, routings.of);
  const items = status === 'broken' ? [] : listItems(state, runId, leased);
  const recorded = status === 'halted' ? (trail.refusal ?? findCause(state, phases)) : undefined;
  const answered = recorded && adviseFromInbox(state, items, recorded);
  const cause = answered && trail.repository ? adviseOnCeiling(answered, state, runId) : answered;
  const id = quote(runId);
  const [resume, audit, report] = ['resume', 'audit', 'report'].map((command) => `harnessie ${command} ${id}`);
  const next = { passed: null, halted: cause?.next ?? resume, interrupted: resume, broken: audit, running: report };
  const plugins = trail.plugins?.map((name) => ` --plugin ${quote(name)}`).join('') ?? '';
  const advice = (detached ? resume : next[status])?.replace(/^harnessie resume .*/, (command) => command + plugins);
  const launch = state.configured ?? state.start;
  return {
    run_id: runId,
    status: status === 'halted' ? nameHalt(state, phases) : status,
    branch: (status === 'passed' ? trail.repository?.delivery?.branch : undefined) ?? null,
    repository: status === 'broken' ? null : trail.repository,
    workflow: asText(state.start?.name ?? launch?.workflow),
    goal: asText(launch?.goal),
    started_at: state.createdAt ?? null,
    phases,
    answer: status === 'passed' ? (phases.at(-1)?.report ?? null) : null,
    halt: cause ? reportHalt(cause, places.folder) : null,
    interruption: status === 'interrupted' && state.end?.kind === 'run_interrupted' ? asText(state.end.cause) : null,
    detached,
    next: advice ?? null,
    notes: notes.list(),
    waiting: items.length,
    spend: reportSpend(state, status),
    scripted: state.scripted,
    sealed: chain.seal !== undefined,
    log_head: chain.head,
    faults,
    folder: places.folder,
  };
}

function judgeRun({ start, end }: RunState, { refusal }: Trail, leased: boolean): Progress {
  if (refusal) return 'halted';
  if (!end) return leased ? 'running' : 'interrupted';
  if (end.kind !== 'workflow_done') return end.kind === 'run_refused' ? 'halted' : 'interrupted';
  const ended = end.statuses ?? {};
  const statuses = [...Object.keys(ended), ...(start?.phases ?? [])].map((phase) => ended[phase]);
  const passed = statuses.length > 0 && statuses.every((status) => status === 'passed' || status === 'skipped_resume');
  return passed ? 'passed' : 'halted';
}

function reportPhases(
  state: RunState,
  trail: Trail,
  run: Progress,
  routingOf: (phase: string) => RoutingReport | null,
): PhaseReport[] {
  const declared = Array.isArray(state.start?.phases) ? state.start.phases : [...state.phases.keys()];
  const ended = state.end?.kind === 'workflow_done' ? (state.end.statuses ?? {}) : undefined;
  let redone = false;
  return declared.map((name: string): PhaseReport => {
    // What an earlier process did after a phase that has since been redone no longer stands.
    const reached = ended ? Object.hasOwn(ended, name) : trail.visited.has(name) || !redone;
    redone ||= trail.visited.has(name);
    const phase = reached ? state.phases.get(name) : undefined;
    const unfinished = run === 'running' ? 'running' : 'interrupted';
    const recorded = phase?.status === 'started' ? unfinished : (phase?.status ?? 'not_reached');
    const trusted = run === 'broken' ? undefined : phase;
    const assurance = trusted?.assurance ?? null;
    return {
      name: String(name),
      status: run === 'broken' ? 'untrusted' : String(recorded),
      unverified: assurance !== null && assurance.checks === 0 && !assurance.verdict,
      assurance,
      claims: (trusted && trail.claims.get(name)) ?? [],
      report: asText(trusted?.report),
      packets: trusted ? reportPackets(state, trail, name, unfinished) : [],
      routing: trusted ? routingOf(name) : null,
      ...(state.spend.byPhase.get(name) ?? { usd: 0, tokens: 0 }),
    };
  });
}

function reportPackets({ phases }: RunState, trail: Trail, phase: string, unfinished: string): PacketReport[] {
  const parts = phases.get(phase)?.parts ?? [];
  return [...phases]
    .filter(([name]) => String(name).startsWith(`${phase}/`))
    .map(([name, { status, assurance = null, report = null }]) => {
      const id = name.slice(phase.length + 1);
      const delivered = parts.some((part) => part.id === id);
      const claims = trail.claims.get(name) ?? [];
      return { id, status: status === 'started' ? unfinished : status, delivered, assurance, claims, report };
    });
}

function nameHalt({ end }: RunState, phases: readonly PhaseReport[]): HaltStatus {
  const status =
    end?.kind === 'run_refused' ? end.halt.status : phases.find((one) => one.status.startsWith('needs_'))?.status;
  return status === 'needs_approval' || status === 'needs_arbitration' ? status : 'needs_human';
}

function findCause({ end, phases }: RunState, reports: readonly PhaseReport[]): Cause | undefined {
  if (end?.kind === 'run_refused') return { phase: end.phase, ...end.halt };
  const halted = reports.find(({ status }) => status.startsWith('needs_'));
  if (!halted) return undefined;
  const { name: phase, status, report } = halted;
  const halt = phases.get(phase)?.halt;
  if (halt) return { phase, ...halt };
  const remedy = "Harnessie 1.1 recorded this halt. Read the proofs and decisions in the run's folder and settle it";
  return { phase, summary: `${phase} stopped: ${status}`, evidence: report ?? undefined, remedy };
}

/** Out of tokens, a run of `do` gets a command that works as printed: a model with no price refuses --max-usd. */
function adviseOnCeiling(cause: Cause, { start, spend }: RunState, runId: string): Cause {
  if (cause.remedy !== RAISE_TOKENS) return adviseForDo(cause);
  const reached = Math.max(start?.max_tokens ?? 0, spend.total.tokens);
  const higher = Math.max(2 * reached, reached + LEAST_RAISE_TOKENS);
  const remedy = 'Choose a higher ceiling for --max-tokens, which covers the whole run';
  return { ...cause, remedy, next: `harnessie resume ${quote(runId)} --max-tokens ${higher}` };
}

function reportHalt({ phase, stop, summary, evidence, proof, remedy }: Cause, folder: string): HaltReport {
  return {
    phase,
    stop: stop ?? null,
    summary,
    evidence: evidence ?? null,
    proof: proof ? join(folder, proof) : null,
    remedy,
  };
}

/** A request that a kill cut off counts at its reservation, as it will once the run is resumed. */
function reportSpend({ spend, start }: RunState, status: Progress): RunReport['spend'] {
  const cutOff = status !== 'running' && spend.reserved.size > 0;
  return {
    ...(cutOff ? committed(spend) : spend.total),
    estimated: spend.estimated || cutOff,
    cost_unknown: isCostUnknown(spend),
    max_usd: start?.max_usd ?? null,
    max_tokens: start?.max_tokens ?? null,
    cache: { read_tokens: spend.cache.read, written_tokens: spend.cache.written, saved_usd: spend.cache.savedUsd },
  };
}

function asText(value: unknown): string | null {
  return typeof value === 'string' ? value : null;
}
