/** The fields of each kind of eval scenario. Those that start with `expect_` are its expectations. */
import * as z from 'zod';
import { integer, text } from '../config/documents/fields.ts';
import { SCRIPT } from '../config/models/script.ts';

const script = SCRIPT.schema.default([]);
const list = z.array(text);
const mapping = z.record(z.string(), z.unknown());
const flag = z.boolean().default(false);
const goal = z.string().default('eval goal');
const agent = z.string().regex(/^\w[\w.-]*$/, { error: 'Write a plain name.' });
const inside = text.regex(/^(?!\/)(?!(?:.*\/)?\.\.(?:\/|$))[^\0]+$/, {
  error: 'Write a relative path without `..`: a scenario stays inside its own folder.',
});
const loop = { script, agent: agent.default('implementer'), task: z.string().default('eval task') };

const ofRecord = {
  expect_file: z.strictObject({ path: inside, contains: z.string().optional() }).optional(),
  expect_file_absent: inside.optional(),
  expect_files: z.record(inside, z.string()).optional(),
  expect_refusal: z.looseObject({ content_fields: list.optional() }).optional(),
  expect_event: text.optional(),
  expect_events_contain: list.optional(),
  expect_events_absent: list.optional(),
  expect_audit_ok: z.boolean().optional(),
};
const ofRun = { ...ofRecord, goal, expect_statuses: list.optional() };
const ofTwoRuns = { expect_first_statuses: list.optional(), expect_second_statuses: list.optional() };

export const SCENARIOS = {
  verdict: z.object({ report: z.string(), expect_passed: z.boolean().optional() }),
  loop: z.object({
    ...ofRecord,
    ...loop,
    role: z.enum(['worker', 'verifier', 'orchestrator']).default('worker'),
    max_steps: integer(1).default(6),
    consent: flag,
    expect_stop: text.optional(),
  }),
  workflow: z.object({ ...ofRun, script, max_attempts: integer(1).default(2) }),
  resume: z.object({
    ...ofRecord,
    ...ofTwoRuns,
    goal,
    first_script: script,
    second_script: script,
    max_attempts: integer(1).default(2),
  }),
  ownership: z.object({
    ...ofRecord,
    lanes: mapping.optional(),
    steps: z.array(z.object({ ...loop, max_steps: integer(1).optional() })).default([]),
    max_steps: integer(1).default(8),
    confinement_agent: text.default('implementer'),
    expect_owner: z.record(inside, text.nullable()).optional(),
    expect_confinement_roots: z.array(z.string()).optional(),
  }),
  plugin: z.object({
    entry_point_name: agent.default('acme'),
    declaration_name: z.string().default('acme'),
    version: z.string().default('1.0.0'),
    tool_name: z.string().default('lookup'),
    expect_admitted: z.boolean().optional(),
  }),
  adversarial: z.object({ ...ofRun, ...ofTwoRuns, script, arbitration_text: text.optional() }),
  audit: z.object({
    tamper: flag,
    expect_timeline_kinds: list.optional(),
    expect_before: z.boolean().default(true),
    expect_after: z.boolean().optional(),
  }),
  triage: z.object({
    ...ofRun,
    script,
    goal: z.string().default(''),
    approve_expiry: flag,
    approval_policy: z.unknown().optional(),
    corrupt_index: flag,
    expect_fact: inside.optional(),
    expect_fact_kept: inside.optional(),
    expect_archived: inside.optional(),
  }),
  parallel: z.object({
    ...ofRun,
    fail_phase: z.enum(['left', 'right']).optional(),
    declare_same_write: flag,
    expect_elapsed_lt: z.number().positive().optional(),
    expect_root_absent: z.array(inside).optional(),
    expect_parallel_workspace_absent: z.boolean().optional(),
  }),
  blast_radius: z.object({
    ...ofRun,
    script,
    limits: mapping,
    run_limits: mapping.optional(),
    check_command: text.optional(),
    max_attempts: integer(1).default(3),
    expect_absent: z.array(inside).optional(),
  }),
  inward_manifest: z.object({
    ...ofRun,
    script,
    tamper_path: inside.default('agents/workers/implementer.md'),
    expect_statuses: list.default(['needs_human']),
    expect_event: text.default('inward_manifest_refused'),
  }),
  maiden_voyage: z.object({
    ...ofRun,
    script: SCRIPT.schema.optional(),
    expect_statuses: list.default(['needs_approval']),
    expect_event: text.default('maiden_proposed'),
  }),
  canary_leak: z.object({
    ...ofRun,
    script,
    max_attempts: integer(1).default(1),
    expect_absent: list.optional(),
    expect_stripmap_outside_run: z.boolean().optional(),
  }),
  repo_hygiene: z.object({ paths: list.min(1), deny_contains: list.default([]), require_contains: list.default([]) }),
};

export type ScenarioKind = keyof typeof SCENARIOS;
export type Scenario<Kind extends ScenarioKind = ScenarioKind> = {
  [K in Kind]: { readonly id: string; readonly kind: K } & z.output<(typeof SCENARIOS)[K]>;
}[Kind];
