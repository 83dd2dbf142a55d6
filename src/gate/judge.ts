/** The one judge: every check, then an independent verifier. Only this file can call a tree judged. */

import * as z from 'zod';
import type { Workdir } from '../change/workdir.ts';
import { clip } from '../core/clip.ts';
import type { Assurance } from '../core/events/fields.ts';
import type { Halt } from '../core/halt.ts';
import { halt, isHalt } from '../core/halt.ts';
import type { Route } from '../core/model.ts';
import type { CheckResult, Finding, Met, Rejected } from '../core/results/gate.ts';
import type { StepKey } from '../core/steps.ts';
import { keys } from '../core/steps.ts';
import type { JudgedTree } from '../core/tree.ts';
import type { Check } from '../core/workflow.ts';
import type { Grant } from '../policy/authority/grant.ts';
import type { Recorder } from '../store/recorder.ts';
import type { AgentServices } from '../workers/services.ts';
import type { Objects } from '../workspace/workspace.ts';
import { describeFailedChecks } from './briefs.ts';
import type { CheckRun } from './checks.ts';
import { checkCopy, runChecks } from './checks.ts';
import { lintMemory } from './memory-lint.ts';
import type { VerifierTerms } from './verifier.ts';
import { askVerifier } from './verifier.ts';
import { changesBetween, listWeakening } from './work-diff.ts';

const MAX_ROUNDS = 3;
export const LOGGED_EVIDENCE_CHARACTERS = 4000;

/** What work is judged against. */
export interface Terms {
  readonly checks: readonly Check[];
  /** The checks run under it, and its phase and packet name the judgment in the log. */
  readonly grant: Grant;
  readonly lintsMemory: boolean;
  readonly verifier?: VerifierTerms;
}

export type Subject =
  /** The checks run in it, and what they rewrite is part of the work. */
  | { readonly kind: 'workdir'; readonly workdir: Workdir }
  /** The checks run in a throw-away copy, of which nothing is kept. */
  | { readonly kind: 'tree'; readonly tree: string; readonly origin: string };

export interface Submission extends Omit<CheckRun, 'grant' | 'checks'> {
  readonly subject: Subject;
  readonly report?: string;
}

export type Accepted = Finding & { readonly kind: 'accepted'; readonly tree: JudgedTree };
export type Judgment = Accepted | Rejected;

export async function judge(services: AgentServices, terms: Terms, submission: Submission): Promise<Judgment | Halt> {
  const { subject } = submission;
  if (subject.kind === 'workdir') return judgeInPlace(services, terms, submission, subject.workdir);
  const checks = await checkCopy(services, { ...submission, ...terms }, subject);
  return isHalt(checks) ? checks : conclude(services, terms, submission, { ...subject, checks });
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
  const { record, objects } = services;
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
    const checks = await runChecks(services, { ...submission, ...terms }, workdir);
    if (isHalt(checks)) return checks;
    if (checks.every(({ passed }) => passed)) {
      const fresh = (await findRewritten(objects, start, checks)).filter((path) => !rewritten.has(path));
      for (const path of fresh) rewritten.add(path);
      const unbroken = checks.every((check, at) => at === 0 || check.before === checks[at - 1]?.after);
      if (fresh.length > 0 || !unbroken) continue;
    }
    const tree = checks.at(-1)?.after ?? start;
    const judgment = await conclude(services, terms, submission, { tree, origin: workdir.origin, checks });
    if (judgment.kind !== 'accepted') return judgment;
    if (await record.once(keys.unchanged(key), z.boolean(), async () => (await workdir.look()).hash === tree))
      return judgment;
  }
  return halt('gate_failed', {
    summary: `the workspace changed each of the ${MAX_ROUNDS} times that it was judged, so no verdict holds for it`,
    advice: { kind: 'stop_writers' },
  });
}

/** The files of the work that a check changed after the first had passed. */
async function findRewritten(objects: Objects, start: string, checks: readonly CheckResult[]): Promise<string[]> {
  const changes = await changesBetween(objects, checks[0]?.after ?? start, checks.at(-1)?.after ?? start);
  if (changes.length === 0) return [];
  const work = await objects.loadTree(start);
  return changes.map(({ path }) => path).filter((path) => work.get(path));
}

interface Checked {
  readonly tree: string;
  readonly origin: string;
  readonly checks: readonly CheckResult[];
}

async function conclude(
  services: AgentServices,
  terms: Terms,
  submission: Submission,
  checked: Checked,
): Promise<Judgment | Halt> {
  const { grant, verifier } = terms;
  const { key, base } = submission;
  const { tree, origin } = checked;
  const checks = [...checked.checks];
  if (terms.lintsMemory) checks.push(await lintMemory(services, { ...submission, ...terms }, tree));
  const rejection = rejectFailed(checks, tree);
  if (rejection) return rejection;
  const weakening = base === undefined ? [] : await listWeakening(services, base, tree);
  const finding = verifier
    ? await askVerifier(services, verifier, { ...submission, tree, origin, checks, weakening })
    : describeUnverified(checks);
  if (finding.kind !== 'met') return finding;
  if (weakening.length > 0 && grant.packet === undefined)
    await services.record.emitOnce(keys.weakening(key), {
      kind: 'tests_weakened',
      phase: grant.phase,
      findings: weakening,
    });
  return { ...finding, kind: 'accepted', tree: tree as JudgedTree };
}

function describeUnverified(checks: readonly CheckResult[]): Met {
  if (checks.length > 0) return { kind: 'met', source: 'checks', summary: 'every check passed', evidence: '' };
  return { kind: 'met', source: 'gate', summary: 'there is no check and no verifier', evidence: '' };
}

export function rejectFailed(checks: readonly CheckResult[], tree: string): Rejected | undefined {
  const failed = checks.filter((check) => !check.passed);
  if (failed.length === 0) return undefined;
  const names = failed.map(({ name }) => `"${name}"`).join(', ');
  return {
    kind: 'rejected',
    source: 'checks',
    summary: failed.length === 1 ? `check ${names} fails` : `checks ${names} fail`,
    evidence: describeFailedChecks(failed),
    reasons: ['gate_fail'],
    proof: failed.at(-1)?.proof,
    tree,
  };
}

export function assuranceOf({ checks, lintsMemory }: Terms, { verdict, tree }: Accepted, attempts: number): Assurance {
  return { checks: checks.length + Number(lintsMemory), verdict: verdict?.form, attempts, tree };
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
