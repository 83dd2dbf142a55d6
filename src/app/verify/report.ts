/** The report of `verify`, as data and in its three formats. Whatever a model, a file or a command wrote stays text. */
import type { Claim, Regression, Verdict } from '../../core/verdict.ts';
import { fenced, printable, spanned } from '../../reports/markdown.ts';
import { describeLeftOut, type Standard } from './claims.ts';
import { type BaseEvidence, describeGap, describeShownBy, listEvidence, type ShownBy } from './evidence.ts';

export const OUTCOMES = {
  verified: { word: 'VERIFIED', exit: 0 },
  failed: { word: 'FAILED', exit: 1 },
  cannot_verify: { word: 'CANNOT VERIFY', exit: 2 },
} as const;

export interface CheckRow {
  readonly name: string;
  readonly command: string;
  /** With `error` the machine was at fault. */
  readonly status: 'passed' | 'failed' | 'error' | 'not_run';
  readonly exit_code: number | null;
  readonly output: string;
  readonly proof: string | null;
}

export interface ClaimRow {
  readonly claim: string;
  /** `not_judged`: the verifier was not asked. `in_whole`: it gave one answer to all the claims. */
  readonly status: Claim['status'] | 'unanswered' | 'not_judged' | 'in_whole';
  readonly evidence: string;
  /** With a base, for a claim that the verifier found met. */
  readonly shown_by?: ShownBy;
}

/** What was found out. */
export interface Findings {
  readonly status: keyof typeof OUTCOMES;
  readonly summary: string;
  readonly detail: string;
  readonly checks: readonly CheckRow[];
  readonly base_checks: readonly CheckRow[];
  readonly verdict: Verdict['form'] | null;
  readonly claims: readonly ClaimRow[];
  readonly regressions: readonly Regression[];
  /** It passed, but no check or probe is known to run the changed code. */
  readonly unverified: boolean;
  /** Null without a base, or if the checks did not finish. */
  readonly evidence: BaseEvidence | null;
  readonly notes: readonly string[];
}

/** `report.json`. */
export interface VerifyReport extends Findings {
  readonly verify_report_version: 1;
  readonly run_id: string;
  readonly exit_code: number;
  readonly generated: string;
  readonly workspace: string;
  readonly tree: string;
  readonly mode: Standard['mode'];
  /** Both are null in a review. */
  readonly criteria: string | null;
  readonly criteria_sha256: string | null;
  /** The parts of a description that were not taken as claims. */
  readonly left_out: Standard['leftOut'];
  readonly git_rev: string | null;
  readonly base: string | null;
  readonly verifier_model: string | null;
  readonly checks_network: boolean;
  /** Present when the checks could reach only these. */
  readonly checks_hosts?: readonly string[];
  readonly spent_usd: number;
  readonly spent_tokens: number;
  /** The verifier has no price, so `spent_usd` is only the least that it cost. */
  readonly cost_unknown: boolean;
}

const CHECK_LABELS = { passed: 'PASS', failed: 'FAIL', error: 'ERROR', not_run: 'NOT RUN' };
const WHOLE = 'The verifier gave one answer to the criteria as a whole, not one to each claim.';

export function renderReports(report: VerifyReport): [name: string, content: string][] {
  return [
    ['report.json', `${JSON.stringify(report, null, 2)}\n`],
    ['junit.xml', renderJunit(report)],
    ['report.md', renderMarkdown(report)],
  ];
}

/** A plain value stands bare, as scripts that read the report expect. Any other is a code span. */
function inline(raw: string): string {
  const text = printable(raw).replace(/\s/g, ' ');
  const isPlain = /^(?:[\p{L}\p{N} /.,:()$=-]|(?<=[\p{L}\p{N}])_(?=[\p{L}\p{N}]))*$/u.test(text);
  return isPlain ? text : spanned(text);
}

function renderMarkdown(report: VerifyReport): string {
  const facts = {
    generated: report.generated,
    workspace: report.workspace,
    criteria: report.criteria,
    criteria_sha256: report.criteria_sha256,
    git_rev: report.git_rev,
    base: report.base,
    'verifier model': report.verifier_model ?? 'none',
    'checks network': report.checks_network ? 'allowed' : 'denied',
    'checks hosts': report.checks_hosts?.join(', '),
    spent: `${describeCost(report)}, ${report.spent_tokens} tokens`,
    'exit code': String(report.exit_code),
  };
  const bullets = Object.entries(facts).flatMap(([name, value]) => (value ? [`- ${name}: ${inline(value)}`] : []));
  const onBase = [
    '## Checks on the base',
    'The work is compared with these.',
    ...report.base_checks.flatMap(describeCheck),
  ];
  const evidence = fenced(listEvidence(report).join('\n\n'));
  const leftOut = fenced(report.left_out.map(describeLeftOut).join('\n'));
  const gap = report.unverified ? ` (${describeGap(report.evidence)})` : '';
  const blocks = [
    `# Verification report: ${OUTCOMES[report.status].word}${gap}`,
    bullets.join('\n'),
    fenced([report.summary, report.detail, ...report.notes.map((note) => `Note: ${note}`)].filter(Boolean).join('\n')),
    evidence && `## Evidence\n\n${evidence}`,
    '## Deterministic checks',
    ...(report.checks.length > 0 ? report.checks.flatMap(describeCheck) : ['None was given or found.']),
    ...(report.base_checks.length > 0 ? onBase : []),
    describeJudgment(report),
    ...report.claims.flatMap(({ claim, status, evidence, shown_by: shownBy }, at) => [
      `### [${status.replace('_', ' ').toUpperCase()}] claim ${at + 1}`,
      fenced(claim),
      evidence && `Evidence:\n\n${fenced(evidence)}`,
      shownBy && fenced(describeShownBy(shownBy)),
    ]),
    leftOut && `## Left out of the claims\n\nNobody judged these parts of the description.\n\n${leftOut}`,
  ];
  return `${blocks.filter(Boolean).join('\n\n')}\n`;
}

function describeJudgment({ mode, verdict }: VerifyReport): string {
  if (mode === 'review') return '';
  if (verdict === null) return '## Verifier judgment\n\nThere is none.';
  return verdict === 'whole' ? `## Verifier judgment\n\n${WHOLE}` : '## Verifier judgment';
}

function describeCost({ spent_usd: usd, cost_unknown: unknown }: VerifyReport): string {
  const known = `$${usd.toFixed(4)}`;
  if (!unknown) return known;
  return usd > 0 ? `cost unknown (at least ${known})` : 'cost unknown';
}

function describeCheck({ name, command, status, exit_code: code, output, proof }: CheckRow): string[] {
  return [
    `### [${CHECK_LABELS[status]}] ${name}`,
    fenced(`$ ${command}\n${output}`),
    [code !== null && `Exit code ${code}.`, proof && `Full output: ${proof}`].filter(Boolean).join(' '),
  ];
}

type Mark = 'failure' | 'error' | 'skipped' | undefined;
interface Case {
  readonly name: string;
  readonly mark: Mark;
  readonly message: string;
  readonly text: string;
}

const MARKS: Readonly<Record<string, Mark>> = {
  failed: 'failure',
  unmet: 'failure',
  error: 'error',
  unverifiable: 'error',
  unanswered: 'error',
  cannot_verify: 'error',
  not_run: 'skipped',
  not_judged: 'skipped',
  in_whole: 'skipped',
  unverified: 'skipped',
};

/** The case `outcome` keeps a reader of this file alone from taking skipped cases for a pass. */
function renderJunit(report: VerifyReport): string {
  const { status, summary, detail, checks, claims, unverified } = report;
  const toCase = (name: string, message: string, text: string): Case => ({ name, mark: MARKS[message], message, text });
  const suites = {
    checks: checks.map((check) => toCase(check.name, check.status, `$ ${check.command}\n${check.output}`)),
    claims: claims.map(({ claim, status, evidence, shown_by: shownBy }, at) =>
      toCase(`claim ${at + 1}: ${claim}`, status, shownBy ? `${evidence}\n${describeShownBy(shownBy)}` : evidence),
    ),
    verify: [
      toCase('outcome', status, [summary, detail, ...listEvidence(report)].join('\n')),
      ...report.left_out.map((part, at) => toCase(`left out ${at + 1}`, 'not_judged', describeLeftOut(part))),
      ...(unverified ? [toCase('evidence', 'unverified', summary)] : []),
    ],
  };
  const lines = Object.entries(suites).flatMap(([suite, cases]) => [
    `  <testsuite name="${suite}" ${tally(cases)}>`,
    ...cases.map(({ name, mark, message, text }) => {
      const body = mark
        ? `<${mark} message="${message}">${xml(text)}</${mark}>`
        : `<system-out>${xml(text)}</system-out>`;
      return `    <testcase classname="${suite}" name="${xml(name.replace(/\s+/g, ' '))}">${body}</testcase>`;
    }),
    '  </testsuite>',
  ]);
  const open = `<testsuites name="harnessie verify" ${tally(Object.values(suites).flat())}>`;
  return ['<?xml version="1.0" encoding="UTF-8"?>', open, ...lines, '</testsuites>', ''].join('\n');
}

function tally(cases: readonly Case[]): string {
  const count = (mark: Mark): number => cases.filter((each) => each.mark === mark).length;
  return `tests="${cases.length}" failures="${count('failure')}" errors="${count('error')}" skipped="${count('skipped')}"`;
}

function xml(text: string): string {
  return printable(text).replace(/[<>&"]/g, (character) => `&#${character.charCodeAt(0)};`);
}
