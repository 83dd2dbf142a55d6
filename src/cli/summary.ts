/** The summary that `do`, `run`, `resume` and `report` print. */

import { headlineOf } from '../core/headline.ts';
import { withPasteable } from '../reports/pasteable.ts';
import type { PacketReport, PhaseReport } from '../reports/report.ts';
import { toReport } from '../reports/report.ts';
import { describePolicy } from '../reports/routing.ts';
import type { RunView } from '../reports/view.ts';
import { brief, cost, counted, dollars, grouped } from '../reports/wording.ts';
import type { Answer, Context } from './answer.ts';
import { describeBestOf } from './best-of-summary.ts';
import { describeBranch, describeResult } from './do-summary.ts';
import { block, type Line, toned } from './terminal.ts';
import { showPath } from './wording.ts';

const EVIDENCE_LINES = 20;
const EVIDENCE_WIDTH = 400;

export function answerReport(report: RunView, context: Context, exit: number): Answer {
  const view = withPasteable(report, context);
  return { exit, data: toReport(view), lines: describeReport(view, context) };
}

function describeReport(report: RunView, context: Context): Line[] {
  const width = Math.max(0, ...report.phases.map(({ name }) => name.length));
  const { seq, sha256 } = report.log_head;
  return [
    toned('strong', `Run ${report.run_id}${report.workflow ? ` (${report.workflow})` : ''}: ${report.result}`),
    ...(report.goal ? [`  Goal: ${brief(headlineOf(report.goal))}`] : []),
    ...report.messages.map(
      ({ text, heard }) => `  You said${heard ? '' : ', and no agent has heard it yet'}: ${brief(text)}`,
    ),
    ...report.phases.flatMap((phase) => [
      describePhase(phase, width),
      ...describeRouting(phase),
      ...describePackets(phase),
    ]),
    ...describeOutsideAgents(report),
    ...describeBestOf(report, context),
    ...describeResult(report),
    `  Spent: ${describeSpend(report)}`,
    ...describeCache(report),
    toned('quiet', `  Log head: event ${seq}, ${sha256}${report.sealed ? '' : ' (unsealed)'}`),
    '',
    ...describeOutcome(report),
    ...describeDelivery(report, context),
  ];
}

function describeDelivery(report: RunView, { pasteable }: Context): Line[] {
  const { repository, status, halt, run_id } = report;
  if (!repository) return [];
  if (status === 'answered')
    return ['', toned('warn', '! This is only an answer. Nothing was changed or verified, and no branch was made.')];
  if (status === 'passed') return describeBranch(report);
  return halt ? [pasteable(`  No branch was made. See the work so far: harnessie diff ${run_id}`)] : [];
}

function describeOutsideAgents({ attempts }: RunView): Line[] {
  const programs = attempts.flatMap(({ program }) => program ?? []);
  return [...new Set(programs)].map(
    (name) =>
      `  Agent "${brief(name, 60)}" made ${counted(programs.filter((each) => each === name).length, 'attempt')}`,
  );
}

function describeRouting({ routing }: PhaseReport): Line[] {
  if (!routing) return [];
  return [...(routing.policy ? [describePolicy(routing)] : []), ...routing.moves].map((line) =>
    toned('quiet', `      ${line}`),
  );
}

function describePackets({ packets, status, shown, assurance }: PhaseReport): Line[] {
  const width = Math.max(0, ...packets.map(({ id }) => id.length));
  return packets.map((packet) => {
    const id = packet.id.padEnd(width);
    if (!packet.delivered && packet.handed_to.length > 0)
      return toned('quiet', `      · ${id}  handed its edits on to ${packet.handed_to.join(', ')}`);
    if (status === 'passed' && !packet.delivered) return toned('quiet', `      · ${id}  is not part of the result`);
    if (packet.assurance?.unverified) return toned('warn', `      ! ${id}  passed, unverified`);
    // A plan's only packet had the phase's gate, which the line above describes.
    const isWhole = shown !== null && packet.assurance?.tree === assurance?.tree && packets.length === 1;
    if (packet.status === 'passed')
      return toned('good', `      ✓ ${id}  passed${isWhole ? describeAttempt(packet) : describeAssurance(packet)}`);
    if (packet.asked_for_paths) return `      · ${id}  asked for more paths`;
    if (packet.status === 'needs_approval') return toned('warn', `      ! ${id}  needs approval`);
    return packet.status.startsWith('needs_')
      ? toned('bad', `      ✗ ${id}  did not pass`)
      : `      · ${id}  ${packet.status}`;
  });
}

function describePhase(phase: PhaseReport, width: number): Line {
  const name = phase.name.padEnd(width);
  if (phase.status === 'passed') {
    if (phase.unverified) return toned('warn', `  ! ${name}  passed, unverified`);
    return toned('good', `  ✓ ${name}  passed${describeAssurance(phase)}`);
  }
  const waiting = ['not_reached', 'running', 'interrupted', 'untrusted', 'answered'].includes(phase.status);
  return waiting ? `  · ${name}  ${phase.status.replace('_', ' ')}` : toned('bad', `  ✗ ${name}  ${phase.status}`);
}

function describeAttempt({ assurance }: PhaseReport | PacketReport): string {
  return assurance && assurance.attempts > 1 ? ` on attempt ${assurance.attempts}` : '';
}

function describeAssurance(judged: PhaseReport | PacketReport): string {
  const { assurance, claims } = judged;
  if (!assurance) return '';
  const { checks, verdict } = assurance;
  const verifier =
    verdict === 'claims'
      ? `the verifier found ${claims.length > 0 ? counted(claims.length, 'claim') : 'every claim'} met`
      : 'the verifier gave one answer to all the criteria';
  const parts = [checks > 0 ? `${counted(checks, 'check')} passed` : 'no checks', verdict ? verifier : 'no verifier'];
  return `${describeAttempt(judged)}: ${parts.join(', ')}`;
}

function describeSpend({ spend }: RunView): string {
  const ceiling = spend.max_usd === null || spend.cost_unknown ? '' : ` of ${dollars(spend.max_usd)}`;
  const usd = cost(spend.usd, spend.cost_unknown) + ceiling;
  const tokens = grouped(spend.tokens) + (spend.max_tokens === null ? '' : ` of ${grouped(spend.max_tokens)}`);
  return `${usd}, ${tokens} tokens${spend.estimated ? ' (partly estimated)' : ''}`;
}

function describeCache({ spend }: RunView): Line[] {
  const { read_tokens: read, written_tokens: written, saved_usd: saved } = spend.cache;
  if (read + written === 0) return [];
  const effect = saved === 0 ? '' : `, ${dollars(Math.abs(saved))} ${saved > 0 ? 'saved' : 'extra'}`;
  return [`  Cache: ${grouped(read)} tokens read, ${grouped(written)} written${effect}`];
}

function describeOutcome(report: RunView): Line[] {
  const { ending, next } = report;
  if (ending)
    return [
      report.status === 'interrupted' ? toned('warn', `! ${ending.cause}`) : ending.cause,
      `  ${ending.advice}: ${next}`,
    ];
  switch (report.status) {
    case 'passed':
      return report.answer ? [toned('strong', 'Answer:'), ...block(report.answer, '  ')] : ['The run gave no report.'];
    case 'answered':
      return [toned('strong', 'Answer:'), ...block(report.answer ?? '', '  ')];
    case 'broken':
      return [
        toned('bad', '✗ THE LOG IS BROKEN. Nothing that it says about this run can be trusted.'),
        ...report.faults.slice(0, 5).map((fault) => `    ${fault}`),
        `  See every fault: ${report.next}`,
      ];
    default:
      return describeHalt(report);
  }
}

function describeHalt({ halt, next }: RunView): Line[] {
  if (!halt) return [];
  const evidence = halt.evidence ? block(halt.evidence, '    ') : [];
  const cut = evidence.length - EVIDENCE_LINES;
  return [
    toned('bad', `✗ ${halt.summary.includes(halt.phase) ? '' : `${halt.phase}: `}${halt.summary}`),
    ...(cut > 0 ? [toned('quiet', `    [${counted(cut, 'earlier line')} left out]`)] : []),
    ...evidence
      .slice(-EVIDENCE_LINES)
      .map((line) => (line.length > EVIDENCE_WIDTH ? `${line.slice(0, EVIDENCE_WIDTH)}…` : line)),
    ...(halt.proof ? [`  Full output: ${showPath(halt.proof)}`] : []),
    ...block(`${halt.remedy.replace(/\.$/, '')}, then: ${next}`, '  '),
  ];
}
