/** Judges finished work: every check, then an independent verifier. The judgment is bound to a tree hash. */

import type { Workdir } from '../change/workdir.ts';
import { clip } from '../core/clip.ts';
import { type Halt, halt } from '../core/halt.ts';
import type { Route } from '../core/model.ts';
import type { Phase } from '../core/workflow.ts';
import type { Grant } from '../policy/authority/grant.ts';
import { listCriteria } from '../policy/verdicts/criteria.ts';
import type { Run } from '../workers/run.ts';
import { describeFailedChecks } from './briefs.ts';
import { type CheckResult, runCheck } from './checks.ts';
import { lintMemory, MEMORY_LINT } from './memory-lint.ts';
import { askVerifier, type Judgment } from './verifier.ts';
import { changesBetween, describeChanges, listWeakening } from './work-diff.ts';

const MAX_ROUNDS = 3;
export const LOGGED_EVIDENCE_CHARACTERS = 4000;

/** Work in a workspace, and what it is judged against. */
export interface Work {
  readonly phase: Phase;
  /** Its checks run under it. */
  readonly grant: Grant;
  readonly workdir: Workdir;
  readonly task: string;
  /** The tree that the verifier's diff starts from. */
  readonly base: string;
  /** The folder for its proofs, relative to the run's. */
  readonly proofs: string;
  /** In place of the items of the gate's criteria. */
  readonly claims?: readonly string[];
}

interface Attempt {
  readonly key: string;
  readonly attempt: number;
}

interface Submission extends Attempt {
  readonly report: string;
}

/**
 * A pass counts only for the very tree that was checked and read. It is judged again if the operator edited it
 * meanwhile, or if a later check, such as a formatter, rewrote what an earlier one had tested.
 */
export async function judgeWork(run: Run, work: Work, submission: Submission): Promise<Judgment | Halt> {
  // A file that the checks rewrite every time, such as a dated report, earns only one more round.
  const rewritten = new Set<string>();
  let submitted: string | undefined;
  for (let round = 1; round <= MAX_ROUNDS; round++) {
    const key = `${submission.key}/round-${round}`;
    const start = await run.record.once(`${key}/tree`, async () => {
      const { hash } = await work.workdir.look();
      if (work.phase.gate.checks.length > 0) await (await work.workdir.open()).discardLitter(run.createdAt);
      return hash;
    });
    submitted ??= start;
    const label = `attempt${submission.attempt}${round > 1 ? `-round${round}` : ''}`;
    const checks = await runChecks(run, work, { ...submission, key }, label);
    if ('kind' in checks) return checks;
    const tree = checks.at(-1)?.after ?? start;
    if (work.phase.gate.memoryLint) {
      const job = { key, grant: work.grant, attempt: submission.attempt };
      // One of the operator's own checks may have the same name, and keeps its proof.
      const name = checks.some((check) => check.name === MEMORY_LINT) ? 'built-in' : 'check';
      checks.push(await lintMemory(run, job, `${work.proofs}/${name}-${MEMORY_LINT}-${label}.txt`, tree));
    }
    const failure = failedChecks(checks, tree);
    if (failure) return failure;
    const fresh = (await findRewritten(run, start, checks)).filter((path) => !rewritten.has(path));
    for (const path of fresh) rewritten.add(path);
    const unbroken = checks.every((check, at) => at === 0 || check.before === checks[at - 1]?.after);
    if (fresh.length > 0 || !unbroken) continue;
    const judgment = await verify(run, work, { ...submission, key }, checks, tree);
    if (judgment.kind === 'halt' || !judgment.passed) return judgment;
    const current = await run.record.once(`${key}/current`, async (step) => {
      if ((await work.workdir.look()).hash !== tree) return false;
      const findings = work.grant.packet === undefined ? await listWeakening(run, work.base, tree) : [];
      if (findings.length > 0) step.emit({ kind: 'tests_weakened', phase: work.phase.name, findings });
      return true;
    });
    if (current) return { ...judgment, submitted };
  }
  return halt('gate_failed', {
    summary: `the workspace changed each of the ${MAX_ROUNDS} times that it was judged, so no verdict holds for it`,
    remedy: 'Stop whatever else is writing to the workspace',
  });
}

/** The files of the work that a check changed after the first had passed. */
async function findRewritten(run: Run, start: string, checks: readonly CheckResult[]): Promise<string[]> {
  const changes = await changesBetween(run, checks[0]?.after ?? start, checks.at(-1)?.after ?? start);
  if (changes.length === 0) return [];
  const work = await run.objects.loadTree(start);
  return changes.map(({ path }) => path).filter((path) => work.get(path));
}

/** All of them, even after one has failed. `label` ends the name of each proof. */
export async function runChecks(
  run: Run,
  work: Work,
  { key, attempt }: Attempt,
  label: string,
): Promise<CheckResult[] | Halt> {
  const { grant, workdir, proofs, base } = work;
  const proofFor = (name: string): string => `${proofs}/check-${name}-${label}.txt`;
  const added = async (): Promise<string> =>
    (await describeChanges(run, base, (await workdir.open()).tree.hash)).replace(/^(?!\+).*/gm, '');
  const results: CheckResult[] = [];
  for (const check of work.phase.gate.checks) {
    const result = await runCheck(run, { key, grant, workdir, attempt, proofFor, added }, check);
    if (result.kind === 'halt') return result;
    results.push(result);
  }
  return results;
}

export function failedChecks(checks: readonly CheckResult[], tree: string): Judgment | undefined {
  const failed = checks.filter((check) => !check.passed);
  if (failed.length === 0) return undefined;
  const names = failed.map(({ name }) => `"${name}"`).join(', ');
  return {
    kind: 'judgment',
    passed: false,
    source: 'checks',
    summary: failed.length === 1 ? `check ${names} fails` : `checks ${names} fail`,
    evidence: describeFailedChecks(failed),
    reasons: ['gate_fail'],
    proof: failed.at(-1)?.proof,
    tree,
  };
}

async function verify(
  run: Run,
  work: Work,
  submission: Submission,
  checks: readonly CheckResult[],
  tree: string,
): Promise<Judgment | Halt> {
  const { phase, task, base, workdir, grant, claims = listCriteria(phase.gate.criteria) } = work;
  if (phase.gate.verifier !== undefined) {
    return askVerifier(run, {
      ...submission,
      phase,
      packet: grant.packet,
      task,
      claims,
      base,
      tree,
      origin: workdir.origin,
      checks,
    });
  }
  const summary = checks.length > 0 ? 'every check passed' : 'there is no check and no verifier';
  return { kind: 'judgment', tree, passed: true, source: checks.length > 0 ? 'checks' : 'gate', summary, evidence: '' };
}

export async function recordVerdict(
  { record }: Run,
  { phase, packet }: Grant,
  { key, attempt, route, terminal }: Attempt & { readonly route: Route; readonly terminal?: true },
  { passed, source, summary, evidence, tree, verdict }: Judgment,
): Promise<void> {
  await record.once(`${key}/verdict`, (step) => {
    const reasons = clip([summary, evidence].filter(Boolean).join('\n'), LOGGED_EVIDENCE_CHARACTERS);
    const answer = { verdict: verdict?.form, claims: verdict?.form === 'claims' ? verdict.claims : undefined };
    step.emit({
      kind: 'gate_verdict',
      phase,
      packet,
      attempt,
      passed,
      source,
      route,
      reasons,
      tree,
      ...answer,
      terminal,
    });
  });
}
