/** The words that the gate hands to a verifier and to a retry. Whatever a model or a command wrote is fenced. */

import { clip } from '../core/clip.ts';
import { showColour } from '../core/colour.ts';
import type { CheckResult } from '../core/results/gate.ts';
import { fence } from '../policy/injection/fence.ts';

export const LOGGED_EVIDENCE_CHARACTERS = 4000;
const FAILURE_CHARACTERS = 12_000;
const PASSED_CHECK_CHARACTERS = 3000;
const REPORT_CHARACTERS = 20_000;

export interface Evidence {
  readonly task: string;
  readonly criteria: string;
  /** The items of `criteria`, where it is a list. */
  readonly claims: readonly string[];
  readonly diff?: string;
  /** What commands wrote in dependency folders. */
  readonly outsideDiff?: string;
  /** Skips added and tests removed. */
  readonly weakening: readonly string[];
  readonly checks: readonly CheckResult[];
  /** What the tests showed, in the harness's words. */
  readonly findings?: string;
  /** The probes and their results, already fenced. */
  readonly exam?: string;
  readonly report?: string;
}

export function verifierBrief({
  task,
  criteria,
  claims,
  diff,
  outsideDiff,
  weakening,
  checks,
  findings,
  exam,
  report,
}: Evidence): string {
  const results = checks.map((check) => describeCheck(check, PASSED_CHECK_CHARACTERS));
  return sections([
    ['', 'Judge whether the work in the workspace does this task and meets its criteria.'],
    ['Task', task],
    ['Criteria', criteria.trim() || 'The task is done, as it is written.'],
    ['Checks', results.join('\n\n') || 'No checks were run.'],
    ['What the tests show', findings && fence('tests', clip(findings, FAILURE_CHARACTERS))],
    ['The exam', exam],
    ['Changes', diff === '' ? 'No file changed.' : diff && fence('diff', showColour(diff))],
    [
      'Changes to installed dependencies',
      outsideDiff &&
        'The diff leaves these out. An install is fine. Work that passes only because a dependency was patched is not.\n' +
          fence('commands', clip(outsideDiff, FAILURE_CHARACTERS)),
    ],
    ['The tests may have been weakened', weakening.length > 0 ? fence('scan', weakening.join('\n')) : undefined],
    ["The worker's report", report === undefined ? undefined : fence('worker', clip(report, REPORT_CHARACTERS))],
    [
      'Your verdict',
      claims.length > 0
        ? `Call submit_verdict with exactly ${claims.length} claims, one for each of these, in this order:\n${numbered(claims)}`
        : 'Call submit_verdict with one claim for each thing that the criteria ask.',
    ],
  ]);
}

export function retryBrief(task: string, failure: { summary: string; evidence: string }): string {
  return sections([
    ['', task],
    [
      'The last attempt did not pass',
      `Its changes are still in the workspace. Find the cause and mend it: ${failure.summary}. Your report must describe the whole change, and not only this repair.\n\n` +
        fence('failure', clip(failure.evidence, FAILURE_CHARACTERS)),
    ],
  ]);
}

/** For a task whose earlier conversation cannot be replayed. */
export function continuedBrief(task: string, outsideCalls: readonly string[]): string {
  const calls = outsideCalls.length > 0 ? fence('calls', clip(outsideCalls.join('\n'), FAILURE_CHARACTERS)) : undefined;
  return sections([
    ['', task],
    ['This task was begun earlier', 'The workspace holds the work so far. Look at it first, and do only what is left.'],
    ['These calls were already made, and reached beyond the workspace. Do not repeat their effects', calls],
  ]);
}

export function smallerBrief(retry: string): string {
  return sections([
    ['', retry],
    [
      'Reduce the scope',
      'This is the last attempt, and the whole task has proved too much. Take on a smaller task: the largest part ' +
        'that you can finish and check. Undo what is half done. End your report with "Left out:" and a list of all that you did not do.',
    ],
  ]);
}

export function reofferBrief(task: string, objection: string): string {
  return sections([
    ['', task],
    [
      'This task is offered once more',
      'It was declined, with the counter-proposal below. Take that route if it meets the task and its criteria, which ' +
        `stand as they are. If you decline again, the operator decides.\n\n${fence('decline', objection)}`,
    ],
  ]);
}

/** The failed checks share the room that a retry has for them. */
export function describeFailedChecks(failed: readonly CheckResult[]): string {
  const share = Math.floor(FAILURE_CHARACTERS / failed.length) - 200;
  return failed
    .map(
      ({ command, exitCode, output }) =>
        `$ ${command} (exit ${exitCode})\n${clip(output.trimEnd(), Math.max(share, 400))}`,
    )
    .join('\n\n');
}

function describeCheck({ name, command, passed, output }: CheckResult, limit: number): string {
  return `${name} (${command}): ${passed ? 'passed' : 'failed'}\n${fence(`check:${name}`, clip(output, limit))}`;
}

export function numbered(items: readonly string[]): string {
  return items.map((item, at) => `${at + 1}. ${item}`).join('\n');
}

export function sections(parts: readonly (readonly [heading: string, body: string | undefined])[]): string {
  return parts
    .flatMap(([heading, body]) => (body ? [heading ? `## ${heading}\n\n${body.trim()}` : body.trim()] : []))
    .join('\n\n');
}
