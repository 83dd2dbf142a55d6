/** The words about an exam: for the examiner, for the verifier, and for the operator's proof. */

import { clip } from '../core/clip.ts';
import { hasColour } from '../core/colour.ts';
import type { ShellPolicy } from '../core/project.ts';
import { EARLIER_CLAIM, type Exam, type Probe, type ProbeResult } from '../core/results/exam.ts';
import type { Withdrawal } from '../core/verdict.ts';
import type { Check } from '../core/workflow.ts';
import { fence } from '../policy/injection/fence.ts';
import { numbered, sections } from './briefs.ts';

/** The failed probes share it, because a verifier's task cannot be compacted. */
const FAILED_PROBES_CHARACTERS = 24_000;
const PASSED_PROBE_CHARACTERS = 800;
const SHORTEST_PART = 200;

interface Setting {
  readonly goal: string;
  readonly background?: string;
  readonly claims: readonly string[];
  readonly checks: readonly Check[];
  readonly shell: ShellPolicy;
  readonly map?: string;
}

export function examinerBrief({ goal, background, claims, checks, shell, map }: Setting): string {
  const commands = checks.map(({ command }) => `$ ${command}`).join('\n');
  return sections([
    ['', 'Set the exam for this goal.'],
    ['Goal', goal],
    ['Background', background],
    ['Map of the workspace', map],
    ['Checks', commands && `These run on the work in any case. They show how it is built and run.\n\n${commands}`],
    [
      'Commands',
      shell === 'any'
        ? undefined
        : `A probe starts one of ${shell.join(', ')}, with no shell: no pipes, && or redirection. Put any steps in a script under files.`,
    ],
    [
      'Your exam',
      claims.length > 0
        ? `The operator has given the claims. Call submit_exam with probes for them, by these numbers:\n${numbered(claims)}`
        : undefined,
    ],
  ]);
}

/** An exam as one tree took it. */
export interface Sitting {
  readonly exam: Exam;
  readonly results: readonly ProbeResult[];
  readonly withdrawn: readonly Withdrawal[];
}

/** An examiner's claims are fixed for the whole run, so a wrong one would refuse all honest work, and a missing one would excuse its absence. */
export const CLAIMS_SERVE_THE_TASK = `A model drew the claims below from the task, and the task comes first. Where a claim asks for more than the task does, judge it only as far as the task goes, and say so. If the work leaves out a part of the task that no claim covers, mark the nearest claim unmet, and name that part.`;

const PROBES = `The harness ran these probes, which were written before the work and hidden from the worker. One that passes is good evidence for its claim.`;

const RULING = `A probe that fails blocks the work unless you withdraw it, so rule on each. Work out from the goal what it should print. If the work is at fault, mark the claim unmet. If the probe is at fault, because its expectation is wrong or it demands what the goal leaves open, list it under withdrawn with your reason. That the tests pass is no reason. To withdraw a probe whose basis is old, quote the words of the goal that allow the change. A guess never blocks: take it as a hint of where to look.`;

const SECRECY = `The worker will read your evidence and regressions. Describe the fault there in general terms, or with an example of your own. Never give a probe's command, inputs, expectation or output.`;

export function describeSitting(sitting: Sitting): string | undefined {
  if (sitting.exam.probes.length === 0) return undefined;
  const failed = sitting.results.filter(({ passed }) => !passed).length;
  const share = Math.max(PASSED_PROBE_CHARACTERS, Math.floor(FAILED_PROBES_CHARACTERS / Math.max(1, failed)));
  const probes = listProbes(sitting, (parts, passed) => {
    const each = Math.floor((passed ? PASSED_PROBE_CHARACTERS : share) / parts.length);
    return parts.map((part) => clip(part, Math.max(SHORTEST_PART, each)));
  });
  const rules = failed > 0 ? [PROBES, RULING, SECRECY] : [PROBES, SECRECY];
  return [...rules, ...probes.map(({ heading, body }) => `${heading}\n${fence('probe', body)}`)].join('\n\n');
}

export function renderExamProof(sitting: Sitting): string {
  const { claims, dropped } = sitting.exam;
  return `${[
    `Claims:\n${numbered(claims)}`,
    ...listProbes(sitting, (parts) => parts).map(({ heading, body }) => `${heading}\n${body}`),
    ...dropped.map(({ claim, command, reason }) => `Dropped (claim ${claim}): ${reason}\n$ ${command}`),
  ].join('\n\n')}\n`;
}

function listProbes(
  { exam, results, withdrawn }: Sitting,
  fit: (parts: string[], passed: boolean) => string[],
): { heading: string; body: string }[] {
  return exam.probes.map((probe, at) => {
    const result = results.find((each) => each.probe === at + 1);
    const withdrawal = withdrawn.find((each) => each.probe === at + 1);
    const passed = result?.passed === true;
    const history = `${probe.passedBefore ? 'passed' : 'failed'} on the old code, ${passed ? 'passes' : 'FAILS'} now`;
    const parts = fit(describeProbe(probe, result), passed);
    if (withdrawal) parts.push(`Withdrawn: ${withdrawal.reason}`);
    const owner = probe.claim === EARLIER_CLAIM ? 'from an earlier run' : `claim ${probe.claim}`;
    return {
      heading: `Probe ${at + 1} (${owner}, basis ${probe.basis}): ${history}${withdrawal ? ', and is withdrawn' : ''}`,
      body: parts.join('\n'),
    };
  });
}

function describeProbe({ command, expect, files = {}, guards }: Probe, result: ProbeResult | undefined): string[] {
  const parts = Object.entries(files).map(([path, text]) => `File ${path}:\n${text}`);
  if (guards !== undefined) parts.unshift(`It guards: ${guards}`);
  parts.push(`$ ${command}`, `Expected: ${expect}`);
  if (!result || result.passed) return parts;
  parts.push(`Printed: ${result.output}`, result.timedOut ? 'It ran out of time.' : `Exit code: ${result.exitCode}`);
  if (hasColour(result.output + expect)) parts.push('Colour codes were compared too, and are not shown here.');
  if (result.errors.trim()) parts.push(`Standard error: ${result.errors.trim()}`);
  return parts;
}
