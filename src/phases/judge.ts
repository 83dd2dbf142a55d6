/** Judges finished work: every check, then an independent verifier. The judgment is bound to a tree hash. */
import { runAgent } from '../agent/loop.ts';
import type { Run } from '../agent/run.ts';
import { type Halt, halt } from '../core/halt.ts';
import type { FailureReason } from '../core/project.ts';
import type { Verdict } from '../core/verdict.ts';
import { listCriteria } from '../policy/criteria.ts';
import { grantFor } from '../policy/grant.ts';
import { routeFor } from '../policy/routing.ts';
import { judgeVerdict } from '../policy/verdict.ts';
import { forkDesk } from '../tools/desk.ts';
import { renderDiff } from '../workspace/render-diff.ts';
import { diffTrees } from '../workspace/tree.ts';
import { describeFailedChecks, verifierBrief } from './briefs.ts';
import { type CheckResult, runCheck } from './checks.ts';
import type { GatedTask } from './gate.ts';
import { roleNamed, stoppedByModel } from './roles.ts';

const VERIFIER_STEPS = 20;
const DIFF_CHARACTERS = 60_000;
const MAX_ROUNDS = 3;

export interface Judgment {
  readonly kind: 'judgment';
  readonly passed: boolean;
  readonly source: 'gate' | 'consent' | 'checks' | 'verifier';
  /** Completes "stopped after 4 attempts: ". */
  readonly summary: string;
  readonly evidence: string;
  /** Why it failed, where a stronger worker could help. */
  readonly reason?: FailureReason;
  readonly proof?: string;
  readonly tree?: string;
  readonly verdict?: Verdict;
}

export interface Submission {
  readonly key: string;
  readonly attempt: number;
  readonly report: string;
}

/**
 * A pass counts only for the very tree that was checked and read. It is judged again if the operator edited it
 * meanwhile, or if a later check, such as a formatter, rewrote what an earlier one had tested.
 */
export async function judgeWork(run: Run, gated: GatedTask, submission: Submission): Promise<Judgment | Halt> {
  // A file that the checks rewrite every time, such as a dated report, earns only one more round.
  const rewritten = new Set<string>();
  for (let round = 1; round <= MAX_ROUNDS; round++) {
    const key = `${submission.key}/round-${round}`;
    const start = await run.record.once(`${key}/tree`, async () => {
      const { hash } = await gated.desk.look();
      if (gated.phase.gate.checks.length > 0) await (await gated.desk.open()).discardLitter(run.createdAt);
      return hash;
    });
    const checks = await runChecks(run, gated, { ...submission, key }, round);
    if ('kind' in checks) return checks;
    const tree = checks.at(-1)?.after ?? start;
    const failure = failedChecks(checks, tree);
    if (failure) return failure;
    const fresh = (await findRewritten(run, start, checks)).filter((path) => !rewritten.has(path));
    for (const path of fresh) rewritten.add(path);
    const unbroken = checks.every((check, at) => at === 0 || check.before === checks[at - 1]?.after);
    if (fresh.length > 0 || !unbroken) continue;
    const judgment = await verify(run, gated, { ...submission, key }, checks, tree);
    if (judgment.kind === 'halt' || !judgment.passed) return judgment;
    if (await run.record.once(`${key}/current`, async () => (await gated.desk.look()).hash === tree)) return judgment;
  }
  return halt('gate_failed', {
    summary: `the workspace changed each of the ${MAX_ROUNDS} times that it was judged, so no verdict holds for it`,
    remedy: 'Stop whatever else is writing to the workspace',
  });
}

/** The files of the work that a check changed after the first had passed. */
async function findRewritten({ objects }: Run, start: string, checks: readonly CheckResult[]): Promise<string[]> {
  const [first, last] = [checks[0]?.after, checks.at(-1)?.after];
  if (first === undefined || last === undefined || first === last) return [];
  const work = await objects.loadTree(start);
  const changes = diffTrees(await objects.loadTree(first), await objects.loadTree(last));
  return changes.map(({ path }) => path).filter((path) => work.get(path));
}

async function runChecks(
  run: Run,
  gated: GatedTask,
  { key, attempt }: Submission,
  round: number,
): Promise<CheckResult[] | Halt> {
  const { grant, desk, proofs } = gated;
  const again = round > 1 ? `-round${round}` : '';
  const proofFor = (name: string): string => `${proofs}/check-${name}-attempt${attempt}${again}.txt`;
  const added = async (): Promise<string> =>
    (await describeChanges(run, gated, (await desk.open()).tree.hash)).replace(/^(?!\+).*/gm, '');
  const results: CheckResult[] = [];
  for (const check of gated.phase.gate.checks) {
    const result = await runCheck(run, { key, grant, desk, attempt, proofFor, added }, check);
    if (result.kind === 'halt') return result;
    results.push(result);
  }
  return results;
}

function failedChecks(checks: readonly CheckResult[], tree: string): Judgment | undefined {
  const failed = checks.filter((check) => !check.passed);
  if (failed.length === 0) return undefined;
  const names = failed.map(({ name }) => `"${name}"`).join(', ');
  return {
    kind: 'judgment',
    passed: false,
    source: 'checks',
    summary: failed.length === 1 ? `check ${names} fails` : `checks ${names} fail`,
    evidence: describeFailedChecks(failed),
    reason: 'gate_fail',
    proof: failed.at(-1)?.proof,
    tree,
  };
}

async function verify(
  run: Run,
  gated: GatedTask,
  { key, attempt, report }: Submission,
  checks: readonly CheckResult[],
  tree: string,
): Promise<Judgment | Halt> {
  const { phase, task } = gated;
  const { verifier, criteria, taskClass } = phase.gate;
  const judged = { kind: 'judgment', tree } as const;
  if (verifier === undefined) {
    const summary = checks.length > 0 ? 'every check passed' : 'there is no check and no verifier';
    return { ...judged, passed: true, source: checks.length > 0 ? 'checks' : 'gate', summary, evidence: '' };
  }
  const role = roleNamed(run, verifier);
  const claims = listCriteria(criteria);
  const claimsWanted = claims.length > 0 ? claims.length : undefined;
  const diff = await describeChanges(run, gated, tree);
  const copy = forkDesk(run, { namespace: `${key}/verifier`, base: tree, origin: gated.desk.origin });
  const ending = await runAgent(run, {
    key: `${key}/verifier`,
    role,
    grant: grantFor(run, role, phase),
    desk: copy,
    task: verifierBrief({
      task,
      criteria,
      claims,
      diff,
      checks,
      report,
      outsideDiff: describeDependencyChanges(run, phase.name),
    }),
    taskClass,
    route: routeFor(run.project.models, taskClass),
    attempt,
    maxSteps: VERIFIER_STEPS,
    claimsWanted,
    quotable: [report, diff, ...checks.map((check) => check.output)],
  }).finally(copy.close);
  if (ending.kind === 'halt') return ending;
  if (ending.stop === 'model_error') return stoppedByModel(ending);
  if (ending.stop !== 'complete' || !ending.verdict) {
    const evidence = 'detail' in ending ? `The verifier stopped: ${ending.detail}` : '';
    return {
      ...judged,
      passed: false,
      source: 'gate',
      summary: `the verifier gave no verdict (${ending.stop})`,
      evidence,
    };
  }
  return { ...judged, ...weighVerdict(ending.verdict, claimsWanted) };
}

export function weighVerdict(verdict: Verdict, claimsWanted?: number): Omit<Judgment, 'kind'> {
  const { outcome, reasons } = judgeVerdict(verdict, claimsWanted);
  const summaries = {
    met: 'the verifier found the criteria met',
    unmet: 'the verifier found the criteria not met',
    unverifiable: 'the verifier could not confirm the criteria',
    incomplete: 'the verifier did not answer every criterion',
    unreadable: "the verifier's verdict cannot be trusted",
  };
  const reason = outcome === 'incomplete' || outcome === 'unreadable' ? 'schema_fail' : 'gate_fail';
  return {
    passed: outcome === 'met',
    source: 'verifier',
    summary: summaries[outcome],
    evidence: reasons,
    reason,
    verdict,
  };
}

async function describeChanges({ objects, unreadable }: Run, { base }: GatedTask, tree: string): Promise<string> {
  if (base === tree) return '';
  const changes = diffTrees(await objects.loadTree(base), await objects.loadTree(tree));
  return renderDiff(objects, changes, { maxChars: DIFF_CHARACTERS, omit: (path) => unreadable.matches(path, false) });
}

function describeDependencyChanges({ record }: Run, phase: string): string {
  return record.state.dependencyChanges
    .filter((change) => change.phase === phase || change.phase.startsWith(`${phase}/`))
    .map(({ command, changed, paths }) => `$ ${command}\nwrote ${changed} files, among them ${paths.join(', ')}`)
    .join('\n');
}
