/** The one judge: every check, then an independent verifier. Only this file can call a tree judged. */

import * as z from 'zod';
import { cloneOf } from '../change/clone.ts';
import type { Workdir } from '../change/workdir.ts';
import { clip } from '../core/clip.ts';
import type { Assurance } from '../core/events/fields.ts';
import type { Halt } from '../core/halt.ts';
import { halt, isHalt } from '../core/halt.ts';
import type { Route } from '../core/model.ts';
import { withdrawalsSchema } from '../core/results/common.ts';
import type { Exam } from '../core/results/exam.ts';
import type { Accepted, CheckResult, Met, Rejected } from '../core/results/gate.ts';
import { rejectionSchema } from '../core/results/gate.ts';
import type { StepKey } from '../core/steps.ts';
import { keys } from '../core/steps.ts';
import type { JudgedTree } from '../core/tree.ts';
import type { Check } from '../core/workflow.ts';
import type { Grant } from '../policy/authority/grant.ts';
import type { Recorder } from '../store/recorder.ts';
import { hasHeardAll } from '../workers/loop/hearing.ts';
import type { AgentServices } from '../workers/services.ts';
import type { Objects } from '../workspace/workspace.ts';
import { LOGGED_EVIDENCE_CHARACTERS } from './briefs.ts';
import type { CheckRun } from './checks.ts';
import { checkCopy, runChecks } from './checks.ts';
import { weighPart } from './evidence.ts';
import { abridge, describeFindings, rejectFailed } from './evidence-briefs.ts';
import { askOperator } from './hold.ts';
import { lintMemory } from './memory-lint.ts';
import type { Examined, Proof } from './proof.ts';
import { describeShown, gatherProof } from './proof.ts';
import { findUnneededRemovals } from './put-back.ts';
import type { EvidenceTerms } from './rows.ts';
import { runBaseline } from './rows.ts';
import type { Case, VerifierTerms } from './verifier.ts';
import { askVerifier, isRefuted } from './verifier.ts';
import { changesBetween, listWeakening } from './work-diff.ts';

const MAX_ROUNDS = 3;

/** What work is judged against. */
export interface Terms {
  readonly checks: readonly Check[];
  /** The checks run under it, and its phase and packet name the judgment in the log. */
  readonly grant: Grant;
  readonly lintsMemory: boolean;
  readonly verifier?: VerifierTerms;
  /** Without it, exit codes decide. With it, `checks` holds only those that the operator's do not cover. */
  readonly evidence?: PartEvidence | WholeEvidence;
}

interface PartEvidence {
  readonly extent: 'part';
  readonly terms: EvidenceTerms;
}

interface WholeEvidence {
  readonly extent: 'whole';
  readonly terms: EvidenceTerms;
  readonly exam: Examined;
  /** Where there is no inbox, the verifier alone weighs a change to the tests. */
  readonly asksOperator: boolean;
}

export type Subject =
  /** The checks run in it, and what they rewrite is part of the work. */
  | { readonly kind: 'workdir'; readonly workdir: Workdir }
  /** The checks run in a throw-away copy, of which nothing is kept. */
  | { readonly kind: 'tree'; readonly tree: string; readonly origin: string };

export interface Submission extends Omit<CheckRun, 'grant' | 'checks'> {
  readonly subject: Subject;
  readonly report?: string;
  /** Within it, a tree that the verifier refuted is not put to it again: that could only win a pass by chance. */
  readonly scope?: StepKey;
}

export type Judgment = Accepted | Rejected;

export async function judge(services: AgentServices, terms: Terms, submission: Submission): Promise<Judgment | Halt> {
  const { subject } = submission;
  if (subject.kind === 'workdir') return judgeInPlace(services, terms, submission, subject.workdir);
  return judgeTree(services, terms, submission, subject);
}

/** What a tree's checks showed, before any verifier. Only a whole piece of work that is judged by evidence has a proof. */
interface Weighed {
  readonly kind: 'weighed';
  readonly checks: readonly CheckResult[];
  readonly proof?: Proof;
}

export async function weighTree(
  services: AgentServices,
  terms: Terms,
  submission: Omit<Submission, 'subject'>,
  site: Site,
): Promise<Weighed | Rejected | Halt> {
  const { evidence } = terms;
  if (!evidence) {
    const checks = await checkCopy(services, { ...submission, ...terms }, site);
    return isHalt(checks) ? checks : { kind: 'weighed', checks };
  }
  const baseline = await runBaseline(services, evidence.terms);
  if (isHalt(baseline)) return baseline;
  const { key, purpose, attempt, proofs, label } = submission;
  const weighing = {
    services,
    terms: evidence.terms,
    baseline,
    work: { tree: site.tree, purpose, attempt, proofs, label },
  };
  const own = await weighPart(weighing, terms);
  if (own.kind !== 'compared') return own;
  if (evidence.extent === 'part') return { kind: 'weighed', checks: own.checks.map(abridge) };
  const proof = await gatherProof(weighing, key, examOf(terms));
  if (proof.kind !== 'proof') return proof;
  return { kind: 'weighed', checks: [...proof.tests.branch.checks, ...own.checks].map(abridge), proof };
}

export function examOf({ evidence }: Terms): Exam | undefined {
  return evidence?.extent === 'whole' && typeof evidence.exam !== 'string' ? evidence.exam : undefined;
}

async function judgeTree(
  services: AgentServices,
  terms: Terms,
  submission: Submission,
  site: Site,
): Promise<Judgment | Halt> {
  const weighed = await weighTree(services, terms, submission, site);
  if (weighed.kind !== 'weighed') return weighed;
  const { checks, proof } = weighed;
  const { evidence } = terms;
  if (!proof || evidence?.extent !== 'whole') return conclude(services, terms, submission, { ...site, checks });

  const { key, label } = submission;
  const exam = examOf(terms);
  const { phase } = terms.grant;
  const withdrawn =
    exam &&
    (await services.record.once(
      keys.withdrawn(key),
      withdrawalsSchema,
      () => services.record.state.withdrawals.get(phase) ?? [],
    ));
  const verifier = terms.verifier && { ...terms.verifier, exam };
  const findings = describeFindings(evidence.terms, proof.tests, proof.isCovered);
  const judgment = await conclude(services, { ...terms, verifier }, submission, {
    ...site,
    checks,
    probes: proof.probes,
    withdrawn,
    findings,
    showsChange: proof.showsChange,
  });
  if (judgment.kind !== 'accepted') return judgment;
  const removals = await findUnneededRemovals(proof, verifier, key, judgment);
  if (isHalt(removals)) return removals;
  const whole = { ...proof, removals };
  const claims = exam?.claims ?? verifier?.claims ?? [];
  await services.record.emitOnce(keys.shown(key), describeShown(whole, judgment, claims, evidence.exam));
  const again = keys.rejudged(key);
  if (!services.record.state.steps.has(again)) {
    const objection = evidence.asksOperator ? await askOperator(services, whole) : undefined;
    // Work is held for the operator only on a verdict that has heard all that they have said.
    const isOutdated = verifier && !hasHeardAll(services.record.state, verifier.grant, judgment.heard);
    if (!(isHalt(objection) && isOutdated)) return objection ?? { ...judgment, unverified: !proof.isCovered };
    await services.record.emitOnce(again);
  }
  return judgeTree(services, terms, { ...submission, key: again, label: `${label}-again` }, site);
}

/**
 * A pass counts only for the very tree that was checked and read. It is judged again if the operator edited it
 * meanwhile, or if a later check, such as a formatter, rewrote what an earlier one had tested.
 */
async function judgeInPlace(
  services: AgentServices,
  terms: Terms,
  whole: Submission,
  workdir: Workdir,
): Promise<Judgment | Halt> {
  const { record } = services;
  // A file that the checks rewrite every time, such as a dated report, earns only one more round.
  const rewritten = new Set<string>();
  for (let round = 1; round <= MAX_ROUNDS; round++) {
    const key = keys.round(whole.key, round);
    const submission = { ...whole, key, label: round > 1 ? `${whole.label}-round${round}` : whole.label };
    const start = await record.once(keys.tree(key), z.string(), async () => {
      const { hash } = await workdir.look();
      if (terms.checks.length > 0) await (await workdir.open()).discardLitter(services.createdAt);
      return hash;
    });
    const judgment = terms.evidence
      ? await judgeTree(services, terms, submission, { tree: start, origin: workdir.origin })
      : await judgeRound(services, terms, submission, { workdir, start, rewritten });
    if (!judgment) continue;
    if (judgment.kind !== 'accepted') return judgment;
    const isUnchanged = async (): Promise<boolean> => (await workdir.look()).hash === judgment.tree;
    if (await record.once(keys.unchanged(key), z.boolean(), isUnchanged)) return judgment;
  }
  return halt('gate_failed', {
    summary: `the workspace changed each of the ${MAX_ROUNDS} times that it was judged, so no verdict holds for it`,
    advice: { kind: 'stop_writers' },
  });
}

/** Nothing if the checks rewrote what one of them had tested. */
async function judgeRound(
  services: AgentServices,
  terms: Terms,
  submission: Submission,
  { workdir, start, rewritten }: { workdir: Workdir; start: string; rewritten: Set<string> },
): Promise<Judgment | Halt | undefined> {
  const checks = await runChecks(services, { ...submission, ...terms }, workdir);
  if (isHalt(checks)) return checks;
  if (checks.every(({ passed }) => passed)) {
    const fresh = (await findRewritten(services.objects, start, checks)).filter((path) => !rewritten.has(path));
    for (const path of fresh) rewritten.add(path);
    const unbroken = checks.every((check, at) => at === 0 || check.before === checks[at - 1]?.after);
    if (fresh.length > 0 || !unbroken) return undefined;
  }
  return conclude(services, terms, submission, { tree: checks.at(-1)?.after ?? start, origin: workdir.origin, checks });
}

/** The files of the work that a check changed after the first had passed. */
async function findRewritten(objects: Objects, start: string, checks: readonly CheckResult[]): Promise<string[]> {
  const changes = await changesBetween(objects, checks[0]?.after ?? start, checks.at(-1)?.after ?? start);
  if (changes.length === 0) return [];
  const work = await objects.loadTree(start);
  return changes.map(({ path }) => path).filter((path) => work.get(path));
}

interface Site {
  readonly tree: string;
  readonly origin: string;
}

type Checked = Site & Pick<Case, 'checks' | 'probes' | 'withdrawn' | 'findings' | 'showsChange'>;

async function conclude(
  services: AgentServices,
  terms: Terms,
  submission: Submission,
  checked: Checked,
): Promise<Judgment | Halt> {
  const { record } = services;
  const { grant, verifier } = terms;
  const { key, base, scope } = submission;
  const { tree } = checked;
  const checks = [...checked.checks];
  if (terms.lintsMemory) checks.push(await lintMemory(services, { ...submission, ...terms }, tree));
  const unmet = scope && keys.unmet(scope, await cloneOf(services, tree), await countSaid(record, key));
  const rejection = rejectFailed(checks, tree) ?? (unmet && (await record.recall(unmet, rejectionSchema)));
  if (rejection) return rejection;
  const weakening = base === undefined ? [] : await listWeakening(services, base, tree);
  const finding = verifier
    ? await askVerifier(services, verifier, { ...submission, ...checked, checks, weakening })
    : describeUnverified(checks);
  if (unmet && finding.kind === 'rejected' && isRefuted(finding, (verifier?.exam ?? verifier)?.claims ?? []))
    await record.put(unmet, rejectionSchema, finding, []);
  if (finding.kind !== 'met') return finding;
  if (weakening.length > 0 && (verifier ?? terms).grant.packet === undefined)
    await record.emitOnce(keys.weakening(key), { kind: 'tests_weakened', phase: grant.phase, findings: weakening });
  return { ...finding, kind: 'accepted', tree: tree as JudgedTree };
}

/** A message may change what a refuted tree is asked to do. */
function countSaid(record: Recorder, key: StepKey): Promise<number> {
  return record.once(keys.said(key), z.int(), () => record.state.said.length);
}

function describeUnverified(checks: readonly CheckResult[]): Met {
  if (checks.length > 0) return { kind: 'met', source: 'checks', summary: 'every check passed', evidence: '' };
  return { kind: 'met', source: 'gate', summary: 'there is no check and no verifier', evidence: '' };
}

export function assuranceOf(
  { checks, lintsMemory, evidence }: Terms,
  { verdict, tree, unverified }: Accepted,
  attempts: number,
): Assurance {
  const operators = evidence?.extent === 'whole' ? evidence.terms.checks.length : 0;
  return {
    checks: checks.length + operators + Number(lintsMemory),
    verdict: verdict?.form,
    unverified,
    attempts,
    tree,
  };
}

export function recordVerdict(
  record: Recorder,
  { phase, packet }: Grant,
  { key, attempt, route, terminal }: { key: StepKey; attempt: number; route: Route; terminal?: true },
  { kind, source, summary, evidence, tree, verdict }: Judgment,
): Promise<void> {
  return record.emitOnce(keys.verdict(key), {
    kind: 'gate_verdict',
    phase,
    packet,
    attempt,
    passed: kind === 'accepted',
    source,
    route,
    reasons: clip([summary, evidence].filter(Boolean).join('\n'), LOGGED_EVIDENCE_CHARACTERS),
    tree,
    verdict: verdict?.form,
    claims: verdict?.form === 'claims' ? verdict.claims : undefined,
    terminal,
  });
}
