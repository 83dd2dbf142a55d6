import * as z from 'zod';
import { MOST_ATTEMPTS } from '../../core/outside-agent.ts';
import { MAX_HOSTS } from '../../policy/authority/hosts.ts';
import type { DocumentKind } from '../documents/document.ts';
import { integer, nonEmpty, schemaVersion, text, uniqueList } from '../documents/fields.ts';
import { someAgents } from '../outside-agent.ts';

const name = z.string().regex(/^[A-Za-z0-9][A-Za-z0-9_-]*$/, {
  error: 'A name holds letters, digits, `_` and `-`, and starts with a letter or a digit.',
});

const MAX_CHECKS = 200;
const MAX_POSITIONS = 64;

const limit = integer(0).optional();
const blastRadius = nonEmpty(
  z.strictObject({ max_files_touched: limit, max_edits_applied: limit, max_bytes_written: limit }),
);

const verify = z.strictObject({
  max_attempts: integer(1).optional().describe('Default 3.'),
  checks: z
    .array(z.strictObject({ name, command: text }))
    .max(MAX_CHECKS)
    .optional()
    .describe('Shell commands that must all exit 0.'),
  verifier: name.optional().describe('A role in agents/verifiers/.'),
  task_class: name.optional().describe("The verifier's routing row. Default verify."),
  criteria: z
    .union([z.string(), z.array(z.string().regex(/\S/, { error: 'A criterion cannot be blank.' })).min(1)], {
      error: 'Expected text, or a list of texts.',
    })
    .optional()
    .describe('What the verifier judges. It must answer every item of a list.'),
  protect: uniqueList(text).optional().describe('Globs for files that the worker can neither change nor add.'),
  evidence: z.boolean().optional().describe('Judge each test against the old code, as `do` does.'),
  exam: z.boolean().optional().describe('With evidence: whether the verifier sets a hidden exam first. Default true.'),
  allow_failing: uniqueList(text)
    .optional()
    .describe('With evidence: parts of the names of old failures that may stay.'),
  unprotect: uniqueList(text).optional().describe('With evidence: globs for tests whose change needs no approval.'),
  memory_lint: z.boolean().optional(),
});

const NOT_ON_A_PANEL = ['verify', 'phase_type', 'parallel', 'writes'] as const;

export const phaseFields = z.strictObject({
  name,
  task: text.describe('{goal} and the {name} of an earlier phase are replaced.'),
  agent: name.optional().describe('A role in agents/. Default orchestrator.'),
  outside_agent: someAgents
    .optional()
    .describe("A preset or {command}, which works in place of Harnessie's own loop. A delegated phase takes a list."),
  task_class: name.optional().describe('A routing row of models.yaml.'),
  max_steps: integer(1).optional().describe('The most model calls of one attempt. Default 40, or 20 on a panel.'),
  consent: z.boolean().optional().describe('Whether a worker must accept before it changes anything. Default true.'),
  deny_tools: uniqueList(text).optional().describe("Tools that neither the phase's agent nor its verifier may use."),
  allow_network: z.boolean().optional(),
  allow_hosts: uniqueList(text)
    .min(1)
    .max(MAX_HOSTS)
    .optional()
    .describe('The only hosts that commands and checks can reach: example.com, "*.example.com" or example.com:8443.'),
  inject_memory_status: z.boolean().optional(),
  approve_tools: uniqueList(text).optional(),
  parallel: name.optional().describe('Consecutive phases with the same label form a group.'),
  merge: z.boolean().optional().describe('Start from the workspace, and merge the result back into it.'),
  writes: uniqueList(z.string()).optional().describe('The files, and folders ending in /, that the phase may change.'),
  blast_radius: blastRadius.optional(),
  phase_type: name.optional(),
  cascade: name.optional().describe('A policy of cascade.yaml.'),
  verify: verify.optional(),
  mode: z.enum(['adversarial', 'delegate']).optional(),
  workers: uniqueList(name)
    .refine((names) => names.length > 0, { error: 'Name at least one worker.' })
    .optional()
    .describe('The agents that packets may name. Default: every worker.'),
  worker_class: name.optional().describe("The routing row of a delegated phase's workers. Default implement."),
  max_packets: integer(1).max(1000).optional().describe('The most packets in one plan. Default 64.'),
  max_replans: integer(0).optional().describe('How often a setback goes back to the orchestrator. Default 2.'),
  best_of: integer(1)
    .max(MOST_ATTEMPTS)
    .optional()
    .describe('How many attempts at each packet run at once. Default: one for each outside agent, or 1.'),
  review_plan: z.boolean().optional().describe('Hold each plan for approve-plan.'),
  baseline: z.boolean().optional().describe('In a delegated phase: the same as verify.evidence, without an exam.'),
  positions: z
    .array(z.strictObject({ agent: name.optional(), task_class: name.optional() }))
    .min(2)
    .max(MAX_POSITIONS)
    .optional(),
  rebuttal_rounds: integer(1).optional(),
  arbitration: z.enum(['convergence', 'human']).optional(),
  arbiter: text.optional(),
});

const phase = phaseFields
  .superRefine((written, context) => {
    if (written.mode !== 'adversarial') return;
    if (!written.positions) context.addIssue({ code: 'custom', path: ['positions'] });
    for (const key of NOT_ON_A_PANEL.filter((key) => written[key] !== undefined)) {
      const message = `An adversarial phase cannot have ${key}.`;
      context.addIssue({ code: 'custom', path: [key], message, params: { keyword: 'not' } });
    }
  })
  .meta({
    anyOf: [
      { not: { required: ['mode'], properties: { mode: { const: 'adversarial' } } } },
      { required: ['positions'], properties: Object.fromEntries(NOT_ON_A_PANEL.map((key) => [key, false])) },
    ],
  });

const schema = z.strictObject({
  schema_version: schemaVersion,
  name,
  description: z.string().optional(),
  blast_radius: blastRadius.optional().describe('Limits on what the whole run may change.'),
  max_parallel: integer(1).optional().describe('How many phases of a group run at once. Default 64.'),
  phases: z.array(phase).min(1),
});

const GUARDS: ReadonlySet<string | number> = new Set([
  'verify',
  'deny_tools',
  'blast_radius',
  'writes',
  'cascade',
  'phase_type',
  'consent',
  'allow_network',
  'allow_hosts',
  'arbitration',
  'review_plan',
]);

export type WrittenPhase = z.output<typeof phaseFields>;

export const WORKFLOW: DocumentKind<z.output<typeof schema>> = {
  schema,
  isGuard: (path) =>
    path.at(-1) === 'phases' || (path.at(-1) !== 'max_attempts' && path.some((key) => GUARDS.has(key))),
};
