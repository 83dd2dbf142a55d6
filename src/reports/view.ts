/** The one view of a run. The terminal, the viewer, the HTML report, the library and the MCP server all render it. */

import { quote } from 'shlex';
import type { HaltStatus } from '../core/halt.ts';
import { isFinished } from '../core/halt.ts';
import { isCostUnknown, type Spend, settleSpend } from '../core/spend.ts';
import { hasRunPassed, type RunState } from '../core/state.ts';
import { isLeased } from '../store/lease.ts';
import { findRun } from '../store/places.ts';
import { readRun } from '../store/read-run.ts';
import type { Head } from '../store/seal.ts';
import type { Raise, Worded } from './advice.ts';
import type { AttemptSummary } from './attempt-outcome.ts';
import { listAttempts } from './attempts.ts';
import { listChainFaults } from './audit.ts';
import { reportBestOf } from './best-of.ts';
import { type BranchNow, type Delivery, describeDelivery, findBranchNow } from './branch.ts';
import { describeEnding, type Ending } from './ending.ts';
import { listEvidence, withNewTests } from './evidence.ts';
import { adviseOnHalt, listCauses, listHalt, reportHalt, withPlugins } from './halt-report.ts';
import type { History } from './history.ts';
import { emptyHistory, foldHistory } from './history.ts';
import type { InboxItem } from './inbox-items.ts';
import { listItems } from './inbox-items.ts';
import type { PacketReport, PhaseReport, RunReport } from './report.ts';
import type { Evidence } from './shown.ts';
import { reportShown } from './shown.ts';
import { listWarnings, nameResult, type Result } from './warnings.ts';
import { brief } from './wording.ts';

type Progress = 'passed' | 'answered' | 'halted' | 'running' | 'interrupted' | 'broken';

const ONLY_ANSWERED =
  'Nothing was changed or verified: the orchestrator took the goal for a question, and the answer is its word alone.';

export interface RunView extends RunReport {
  readonly result: Result;
  /** Why it halted or was interrupted, in a line. */
  readonly cause: string | null;
  readonly ending: Ending | null;
  /** Only a run of `do` that passed has one. */
  readonly delivery: Delivery | null;
  readonly branchNow: BranchNow | null;
  readonly attempts: readonly AttemptSummary[];
  readonly evidence: readonly Evidence[];
  /** What waits for the operator. */
  readonly items: readonly InboxItem[];
  /** Some phase is. */
  readonly unverified: boolean;
  /** Since it halted, the operator has answered all that it asked. */
  readonly readyToResume: boolean;
  readonly raise?: Raise;
}

/** A run's log, folded, and what was found while reading it. */
export interface Folded {
  readonly runId: string;
  readonly folder: string;
  readonly state: RunState;
  readonly history: History;
  readonly head: Head;
  readonly sealed: boolean;
  readonly faults: readonly string[];
  /** A process has the run's lease. One that is `writing` is known to have more to do, whatever it has logged. */
  readonly holder: 'none' | 'leased' | 'writing';
  readonly branch?: BranchNow | null;
}

/** `own` says that the caller has just finished with the run, so no lease need be asked about. */
export async function readView(home: string, runId: string, { own = false } = {}): Promise<RunView> {
  const history = emptyHistory();
  // Asked first: a run that ends while it is being read must not look interrupted.
  const holder = !own && isLeased(findRun(home, runId).folder) ? 'leased' : 'none';
  const { state, chain, places } = await readRun(home, runId, (event) => foldHistory(history, event));
  const sealed = chain.seal !== undefined;
  return viewRun({
    runId,
    folder: places.folder,
    state,
    history,
    head: chain.head,
    sealed,
    faults: listChainFaults(chain),
    holder,
    branch: await findBranchNow(home, history.repository),
  });
}

export function viewRun(run: Folded): RunView {
  const { runId, state, history, holder } = run;
  const progress = judgeRun(run);
  const passed = progress === 'passed';
  const spend = progress === 'running' ? state.spend : settleSpend(state.spend);
  const phases = reportPhases({ ...state, spend }, history, progress);
  const asked = progress === 'broken' ? [] : listItems(state, runId, run.folder, holder !== 'none');
  const causes = progress === 'halted' ? listCauses(run, phases, asked) : [];
  const items = state.inbox.dismissed ? [] : [...asked, ...listHalt(run, causes, asked)];
  const [cause] = causes;
  const advised = cause && { ...cause, ...adviseOnHalt(run, cause) };
  const repository = progress === 'broken' ? null : withNewTests(history.repository, phases);
  const lent = progress === 'broken' ? null : history.lent;
  const { end, start, configured: launch = start } = state;
  const facts = {
    run_id: runId,
    status: nameStatus(state, phases, progress),
    branch: (passed ? repository?.delivery?.branch : undefined) ?? null,
    repository,
    lent,
    workflow: textOrNull(start?.name ?? launch?.workflow),
    goal: textOrNull(launch?.goal),
    messages: progress === 'broken' ? [] : reportMessages(state),
    started_at: state.createdAt ?? null,
    phases,
    answer: findAnswer(state, phases, progress),
    halt: advised ? reportHalt(advised, run.folder) : null,
    interruption: progress === 'interrupted' && end?.kind === 'run_interrupted' ? textOrNull(end.cause) : null,
    detached: progress === 'running' && holder === 'none',
    next: chooseNext(run, progress, advised),
    notes: [progress === 'answered' ? ONLY_ANSWERED : [], history.warnings.list()].flat(),
    raise: advised?.raise,
    waiting: items.length,
    spend: reportSpend(state, spend),
    scripted: state.scripted,
    sealed: run.sealed,
    log_head: run.head,
    faults: run.faults,
    folder: run.folder,
    attempts: listAttempts(history.attempts, spend, progress === 'running').map(
      (attempt): AttemptSummary => (progress === 'broken' ? { ...attempt, outcome: 'untrusted' } : attempt),
    ),
    evidence: progress === 'answered' ? [] : listEvidence({ repository, phases, lent, passed }),
    items,
    unverified: phases.some((phase) => phase.unverified),
    readyToResume: progress === 'halted' && !state.inbox.dismissed && items.length === 0 && hasNewAnswer(state),
  };
  const branchNow = (passed && run.branch) || null;
  const warnings = listWarnings(facts, branchNow);
  const ending = describeEnding(facts);
  const why = facts.halt?.summary ?? (progress === 'interrupted' ? ending?.cause : undefined);
  return {
    ...facts,
    warnings,
    result: nameResult(facts, warnings),
    cause: why === undefined ? null : brief(why),
    ending,
    delivery: passed && repository ? describeDelivery(runId, repository, branchNow) : null,
    branchNow,
  };
}

function reportMessages({ mailbox: { letters, heardIn } }: RunState): RunReport['messages'] {
  return [...letters.values()]
    .filter((letter) => letter.kind === 'operator_message')
    .map(({ seq, text }) => ({ seq, text: String(text), heard: heardIn.has(seq) }));
}

function hasNewAnswer({ inbox, end }: RunState): boolean {
  return end !== undefined && [...inbox.answeredAt.values()].some((seq) => seq > end.seq);
}

function findAnswer(state: RunState, phases: readonly PhaseReport[], progress: Progress): string | null {
  const last = phases.at(-1);
  if (progress === 'answered') return state.phases.get(last?.name ?? '')?.halt?.evidence ?? null;
  return progress === 'passed' ? (last?.report ?? null) : null;
}

function chooseNext(run: Folded, progress: Progress, advised: Worded | undefined): string | null {
  const id = quote(run.runId);
  if (isFinished(progress)) return null;
  if (progress === 'broken') return `harnessie audit ${id}`;
  if (progress === 'running' && run.holder !== 'none') return `harnessie report ${id}`;
  const resume = `harnessie resume ${id}`;
  const next = advised?.next ?? resume;
  // A dismissed run takes no answer until it is resumed.
  return withPlugins(run, run.state.inbox.dismissed && !next.startsWith(resume) ? resume : next);
}

function judgeRun({ state, history, faults, holder }: Folded): Progress {
  const { end, cluster } = state;
  if (faults.length > 0) return 'broken';
  if (holder === 'writing') return 'running';
  if (history.refusal) return 'halted';
  // Workers hold no lease on this machine's copy.
  if (!end) return holder === 'leased' || cluster?.open ? 'running' : 'interrupted';
  if (end.kind !== 'workflow_done') return end.kind === 'run_refused' ? 'halted' : 'interrupted';
  if (Object.values(end.statuses ?? {}).includes('answered')) return 'answered';
  return hasRunPassed(state) ? 'passed' : 'halted';
}

function reportPhases(state: RunState, history: History, run: Progress): PhaseReport[] {
  const declared = Array.isArray(state.start?.phases) ? state.start.phases : [...state.phases.keys()];
  const ended = state.end?.kind === 'workflow_done' ? (state.end.statuses ?? {}) : undefined;
  let redone = false;
  return declared.map((name: string): PhaseReport => {
    // What an earlier process did after a phase that has since been redone no longer stands.
    const reached = ended ? Object.hasOwn(ended, name) : history.visited.has(name) || !redone;
    redone ||= history.visited.has(name);
    const phase = reached ? state.phases.get(name) : undefined;
    const unfinished = run === 'running' ? 'running' : 'interrupted';
    const recorded = phase?.status === 'started' ? unfinished : (phase?.status ?? 'not_reached');
    const trusted = run === 'broken' ? undefined : phase;
    const assurance = trusted?.assurance ?? null;
    const { claims, shown } = trusted
      ? reportShown(state, history.showings, name, history.claims.get(name) ?? [])
      : { claims: [], shown: null };
    return {
      name: String(name),
      status: run === 'broken' ? 'untrusted' : String(recorded),
      unverified:
        assurance !== null && (assurance.unverified === true || (assurance.checks === 0 && !assurance.verdict)),
      assurance,
      claims,
      shown,
      report: textOrNull(trusted?.report),
      packets: trusted ? reportPackets(state, history, name, unfinished) : [],
      best_of: trusted ? reportBestOf(state, name, unfinished) : [],
      routing: trusted ? history.routings.of(name) : null,
      ...(state.spend.byPhase.get(name) ?? { usd: 0, tokens: 0 }),
    };
  });
}

function reportPackets({ phases }: RunState, history: History, phase: string, unfinished: string): PacketReport[] {
  const parts = phases.get(phase)?.parts ?? [];
  return [...phases]
    .filter(([name]) => String(name).startsWith(`${phase}/`))
    .map(([name, { status, assurance = null, report = null }]) => {
      const id = name.slice(phase.length + 1);
      const delivered = parts.some((part) => part.id === id);
      const claims = history.claims.get(name) ?? [];
      return {
        id,
        status: status === 'started' ? unfinished : status,
        delivered,
        asked_for_paths: history.handedOn.askedForPaths.has(name),
        handed_to: [...(history.handedOn.heirs.get(name) ?? [])],
        assurance,
        claims,
        report,
      };
    });
}

function nameStatus(state: RunState, phases: readonly PhaseReport[], progress: Progress): RunReport['status'] {
  if (state.inbox.dismissed && (progress === 'halted' || progress === 'interrupted')) return 'dismissed';
  return progress === 'halted' ? nameHalt(state, phases) : progress;
}

function nameHalt({ end }: RunState, phases: readonly PhaseReport[]): HaltStatus {
  const status =
    end?.kind === 'run_refused' ? end.halt.status : phases.find((one) => one.status.startsWith('needs_'))?.status;
  return status === 'needs_approval' || status === 'needs_arbitration' ? status : 'needs_human';
}

function reportSpend({ start }: RunState, spend: Spend): RunReport['spend'] {
  return {
    ...spend.total,
    estimated: spend.estimated,
    cost_unknown: isCostUnknown(spend),
    max_usd: start?.max_usd ?? null,
    max_tokens: start?.max_tokens ?? null,
    cache: { read_tokens: spend.cache.read, written_tokens: spend.cache.written, saved_usd: spend.cache.savedUsd },
  };
}

function textOrNull(value: unknown): string | null {
  return typeof value === 'string' ? value : null;
}
