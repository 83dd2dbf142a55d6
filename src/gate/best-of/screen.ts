/** Rules contenders out by their tests and probes. The gate finds these runs on record, and repeats none. */

import { cloneOf } from '../../change/clone.ts';
import { allEnded } from '../../core/all-ended.ts';
import { clip } from '../../core/clip.ts';
import type { Screening } from '../../core/events/best-of.ts';
import type { Halt } from '../../core/halt.ts';
import { isHalt } from '../../core/halt.ts';
import type { HandIn, Screened } from '../../core/results/best-of.ts';
import { rankingSchema } from '../../core/results/best-of.ts';
import { orHalt } from '../../core/results/common.ts';
import type { Exam, ProbeResult } from '../../core/results/exam.ts';
import { keys } from '../../core/steps.ts';
import { compareCheck } from '../../policy/tests/compare.ts';
import { findBlocking } from '../../policy/verdicts/marking.ts';
import type { AgentServices } from '../../workers/services.ts';
import { describeFindings, nameSome } from '../evidence-briefs.ts';
import type { GatedTask } from '../gate.ts';
import { firstAttempt, submissionOf } from '../gate.ts';
import type { Submission } from '../judge.ts';
import { examOf, weighTree } from '../judge.ts';
import { runProbes } from '../probes.ts';
import type { EvidenceTerms } from '../rows.ts';
import { commandsOf, runBaseline, runRow } from '../rows.ts';
import { splitChange } from '../variants.ts';
import { describeChanges, listWeakening } from '../work-diff.ts';
import { findWait, servicesOf } from './contenders.ts';
import type { Shown } from './ranking.ts';
import { rank } from './ranking.ts';

const DETAIL_CHARACTERS = 400;

export interface Field {
  /** The packet's own task, and each contender's. */
  readonly gated: GatedTask;
  readonly contenders: readonly GatedTask[];
  readonly handIns: readonly HandIn[];
  /** The tree that the packet's changes are counted from. */
  readonly base: string;
  /** The phase's. It tells contenders apart even where the packet is only a part of the work. */
  readonly exam?: Exam;
}

type Findings = Omit<Shown, 'contender' | 'tree' | 'size'>;

export function screenContenders(services: AgentServices, field: Field): Promise<readonly Screened[] | Halt> {
  const { gated, handIns, base } = field;
  const { phase, packet = '' } = gated.grant;
  return services.record.once(keys.screened(gated.key), orHalt(rankingSchema), async (step) => {
    const start = await cloneOf(services, base);
    const clones = await Promise.all(handIns.map(({ tree }) => cloneOf(services, tree)));
    const untested = handIns.map((handIn, at) => {
      const twin = handIns.find(({ ending }, other) => ending.stop === 'complete' && clones[other] === clones[at]);
      const ruling = ruleOnEnding(services, field, handIn, clones[at] === start);
      if (ruling || !twin || twin === handIn) return ruling;
      return ruledOut('same_work', `it made the same change as contender ${twin.contender}`);
    });
    const found = await allEnded(
      handIns.map(async (handIn, at) => untested[at] ?? test(services, field, handIn, 'screening')),
    );
    services.signal.throwIfAborted();
    const wait = findWait(found.filter((_, at) => !untested[at]));
    if (wait) return wait;
    const shown: Shown[] = [];
    for (const [at, findings] of found.entries()) {
      const { contender, tree } = handIns[at] as HandIn;
      const size = (await describeChanges(services, base, tree)).length;
      shown.push({
        contender,
        tree,
        size,
        ...(isHalt(findings) ? ruledOut('failed_tests', findings.summary) : findings),
      });
    }
    const ranking = rank(shown);
    const results = ranking.map(({ findings, mayPass, ...result }) => result);
    step.emit({ kind: 'contenders_screened', phase, packet, results });
    return ranking;
  });
}

function ruledOut(screening: Screening, detail: string): Findings {
  const mayPass = screening === 'changed_tests';
  return { screening, detail: clip(detail, DETAIL_CHARACTERS), findings: '', mayPass, tests: [], probes: [], shown: 0 };
}

/** Nothing if there is work to test. */
function ruleOnEnding(
  { record }: AgentServices,
  { contenders }: Field,
  { contender, ending }: HandIn,
  isUnchanged: boolean,
): Findings | undefined {
  if (ending.kind === 'halt') return ruledOut('stopped', ending.summary);
  if (ending.stop === 'declined') {
    const asks = record.state.lineups
      .flatMap((lineup) => lineup.contenders)
      .find(({ namespace }) => namespace === contenders[contender - 1]?.key)?.asks;
    const request = asks?.findLast(({ kind }) => kind === 'consent_declined')?.key;
    return asks?.some(({ kind, key }) => kind === 'paths_requested' && key === request)
      ? ruledOut('asked_for_paths', `it asked for more paths: ${ending.reason}`)
      : ruledOut('declined', `it declined: ${ending.reason}`);
  }
  if (ending.stop !== 'complete') return ruledOut(isUnchanged ? 'no_change' : 'unfinished', ending.detail);
  return isUnchanged ? ruledOut('no_change', 'it changed nothing') : undefined;
}

/** Whether one has finished work that only a verifier could fault. */
export async function hasSoundWork(services: AgentServices, field: Field): Promise<boolean> {
  const start = await cloneOf(services, field.base);
  // A part may fail probes that are another packet's job.
  const mustPassProbes = examOf(field.gated.terms) !== undefined;
  for (const handIn of field.handIns) {
    if (ruleOnEnding(services, field, handIn, (await cloneOf(services, handIn.tree)) === start)) continue;
    const found = await test(services, field, handIn, 'trial');
    if (!isHalt(found) && found.screening === 'sound' && !(mustPassProbes && found.probes.length > 0)) return true;
  }
  return false;
}

/** After a `trial` the contender may work on, so its runs are recorded for that tree alone, where the gate does not look. */
async function test(
  shared: AgentServices,
  field: Field,
  { contender, tree }: HandIn,
  occasion: 'screening' | 'trial',
): Promise<Findings | Halt> {
  const gated = field.contenders[contender - 1] as GatedTask;
  const { terms, workdir } = gated;
  const services = servicesOf(shared, gated);
  const first = firstAttempt(services, gated);
  const submission = submissionOf(gated, occasion === 'trial' ? { ...first, key: keys.trial(gated.key, tree) } : first);
  const weighed = await weighTree(services, terms, submission, { tree, origin: workdir.origin });
  if (isHalt(weighed)) return weighed;
  if (weighed.kind === 'rejected') return ruledOut('failed_tests', weighed.summary);
  const { proof } = weighed;
  const failed = weighed.checks.find(({ passed }) => !passed);
  if (failed) return ruledOut('failed_tests', `check "${failed.name}" fails`);
  const weakened = proof
    ? [...proof.tests.overruled, ...proof.tests.unrun]
    : await listWeakening(services, field.base, tree);
  if (weakened.length > 0) return ruledOut('changed_tests', `it changes or removes tests: ${weakened.join(', ')}`);
  const evidence = terms.evidence?.terms;
  if (!evidence) return sound(services, field, { findings: "The packet's checks pass.", tests: [], shown: 0 }, []);
  if (!proof) return testPart(services, field, evidence, { ...submission, tree });
  const { mended, mendedChecks, needed } = proof.tests;
  const findings = `Every check passes.\n\n${describeFindings(evidence, proof.tests, proof.isCovered)}`;
  const shown = mended.length + mendedChecks.length + needed.length;
  return sound(services, field, { findings, tests: [], shown }, proof.probes);
}

type Tested = Pick<Submission, 'attempt' | 'proofs' | 'label'> & { readonly tree: string };

/** The original tests that a tree fails. A check that cannot be read test by test counts as one. */
export async function listOriginalFailures(
  services: AgentServices,
  terms: EvidenceTerms,
  { attempt, proofs, label, tree }: Tested,
): Promise<string[] | Halt> {
  const { old, checks, unprotected } = terms;
  const baseline = await runBaseline(services, terms);
  if (isHalt(baseline)) return baseline;
  const split = await splitChange(services.objects, {
    base: old,
    work: tree,
    commands: commandsOf(checks),
    unprotected,
  });
  const row = { tree: split.originals, purpose: 'originals', attempt, proofs, label: `${label}-originals` } as const;
  const results = await runRow(services, terms, baseline, row);
  if (isHalt(results)) return results;
  const excused = new Set(terms.excuses.map(({ id }) => id));
  return results.flatMap((result, at) => {
    const { broke, failing, lost, fault } = compareCheck(baseline.results[at], result, excused);
    const ids = [...broke, ...failing, ...lost].map(({ id }) => id);
    return fault ? [...ids, result.command] : ids;
  });
}

/** A part need not pass the operator's tests or the exam, but it must do as well on them as another contender does. */
async function testPart(
  services: AgentServices,
  field: Field,
  terms: EvidenceTerms,
  { key, ...tested }: Tested & Pick<Submission, 'key'>,
): Promise<Findings | Halt> {
  const tests = await listOriginalFailures(services, terms, tested);
  if (isHalt(tests)) return tests;
  const { tree } = tested;
  const { origin, grant } = terms;
  const probes = field.exam ? await runProbes(services, { key, exam: field.exam, tree, origin, grant }) : [];
  if (isHalt(probes)) return probes;
  const rest =
    tests.length > 0
      ? `These fail for every contender left, and may be another packet's job:\n${nameSome(tests)}`
      : 'So do the original tests.';
  return sound(services, field, { findings: `The packet's checks pass. ${rest}`, tests, shown: 0 }, probes);
}

function sound(
  { record }: AgentServices,
  { gated, exam }: Field,
  { findings, tests, shown }: Pick<Findings, 'findings' | 'tests' | 'shown'>,
  results: readonly ProbeResult[],
): Findings {
  const probes = exam ? findBlocking(exam, results, record.state.withdrawals.get(gated.grant.phase) ?? []) : [];
  const passed = results.filter((result) => result.passed).length;
  const marks = results.length > 0 ? `\n\nIt passes ${passed} of the exam's ${results.length} probes.` : '';
  return {
    screening: 'sound',
    detail: '',
    findings: findings + marks,
    mayPass: true,
    tests,
    probes,
    shown: shown + passed,
  };
}
