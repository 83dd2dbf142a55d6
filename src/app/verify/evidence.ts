/** What a comparison with the base showed, as data and in words. */
import type { ShownClaim } from '../../core/events/evidence.ts';
import type { Probe } from '../../core/results/exam.ts';
import type { Regression, Withdrawal } from '../../core/verdict.ts';
import type { Standard } from './claims.ts';

const MOST_NAMES = 30;

/** The tests, the checks without a known runner, and the probes that went from failing to passing. */
export type ShownBy = Omit<ShownClaim, 'claim'>;

interface ProbeRow extends Pick<Probe, 'claim' | 'basis' | 'command'> {
  readonly probe: number;
  readonly passed_before: boolean;
  readonly passed: boolean;
}

/** In the order in which a reviewer reads them. */
const LISTS = {
  overruled: 'Original tests that fail or are gone because the work changed tests',
  vanished: 'Tests of the base that are gone, newly skipped or newly expected to fail',
  changed: 'Existing tests and test settings that the work changed',
  approved: 'Changes to tests that you approved with --unprotect',
  unrun: 'Test files that lose lines, and that no check runs',
  removals: 'Code that the work removed, although the checks pass as well with it put back',
  excused: 'Tests that fail as on the base, which you allowed with --allow-failing',
  flaky: 'Tests that are flaky on the base, and passed at least once on the work',
  skipped: 'New tests that are skipped',
  unreported: 'New test files that no check reported',
  unguarded: 'Test files that the checks rewrite on the base too, so that a write to them voids nothing',
  exit_code_only: 'Checks with no known runner, of which only the exit code was read',
  mended: 'Tests that went from failing to passing',
  needed: 'New or changed tests that fail on the base and pass now',
} as const;
type List = keyof typeof LISTS;

export interface BaseEvidence extends Readonly<Record<List, readonly string[]>> {
  /** Why the checks could not run on the base, if they could not. */
  readonly uncompared: string | null;
  /** The base's own dependencies could not be installed, so it ran with the work's. */
  readonly lent_dependencies: boolean;
  /** Whether a check or a probe runs the changed code. Null where that was not found out. */
  readonly covered: boolean | null;
  readonly exam: 'set' | 'missing' | 'off' | 'not_reached';
  readonly probes: readonly ProbeRow[];
  readonly withdrawn: readonly Withdrawal[];
}

export const NO_EVIDENCE: BaseEvidence = {
  uncompared: null,
  lent_dependencies: false,
  covered: null,
  exam: 'not_reached',
  probes: [],
  withdrawn: [],
  overruled: [],
  vanished: [],
  changed: [],
  approved: [],
  unrun: [],
  removals: [],
  excused: [],
  flaky: [],
  skipped: [],
  unreported: [],
  unguarded: [],
  exit_code_only: [],
  mended: [],
  needed: [],
};

/** Why a pass proves less than it seems to, for the headline. */
export function describeGap(evidence: BaseEvidence | null): string | undefined {
  if (evidence?.uncompared) return 'unverified against the base, where the checks could not run';
  if (evidence?.covered === false) return 'unverified: no check or probe runs the changed code';
  return evidence?.removals.length ? 'unverified: it removes code, and no test needs that removal' : undefined;
}

export function describeShownBy({ tests, checks, probes, guards }: ShownBy): string {
  const all = [
    ...tests.map((id) => `test ${id}`),
    ...checks.map((command) => `check ${command}`),
    ...probes.map((probe) => `probe ${probe}`),
  ];
  if (all.length === 0 && guards) return `Shown by what holds before and after: probe ${guards.join(', ')}`;
  if (all.length === 0) return "Shown only by the verifier's word.";
  return `Shown by what went from failing to passing: ${all.join('; ')}`;
}

/** One paragraph for each thing that there is to say. */
export function listEvidence(found: {
  mode: Standard['mode'];
  evidence: BaseEvidence | null;
  regressions: readonly Regression[];
}): string[] {
  const regressions = found.regressions.map(({ what, evidence }) => `${what}: ${evidence}`);
  const isReview = found.mode === 'review';
  const finder = isReview ? 'were reproduced on the base and the change' : 'the verifier found';
  const paragraphs = listUnder(`Regressions that ${finder}`, regressions);
  const { evidence } = found;
  if (!evidence) return paragraphs;
  if (evidence.uncompared) {
    paragraphs.push(
      `The checks could not run on the base: ${evidence.uncompared}. So they ran only on the work, with no exam and ` +
        'no failure excused. Nothing shows that every test of the base still runs, or that any test needs the change.',
    );
  }
  if (evidence.lent_dependencies) {
    paragraphs.push(
      "The base's own dependencies could not be installed, so it ran with those of the work. What fails there may fail " +
        'only for that reason, and a test file that no longer loads there hides which tests it had. To compare with ' +
        'its own dependencies, add --allow-host HOST for their registry.',
    );
  }
  const lists = isReview ? { ...LISTS, excused: 'Tests that fail on the base too' } : LISTS;
  for (const [list, heading] of Object.entries(lists)) paragraphs.push(...listUnder(heading, evidence[list as List]));
  if (evidence.exam === 'missing') paragraphs.push('The verifier set no exam.');
  if (evidence.exam === 'off') paragraphs.push('No exam was asked for.');
  const withdrawals = evidence.withdrawn.map(({ probe, reason }) => `probe ${probe}: ${reason}`);
  return [
    ...paragraphs,
    ...listUnder(
      "The exam's probes",
      evidence.probes.map((probe) => describeProbe(probe, isReview)),
    ),
    ...listUnder('Probes that the verifier withdrew', withdrawals),
  ];
}

function describeProbe({ probe, claim, basis, passed, passed_before: before }: ProbeRow, isReview: boolean): string {
  const purpose = isReview ? '' : `, for claim ${claim},`;
  const guess = basis === 'guess' ? ' (a guess, which never blocks)' : '';
  return `probe ${probe}${purpose} ${before ? 'passed' : 'failed'} on the base and ${passed ? 'passes' : 'fails'} now${guess}`;
}

function listUnder(heading: string, names: readonly string[]): string[] {
  if (names.length === 0) return [];
  const more = names.length > MOST_NAMES ? [`and ${names.length - MOST_NAMES} more, in report.json`] : [];
  return [[`${heading}:`, ...names.slice(0, MOST_NAMES), ...more].join('\n- ')];
}
