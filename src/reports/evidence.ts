/** What the log of a run shows about its work, and about its branch if it is in a git repository. */

import type { Claim } from '../core/verdict.ts';
import { hasTestName } from '../policy/tests/files.ts';
import type { PhaseReport, RunReport } from './report.ts';
import type { RepositoryReport } from './repository.ts';
import type { Evidence, Shown } from './shown.ts';
import { describeShown, naming, plain, quoted, warn } from './shown.ts';
import { brief, counted, namePaths } from './wording.ts';

/** A gate that judges by evidence names tests and not their files, so the files are those of the branch. */
export function withNewTests(
  repository: RepositoryReport | null,
  phases: readonly PhaseReport[],
): RepositoryReport | null {
  const phase = phases.at(-1);
  const files = repository?.delivery?.files.filter(({ path, added }) => added > 0 && hasTestName(path)) ?? [];
  if (!repository || !phase?.shown || files.length === 0) return repository;
  const { needed, idle } = phase.shown;
  const checkFails = repository.baseline?.passed && phase.claims.some(({ checks = [] }) => checks.length > 0);
  const otherwise = idle.changed > 0 ? 'pass' : 'unclear';
  const on_base = needed.changed > 0 || checkFails ? 'fail' : otherwise;
  return { ...repository, new_tests: { files: files.map(({ path }) => path), on_base } };
}

type Sources = Pick<RunReport, 'repository' | 'phases' | 'lent'> & { readonly passed: boolean };

interface Facts extends RepositoryReport {
  readonly passed: boolean;
  readonly claims: readonly Claim[];
  readonly shown: Shown | null;
}

/** In the order in which a reviewer reads them. */
export function listEvidence({ repository, phases, lent, passed }: Sources): Evidence[] {
  const gathered = phases.flatMap(({ name, shown, claims, unverified }) => {
    const lines = shown ? describeShown(shown, claims, unverified) : [];
    return phases.length > 1 ? lines.map((line) => ({ ...line, text: `${name}: ${line.text}` })) : lines;
  });
  if (!repository) return [...gathered, ...describeLent(lent)];
  const shown = phases.at(-1)?.shown ?? null;
  const facts = { ...repository, passed, shown, claims: phases.flatMap(({ claims }) => claims) };
  return [
    ...describeChecks(facts),
    ...(shown ? gathered : [...describeClaims(facts), ...describeNewTests(facts)]),
    ...describeWeakening(facts),
    ...describeCheckout(facts).map((line): Evidence => ({ ...line, topic: 'start' })),
    ...describeLent(lent),
  ];
}

/** What passed each phase of a workflow whose gate gathers no evidence. The terminal says it beside the phase. */
export function describeGates({ repository, phases }: Pick<RunReport, 'repository' | 'phases'>): Evidence[] {
  const passed = repository ? [] : phases.filter(({ status, shown }) => status === 'passed' && !shown);
  return passed.flatMap(({ name, claims, assurance }) => {
    const lines = claims.map(
      ({ claim, status, evidence }): Evidence => ({
        ...plain(`${name}: ${brief(claim)}`),
        topic: 'claim',
        detail: `The verifier found it ${status}: ${brief(evidence, 400)}`,
      }),
    );
    if (assurance?.checks) lines.push({ tone: 'good', text: `${name}: ${counted(assurance.checks, 'check')} passed` });
    return lines;
  });
}

function describeLent(lent: RunReport['lent']): Evidence[] {
  if (!lent) return [];
  return [
    ...naming(warn, 'The checks had what you included, which a clone lacks', lent.included),
    ...naming(warn, 'The checks had ignored files from your checkout, which a clone lacks', lent.products),
    ...naming(plain, 'The checks used the dependencies installed in your checkout', lent.dependencies),
  ];
}

function describeChecks({ checks, baseline, passed, shown }: Facts): Evidence[] {
  if (checks.length === 0)
    return [warn('No checks: no test command was found or given, so only a model judges this work.')];
  const commands = checks.map((command) => brief(command));
  const named = commands.map(quoted).join(', ');
  const failed = checks.length > 1 ? `${baseline?.failed.join(' and ')} failed` : 'failed';
  const outcome = baseline?.passed ? 'passed' : failed;
  const before = baseline ? `${outcome} before the work` : 'has no baseline';
  const but = shown?.excused.length ? `, but for ${counted(shown.excused.length, 'excused failure')}` : '';
  if (passed || shown) return [{ tone: 'good', text: `${named} passed on the result${but} (${before})`, commands }];
  return [{ tone: 'plain', text: `${named}: ${before}`, commands }];
}

function describeClaims({ claims, passed }: Facts): Evidence[] {
  if (!passed) return [];
  return claims.map(({ status, evidence }) => ({
    tone: 'good',
    topic: 'claim',
    text: `The verifier found the goal ${status}`,
    detail: evidence,
  }));
}

function describeNewTests({ new_tests: found, checks, passed }: Facts): Evidence[] {
  if (!passed || checks.length === 0) return [];
  if (!found || found.files.length === 0)
    return [{ tone: 'plain', text: 'No new test file was tried on the old code.' }];
  const files = namePaths({ paths: found.files });
  if (found.on_base === 'fail')
    return [{ tone: 'good', text: `New tests fail on the old code and pass now: ${files}` }];
  const why =
    found.on_base === 'pass'
      ? 'The checks also pass on the old code with the new tests, so these do not show the change'
      : 'The checks already failed on the old code, so trying the new tests there showed nothing';
  return [warn(`${why}: ${files}`)];
}

function describeWeakening({ weakened, unprotected }: Facts): Evidence[] {
  const found = weakened.map((finding) => warn(`Tests were weakened: ${brief(finding)}`));
  if (unprotected.length > 0) found.push(warn(`You lifted protection for ${unprotected.join(', ')}.`));
  return found;
}

function describeCheckout({ commit, follows, ref, carried, left_out: left, delivery }: Facts): Evidence[] {
  const found: Evidence[] = [];
  if (follows) found.push(plain(`It follows up run ${follows}. The changes are those since ${commit.slice(0, 12)}.`));
  else if (ref) found.push(plain(`The work starts from ${ref}, at ${commit.slice(0, 12)}.`));
  const where = delivery ? ", the branch's first commit" : '';
  if (carried.changed > 0)
    found.push(warn(`The work builds on your uncommitted changes${where}: ${namePaths(carried)}`));
  if (left.changed > 0) found.push(warn(`Left out of the work, and still in your checkout: ${namePaths(left)}`));
  return found;
}
