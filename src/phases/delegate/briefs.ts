/** What the orchestrator and each packet's worker are told. */

import { clip } from '../../core/clip.ts';
import { isWholeGoal, type Packet } from '../../core/plan.ts';
import type { Setback } from '../../core/results/delegation.ts';
import type { CheckResult } from '../../core/results/gate.ts';
import { isFailure } from '../../core/test-status.ts';
import type { Delegation, Phase } from '../../core/workflow.ts';
import { sections } from '../../gate/briefs.ts';
import { describeBaseline, describeRules } from '../../gate/evidence-briefs.ts';
import { commandsOf, listFailureIds } from '../../gate/rows.ts';
import { fence } from '../../policy/injection/fence.ts';
import type { Prepared } from '../evidence.ts';

const REPORT_CHARACTERS = 6000;
const ALL_REPORTS_CHARACTERS = 30_000;
const SETBACK_CHARACTERS = 24_000;
const LAST_CHARACTERS = 1000;
/** A plan does not depend on the way that a failure took through the runner. TAP quotes a stack on one line. */
const FOREIGN_FRAME =
  /^ +at .*(?:node_modules\/|node:internal).*\n|\\n +at [^\\"\n]*(?:node_modules\/|node:internal)[^\\"\n]*/gm;

export interface Reported {
  readonly id: string;
  readonly report: string;
}

interface Situation {
  readonly task: string;
  readonly phase: Phase;
  readonly delegation: Delegation;
  readonly protects: readonly string[];
  readonly evidence?: Prepared;
  /** Only the first plan can name unrelated failures. */
  readonly isFirst: boolean;
  readonly kept: readonly (Reported & { readonly forEarlierGoal?: boolean })[];
  readonly setback?: Setback;
  readonly unfinished?: readonly Packet[];
  /** The sections on unfinished edits. */
  readonly drafts?: string;
  readonly map?: string;
  readonly commits?: string;
}

export function planningBrief({
  task,
  phase,
  delegation,
  protects,
  evidence,
  isFirst,
  kept,
  setback,
  unfinished = [],
  drafts,
  map,
  commits,
}: Situation): string {
  const { checks, criteria } = phase.gate;
  const terms = [
    delegation.workers.length > 1 && `Workers: ${delegation.workers.join(', ')}.`,
    `At most ${delegation.maxPackets} packets; one is right for a small goal.`,
    phase.writes && `Packets may write only within: ${phase.writes.join(', ') || 'nothing'}.`,
    protects.length > 0 && `No packet can change: ${protects.join(', ')}.`,
    unfinished.length > 0 &&
      'To grant paths that a worker asked for, submit its packet again with them in its writes. A declined packet is not offered again unchanged.',
    checks.length === 0 && 'No check runs on the merged result, so give packets checks of their own where you can.',
    checks.length > 0 && !evidence && `The merged result must pass: ${commandsOf(checks).join('; ')}.`,
    evidence
      ? "A verifier judges the goal. A plan's only packet faces that verifier and the operator's checks, so do not repeat them."
      : 'A verifier judges each packet, and then the goal.',
    phase.allowNetwork ? 'Workers have the network and may add dependencies.' : 'Workers have no network.',
    typeof phase.allowNetwork !== 'boolean' && `They can reach only: ${phase.allowNetwork.join(', ')}.`,
  ];
  return sections([
    ['', task],
    ['Criteria', criteria],
    [
      'How to plan',
      `Call submit_packets: for a small goal at once, from the map. If it cannot be done, call task_complete and say why.\n${bullets(terms)}`,
    ],
    ['Map of the workspace', map],
    ['Recent commits', commits],
    ['How the work is judged', evidence && describeRules(evidence.terms)],
    ['The checks fail before any work', evidence && describeFailingBaseline(evidence, isFirst)],
    [
      'Packets that passed before the goal changed, already in the workspace. Plan to undo what the goal no longer wants',
      describeReports(kept.filter(({ forEarlierGoal }) => forEarlierGoal)),
    ],
    [
      'Passed packets, already in the workspace. Plan only what remains',
      describeReports(kept.filter(({ forEarlierGoal }) => !forEarlierGoal)),
    ],
    [
      'The last plan did not succeed',
      setback &&
        `${setback.summary}. Find the cause first: the same packets would fail in the same way.\n${fence('setback', clip(setback.evidence, SETBACK_CHARACTERS))}`,
    ],
    [
      'Its packets that are still undone',
      unfinished.length > 0
        ? clip(unfinished.map((packet) => JSON.stringify(packet)).join('\n'), SETBACK_CHARACTERS)
        : undefined,
    ],
    ['', drafts],
  ]);
}

function describeFailingBaseline({ baseline }: Prepared, isFirst: boolean): string | undefined {
  const failure = describeBaseline({ ...baseline, results: baseline.results.map(keepEnd) })?.replace(FOREIGN_FRAME, '');
  if (failure === undefined) return undefined;
  const advice =
    'The work must make each failing test pass, unless you name it in unrelated_failures now: no later plan can. Name ' +
    'only tests that have nothing to do with the goal. The verifier and the operator see the list.';
  return isFirst && listFailureIds(baseline).length > 0
    ? `${fence('baseline', failure)}\n${advice}`
    : fence('baseline', failure);
}

/** Where each failing test has its own message, the output can only add the totals, or a later step's failure. */
function keepEnd(result: CheckResult): CheckResult {
  const { output, report, voided = [] } = result;
  const failures = report?.tests.filter(isFailure) ?? [];
  const isTold = failures.length > 0 && failures.every(({ message }) => message) && report?.faults.length === 0;
  if (!isTold || voided.length > 0 || output.length <= LAST_CHARACTERS) return result;
  return { ...result, output: output.slice(-LAST_CHARACTERS).replace(/^.*\n/, '') };
}

/** It holds nothing of the packet's siblings. */
export function packetBrief(goal: string, packet: Packet, needed: readonly Reported[], judging?: string): string {
  if (isWholeGoal(packet))
    return sections([
      ['', goal],
      ['How the work is judged', judging],
    ]);
  const { id, task, acceptance, out_of_scope, writes, checks } = packet;
  return sections([
    [`Your packet: ${id}`, task],
    ['Acceptance', bullets(acceptance)],
    ['Out of scope', bullets(out_of_scope)],
    ['You may change only', bullets(writes) || 'Nothing: this packet only reads and reports.'],
    ['Checks that must pass', bullets(checks)],
    ['How the work is judged', judging],
    ['Reports of the packets that yours builds on', describeReports(needed)],
    ['The whole goal, of which your packet may be only a part', goal],
  ]);
}

export function joinReports(reports: readonly Reported[]): string {
  return reports.map(({ id, report }) => `${id}: ${report.trim()}`).join('\n\n');
}

function describeReports(reports: readonly Reported[]): string {
  const share = Math.min(REPORT_CHARACTERS, Math.max(300, ALL_REPORTS_CHARACTERS / reports.length));
  return reports.map(({ id, report }) => fence(`packet:${id}`, clip(report, share))).join('\n');
}

function bullets(items: readonly (string | false | undefined)[]): string {
  return items.flatMap((item) => (item ? [`- ${item.trim().replaceAll('\n', '\n  ')}`] : [])).join('\n');
}
