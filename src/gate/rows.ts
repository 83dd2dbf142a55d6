/** A row is the checks on one tree, read test by test. No row runs twice in a scope, so a failed tree gets no second chance. */

import { cloneOf } from '../change/clone.ts';
import { somePaths } from '../change/recover.ts';
import type { ChangeServices } from '../change/services.ts';
import { findClosest } from '../config/documents/suggest.ts';
import type { Excuse } from '../core/events/evidence.ts';
import type { Halt } from '../core/halt.ts';
import { isHalt, pause } from '../core/halt.ts';
import { sha256 } from '../core/hash.ts';
import type { FollowUp } from '../core/results/follow-up.ts';
import type { CheckResult } from '../core/results/gate.ts';
import type { StepKey } from '../core/steps.ts';
import { keys } from '../core/steps.ts';
import { isFailure } from '../core/test-status.ts';
import type { Check } from '../core/workflow.ts';
import type { Grant } from '../policy/authority/grant.ts';
import { listTests, nameFailures, ownName } from '../policy/tests/compare.ts';
import type { Recorder } from '../store/recorder.ts';
import type { CheckRun } from './checks.ts';
import { checkCopy } from './checks.ts';
import { listJudging } from './variants.ts';

/** What a gate that judges by evidence holds the work against. */
export interface EvidenceTerms {
  /** Rows are shared by all that is judged within it. */
  readonly scope: StepKey;
  /** The old code, and the folder that it came from. */
  readonly old: string;
  readonly origin: string;
  /** The operator's checks, and the grant that they run under. */
  readonly checks: readonly Check[];
  readonly grant: Grant;
  /** The folder for the baseline's proofs. */
  readonly proofs: string;
  readonly excuses: readonly Excuse[];
  /** Globs for the tests whose change the operator has approved beforehand. */
  readonly unprotected: readonly string[];
  /** The tests that earlier runs wrote, whose change needs no approval either. */
  readonly ownTests?: FollowUp['ownTests'];
}

export interface Row
  extends Pick<CheckRun, 'purpose' | 'attempt' | 'proofs' | 'label' | 'only' | 'namesRewrites' | 'onCheck'> {
  readonly tree: string;
  /** Tells apart the deliberate repeats that show a test to be flaky. */
  readonly repeat?: number;
  /** A packet's own, in place of the operator's. */
  readonly own?: Pick<CheckRun, 'checks' | 'grant'>;
}

export interface Baseline {
  readonly kind: 'baseline';
  readonly results: readonly CheckResult[];
  /** Files that the checks themselves save again unchanged, and those that they rewrite. Neither is the work's doing. */
  readonly touched: readonly string[];
  readonly rewritten: readonly string[];
}

const MAX_GUESSES = 10;

/** Packets that run at once can ask for the same row. */
const running = new WeakMap<Recorder, Map<StepKey, Promise<CheckResult[] | Halt>>>();

export async function runBaseline(services: ChangeServices, terms: EvidenceTerms): Promise<Baseline | Halt> {
  const baseline = await runOnOldCode(services, terms);
  if (isHalt(baseline) || terms.checks.length === 0) return baseline;
  const failed = baseline.results.filter(({ passed }) => !passed).map(({ name }) => name);
  await services.record.emitOnce(keys.baseline(terms.scope), {
    kind: 'baseline',
    phase: terms.grant.phase,
    passed: failed.length === 0,
    failed,
    failing_tests: somePaths(listFailureIds(baseline)),
  });
  return baseline;
}

async function runOnOldCode(services: ChangeServices, terms: EvidenceTerms): Promise<Baseline | Halt> {
  const row = { tree: terms.old, purpose: 'baseline', attempt: 0, proofs: terms.proofs, label: 'baseline' } as const;
  const first = await runRow(services, terms, { touched: [], rewritten: [] }, row);
  if (isHalt(first)) return first;
  const touched = listVoided(first);
  if (touched.length === 0) return { kind: 'baseline', results: first, touched, rewritten: [] };
  const second = await runRow(services, terms, { touched, rewritten: [] }, { ...row, label: 'baseline-again' });
  if (isHalt(second)) return second;
  const results = second.map((result) => ({ ...result, voided: [], passed: result.exitCode === 0 }));
  return { kind: 'baseline', results, touched, rewritten: listVoided(second) };
}

function listVoided(results: readonly CheckResult[]): string[] {
  return [...new Set(results.flatMap(({ voided = [] }) => voided))];
}

export async function runRow(
  services: ChangeServices,
  terms: EvidenceTerms,
  { touched, rewritten }: Pick<Baseline, 'touched' | 'rewritten'>,
  { tree, repeat, own, ...naming }: Row,
): Promise<CheckResult[] | Halt> {
  const { checks, grant } = own ?? terms;
  if (checks.length === 0) return [];
  const identity = [await cloneOf(services, tree), checks, naming.only, repeat, touched, rewritten];
  const { variables = {}, setup, revision = [] } = services.supplies ?? {};
  // A resume may bring others. No value goes in, because the log shows the key.
  const supplied = [...Object.keys(variables).sort(), setup?.command ?? [], revision].flat();
  const key = keys.row(terms.scope, sha256(JSON.stringify([...identity, ...supplied])));
  const run = async (): Promise<CheckResult[] | Halt> => {
    const found = await listJudging(services.objects, tree, commandsOf([...terms.checks, ...checks]));
    const judging = {
      code: found.code.filter((path) => !touched.includes(path)),
      data: [...found.data, ...found.code.filter((path) => touched.includes(path))].filter(
        (path) => !rewritten.includes(path),
      ),
      isConfig: (path: string): boolean => found.isConfig(path) && !rewritten.includes(path),
    };
    const checkRun = { ...naming, key, checks, grant, base: terms.old, reads: 'tests', judging } as const;
    return checkCopy(services, checkRun, { tree, origin: terms.origin });
  };
  const rows = running.get(services.record) ?? new Map<StepKey, Promise<CheckResult[] | Halt>>();
  const row = rows.get(key) ?? run().finally(() => rows.delete(key));
  running.set(services.record, rows.set(key, row));
  return row;
}

export function commandsOf(checks: readonly Check[]): string[] {
  return checks.map(({ command }) => command);
}

export function listFailureIds({ results }: Baseline): string[] {
  return [
    ...new Set(
      listTests(results)
        .filter(isFailure)
        .map(({ id }) => id),
    ),
  ];
}

/** The failures that the operator's names stand for. */
export function excuseFailures(baseline: Baseline, names: readonly string[]): Excuse[] | Halt {
  const failures = listFailureIds(baseline);
  const naming = nameFailures(names, failures);
  if (naming.kind === 'named') return naming.ids.map((id) => ({ id, by: 'operator' }));
  const summary = 'a test that is to be allowed to fail is not one that fails before the work';
  const unclear = names.filter((name) => nameFailures([name], failures).kind === 'unclear');
  const meant = [...new Set(unclear.flatMap((name) => guessFailures(name, failures)))].slice(0, MAX_GUESSES);
  return pause('environment', { summary, evidence: naming.fault, advice: { kind: 'name_failure', unclear, meant } });
}

function guessFailures(name: string, failures: readonly string[]): string[] {
  const holding = failures.filter((id) => id.toLowerCase().includes(name.trim().toLowerCase()));
  const closest = findClosest(name, failures.map(ownName));
  return holding.length > 0 ? holding : failures.filter((id) => ownName(id) === closest);
}
