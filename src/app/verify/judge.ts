/** The checks, then the verifier. Only a failed check or an unmet claim fails: any other trouble is "cannot verify". */

import { forkWorkdir, type Workdir } from '../../change/workdir.ts';
import { type Halt, isHalt } from '../../core/halt.ts';
import type { Verdict } from '../../core/verdict.ts';
import type { Check, Phase } from '../../core/workflow.ts';
import { type CheckResult, runCheck } from '../../gate/checks.ts';
import { roleNamed } from '../../gate/roles.ts';
import { askVerifier } from '../../gate/verifier.ts';
import { changesBetween, describeChanges } from '../../gate/work-diff.ts';
import { grantFor } from '../../policy/authority/grant.ts';
import { judgeVerdict } from '../../policy/verdicts/verdict.ts';
import { requireSandbox } from '../../run/preflight.ts';
import type { Run } from '../../workers/run.ts';
import type { VerifyInputs } from './inputs.ts';
import type { CheckRow, ClaimRow, Findings } from './report.ts';
import type { Subject } from './subject.ts';

type Conclusion = Pick<Findings, 'status' | 'summary'> & Partial<Findings>;
type Checked = readonly (CheckResult | Halt)[];
export interface Trial extends VerifyInputs {
  readonly subject: Subject;
  readonly phase: Phase;
}

export async function judgeSubject(run: Run, trial: Trial): Promise<Findings> {
  const { subject, checks } = trial;
  const unconfined = await requireSandbox(run);
  if (unconfined) return toFindings(trial, stoppedBy(unconfined));
  const checked = await runChecks(run, trial, run.workdir, checks);
  const baseChecks = subject.base ? checks.map((check) => ({ ...check, name: `base-${check.name}` })) : [];
  const baseWorkdir = forkWorkdir(run, { namespace: 'base', origin: trial.workspace, base: subject.base?.tree ?? '' });
  const onBase = await runChecks(run, trial, baseWorkdir, baseChecks);
  return toFindings(trial, {
    ...(await conclude(run, trial, checked)),
    checks: toRows(checks, checked),
    base_checks: toRows(baseChecks, onBase),
    notes: await noteRewrites(run, subject.tree, checked),
  });
}

export function toFindings({ checks, claims, subject }: Trial, conclusion: Conclusion): Findings {
  const { hidden } = subject;
  const note = `.harnessieignore or the default list hid these from the checks and the verifier: ${some(hidden)}`;
  return {
    detail: '',
    checks: toRows(checks, []),
    base_checks: [],
    verdict: null,
    claims: claims.map((claim) => ({ claim, status: 'not_judged', evidence: '' })),
    ...conclusion,
    notes: [...(conclusion.notes ?? []), ...subject.notes, ...(hidden.length > 0 ? [note] : [])],
  };
}

function some(paths: readonly string[]): string {
  return paths.slice(0, 20).join(', ') + (paths.length > 20 ? ` and ${paths.length - 20} more` : '');
}

async function runChecks(
  run: Run,
  { phase, subject }: Trial,
  workdir: Workdir,
  checks: readonly Check[],
): Promise<Checked> {
  const job = {
    key: workdir.namespace,
    grant: grantFor(run, roleNamed(run, phase.agent), phase),
    workdir,
    attempt: 1,
    proofFor: (name: string): string => `proofs/check-${name}-attempt1.txt`,
    added: async (): Promise<string> =>
      (await describeChanges(run, subject.base?.diffFrom ?? subject.tree, subject.tree)).replace(/^(?!\+).*/gm, ''),
  };
  const results: (CheckResult | Halt)[] = [];
  for (const check of checks) {
    results.push(await runCheck(run, job, check));
    if (isHalt(results.at(-1))) break;
  }
  return results;
}

function toRows(checks: readonly Check[], results: Checked): CheckRow[] {
  return checks.map((check, at) => {
    const result = results[at];
    const row = { ...check, exit_code: null, proof: result?.proof ?? null };
    if (!result) return { ...row, status: 'not_run', output: '' };
    if (result.kind === 'halt') return { ...row, status: 'error', output: result.evidence ?? result.summary };
    return { ...row, status: result.passed ? 'passed' : 'failed', exit_code: result.exitCode, output: result.output };
  });
}

async function noteRewrites(run: Run, tree: string, checked: Checked): Promise<string[]> {
  const changes = await changesBetween(run, tree, checked.findLast((one) => one.kind === 'checked')?.after ?? tree);
  const paths = changes.filter(({ before }) => before?.kind === 'file').map(({ path }) => path);
  return paths.length > 0 ? [`The checks rewrote their copy of ${some(paths)}. The verifier gets the original.`] : [];
}

function stoppedBy({ summary, evidence, remedy, proof }: Halt): Conclusion {
  // A check's own advice names a project's settings, which `verify` does not read.
  const advice = proof ? 'Install it, or put it on PATH' : remedy;
  return { status: 'cannot_verify', summary, detail: [evidence?.trim(), `${advice}.`].filter(Boolean).join('\n') };
}

async function conclude(run: Run, trial: Trial, checked: Checked): Promise<Conclusion> {
  const results = checked.filter((result) => result.kind === 'checked');
  const failed = results.filter((result) => !result.passed).map(({ name }) => name);
  const halted = checked.find(isHalt);
  // A halt with a proof did run, and what it missed may be what an earlier check failed to install.
  if (halted && !(halted.proof && failed.length > 0)) return stoppedBy(halted);
  if (failed.length > 0) return { status: 'failed', summary: `${failed.join(', ')} failed` };
  if (trial.verifier) return ask(run, trial, results);
  if (results.length > 0) return { status: 'verified', summary: 'every check passed; no verifier read the claims' };
  return { status: 'cannot_verify', summary: 'nothing was judged: --no-verifier needs at least one --check' };
}

async function ask(run: Run, trial: Trial, checks: readonly CheckResult[]): Promise<Conclusion> {
  const { phase, claims, subject } = trial;
  const judgment = await askVerifier(run, {
    key: phase.name,
    phase,
    task: phase.task,
    attempt: 1,
    claims,
    base: subject.base?.diffFrom,
    tree: subject.tree,
    origin: trial.workspace,
    checks,
    isSelfDescribed: true,
    maxSteps: trial.request.maxSteps,
  });
  const proof = 'proofs/verifier-report.txt';
  const hash = await run.record.saveArtifact(proof, `${judgment.summary}\n\n${judgment.evidence ?? ''}\n`);
  await run.record.emit({ kind: 'verify_artifact', proof, proof_sha256: hash });
  if (judgment.kind === 'halt') return { ...stoppedBy(judgment), claims: answerClaims(claims) };
  const { passed, summary, evidence, verdict } = judgment;
  const unmet = verdict && judgeVerdict(verdict, claims.length).outcome === 'unmet';
  return {
    status: passed ? 'verified' : unmet ? 'failed' : 'cannot_verify',
    summary: verdict?.form === 'whole' ? `${summary}, in one answer to the whole` : summary,
    detail: verdict?.form === 'claims' ? '' : evidence,
    verdict: verdict?.form ?? null,
    claims: answerClaims(claims, verdict),
  };
}

/** Answers go by position, under the words of the criteria file rather than the model's. */
function answerClaims(claims: readonly string[], verdict?: Verdict): readonly ClaimRow[] {
  const answers = verdict?.form === 'claims' ? verdict.claims : [];
  if (claims.length === 0) return answers;
  const status = verdict?.form === 'whole' ? 'in_whole' : 'unanswered';
  const rows = claims.map((claim, at): ClaimRow => ({ status, evidence: '', ...answers[at], claim }));
  return [...rows, ...answers.slice(claims.length)];
}
