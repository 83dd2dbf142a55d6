/** The parts of a summary that a maintainer reads before merging a branch. */
import { quote } from 'shlex';
import type { RunReport } from '../reports/report.ts';
import type { RepositoryReport } from '../reports/repository.ts';
import { type Line, toned } from './terminal.ts';
import { brief, counted, somePaths } from './wording.ts';

const SHOWN_FILES = 20;

export function describeRepository(report: RunReport, repository: RepositoryReport): Line[] {
  const { delivery, carried, left_out: left, unprotected } = repository;
  const tell = (fate: string, { paths, changed }: typeof carried): Line[] =>
    changed > 0 ? [toned('warn', `  ! ${fate}: ${somePaths(paths, changed)}`)] : [];
  return [
    ...(delivery ? ['', ...describeChanges(delivery)] : []),
    '',
    toned('strong', 'Evidence:'),
    ...describeChecks(repository, report.status === 'passed'),
    ...(report.status === 'passed' ? [...describeVerdict(report), ...describeNewTests(repository)] : []),
    ...repository.weakened.map((finding) => toned('warn', `  ! Tests were weakened: ${brief(finding)}`)),
    ...(unprotected.length > 0 ? [toned('warn', `  ! You lifted protection for ${unprotected.join(', ')}.`)] : []),
    ...tell(`The work builds on your uncommitted changes${delivery ? ", the branch's first commit" : ''}`, carried),
    ...tell('Left out of the work, and still in your checkout', left),
    '',
  ];
}

function describeChanges({ files, changed, added, removed }: NonNullable<RepositoryReport['delivery']>): Line[] {
  const shown = files.slice(0, SHOWN_FILES);
  const width = Math.min(60, Math.max(0, ...shown.map(({ path }) => path.length)));
  return [
    toned('strong', `Changes: ${counted(changed, 'file')}, +${added} -${removed}`),
    ...shown.map((file) => `  ${file.path.padEnd(width)}  +${file.added} -${file.removed}`),
    ...(changed > shown.length ? [`  and ${changed - shown.length} more`] : []),
  ];
}

function describeChecks({ checks, baseline }: RepositoryReport, passed: boolean): Line[] {
  if (checks.length === 0) {
    return [toned('warn', '  ! No checks: no test command was found or given, so only a model judges this work.')];
  }
  const commands = checks.map((command) => `\`${brief(command)}\``).join(', ');
  const failed = checks.length > 1 ? `${baseline?.failed.join(' and ')} failed` : 'failed';
  const before = baseline ? `${baseline.passed ? 'passed' : failed} before the work` : 'has no baseline';
  if (passed) return [toned('good', `  ✓ ${commands} passed on the result (${before})`)];
  return [`  · ${commands}: ${before}`];
}

function describeVerdict({ phases }: RunReport): Line[] {
  return phases
    .flatMap(({ claims }) => claims)
    .flatMap(({ status, evidence }) => [
      toned('good', `  ✓ The verifier found the goal ${status}`),
      toned('quiet', `      ${brief(evidence, 400)}`),
    ]);
}

function describeNewTests({ new_tests: found, checks }: RepositoryReport): Line[] {
  if (checks.length === 0) return [];
  if (!found || found.files.length === 0) return ['  · No new test file was tried on the old code.'];
  const files = somePaths(found.files, found.files.length);
  if (found.on_base === 'fail') return [toned('good', `  ✓ New tests fail on the old code and pass now: ${files}`)];
  const why =
    found.on_base === 'pass'
      ? 'The checks also pass on the old code with the new tests, so these do not show the change'
      : 'The checks already failed on the old code, so trying the new tests there showed nothing';
  return [toned('warn', `  ! ${why}: ${files}`)];
}

/** `git` is the program with whatever it needs to find the repository from the current folder. `merge` is a whole command. */
export function describeBranch({ delivery, commit }: RepositoryReport, git: string, merge: string): Line[] {
  if (!delivery) return [toned('warn', '! No branch was made, because nothing that git tracks was changed.')];
  const { branch } = delivery;
  const range = quote(`${commit.slice(0, 12)}..${branch}`);
  return [
    toned('good', `✓ The work is on the branch ${branch}. Your checkout is as it was.`),
    `  Review: ${git} log --reverse --patch ${range}`,
    `  Merge:  ${merge}`,
  ];
}
