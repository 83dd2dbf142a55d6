/** Checks options at run time: a misspelt ceiling from plain JavaScript must not pass for no ceiling. */
import * as z from 'zod';
import { checkSchema } from '../config/documents/schema-issues.ts';
import { oneAgent } from '../config/outside-agent.ts';
import { MOST_ATTEMPTS } from '../core/outside-agent.ts';
import type { Network } from '../core/workflow.ts';
import { MAX_HOSTS, parseHostRule } from '../policy/authority/hosts.ts';
import { HarnessieError } from './public-error.ts';
import type { VerifyOptions } from './public-options.ts';

const text = z.string().refine((value) => value.trim() !== '' && !value.includes('\0'), 'It is empty, or holds a NUL.');
const texts = z.array(text);
const callback = z.custom<(value: unknown) => unknown>((value) => typeof value === 'function', 'Expected a function.');
const signal = z.instanceof(AbortSignal).optional();
const scripted = z.strictObject({ scripted: z.looseObject({}) });
const models = z.union([text, scripted], { error: 'Expected a path, or the result of scriptedModel().' }).optional();
const env = z.custom<NodeJS.ProcessEnv>((value) => typeof value === 'object' && value !== null, 'Expected an object.');

const watching = {
  signal,
  onEvent: callback.optional(),
  env: env.optional(),
  passEnv: texts.optional(),
  setup: text.optional(),
};
const running = {
  ...watching,
  root: text,
  onStart: callback.optional(),
  approvalPolicy: text.optional(),
  plugins: texts.optional(),
};
const limits = { models, maxUsd: z.number().positive().optional(), maxTokens: z.int().positive().optional() };
const host = z.string().superRefine((entry, context) => {
  const rule = parseHostRule(entry);
  if (rule.kind === 'invalid') context.addIssue(rule.problem);
});
const commands = {
  checks: texts.optional(),
  allowNetwork: z.boolean().optional(),
  allowHosts: z.array(host).max(MAX_HOSTS).optional(),
};

const oneRun = { root: text, runId: text, env: env.optional() };
const ruling = z.strictObject({ ...oneRun, ref: text, note: z.string().optional() });

const settings = {
  ...commands,
  allowRead: texts.optional(),
  includeIgnored: texts.optional(),
  unprotect: texts.optional(),
  allowFailing: texts.optional(),
  exam: z.boolean().optional(),
  agents: z.array(oneAgent).optional(),
  bestOf: z.int().min(1).max(MOST_ATTEMPTS).optional(),
};

const SCHEMAS = {
  runWorkflow: z.strictObject({ ...running, workflow: text, goal: z.string().optional(), models: scripted.optional() }),
  runGoal: z.strictObject({
    ...running,
    ...limits,
    ...settings,
    goal: z.string(),
    from: text.optional(),
    plan: z.boolean().optional(),
    tools: text.optional(),
  }),
  resume: z.strictObject({
    ...running,
    ...limits,
    ...settings,
    runId: text,
    goal: text.optional(),
    interrupted: z.enum(['rerun', 'skip']).optional(),
  }),
  tell: z.strictObject({ root: text, runId: text, text: z.string(), env: env.optional() }),
  stop: z.strictObject({ root: text, runId: text, env: env.optional() }),
  verify: z.strictObject({
    ...watching,
    ...commands,
    models,
    workspace: text.optional(),
    claims: texts.min(1).optional(),
    description: z.string().optional(),
    base: text.optional(),
    exam: z.boolean().optional(),
    allowFailing: texts.optional(),
    unprotect: texts.optional(),
    reportDir: text.optional(),
    includeIgnored: texts.optional(),
  }),
  audit: z.union([z.strictObject({ root: text, runId: text }), z.strictObject({ reportDir: text })], {
    error: 'Give root and runId, or reportDir.',
  }),
  openPullRequest: z.strictObject({
    root: text,
    runId: text,
    env: env.optional(),
    base: text.optional(),
    remote: text.optional(),
    includeLocal: z.boolean().optional(),
    dryRun: z.boolean().optional(),
  }),
  inbox: z.strictObject({ root: text, runId: text.optional() }),
  answer: z.union(
    [
      z.strictObject({ ...oneRun, to: text, reply: z.string() }),
      z.strictObject({ ...oneRun, to: text, accept: z.literal(true) }),
    ],
    { error: 'Give root, runId and to, with either reply or accept: true.' },
  ),
  approve: ruling,
  deny: ruling,
  dismiss: z.strictObject(oneRun),
  streamEvents: z.strictObject({ root: text, runId: text, after: z.int().nonnegative().optional(), signal }),
};

export function checkOptions(name: keyof typeof SCHEMAS, options: unknown): void {
  const { issues } = checkSchema<unknown>(SCHEMAS[name], options);
  const faults = issues.map(({ path, message }) => (path.length > 0 ? `${path.join('.')}: ${message}` : message));
  if (faults.length > 0) throw new HarnessieError('usage', `${name}: ${faults.join(' ')}`);
}

export function networkOf({
  allowNetwork = false,
  allowHosts = [],
}: Pick<VerifyOptions, 'allowNetwork' | 'allowHosts'>): Network {
  if (allowHosts.length === 0) return allowNetwork;
  if (allowNetwork) throw new HarnessieError('usage', 'Give allowNetwork or allowHosts, not both.');
  return allowHosts.map((entry) => entry.trim());
}
