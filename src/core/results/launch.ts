/** What a run was started with. It is recorded, so that resume needs only the run's id. It holds no key. */

import * as z from 'zod';
import { texts } from './common.ts';
import { followUpSchema } from './follow-up.ts';

export const keyPrintsSchema = z
  .array(z.object({ length: z.number(), hint: z.number(), salt: z.string(), sha256: z.string() }))
  .readonly();

const clusterChoice = z.object({
  address: z.string(),
  namespace: z.string().optional(),
  taskQueue: z.string(),
  containedQueue: z.string().optional(),
  leaseSeconds: z.number(),
  /** Where a launch from replay version 1 has its set-up command. */
  setup: z.string().optional(),
});
/** Where a run's jobs go. */
export type ClusterChoice = z.infer<typeof clusterChoice>;

const admitted = z.object({ name: z.string(), tools: texts, contract_sha256: z.string() });
const plugin = admitted.extend({ version: z.string(), entry_point: z.string(), trust: z.string() });
const server = admitted.extend({
  transport: z.enum(['stdio', 'http']),
  read_only: texts,
  flagged: texts,
  target_sha256: z.string(),
});

const outsideAgent = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('preset'), name: z.string() }),
  z.object({ kind: z.literal('command'), command: z.string() }),
]);

const anyLaunch = z.object({
  /** The workflow's path, or for a run without a file, its name. */
  workflow: z.string(),
  goal: z.string(),
  approvalPolicy: z.string().optional(),
  cluster: clusterChoice.optional(),
  /** The names that `--env` gave. */
  variables: texts.optional(),
  variablePrints: z.record(z.string(), z.string()).optional(),
  /** How many resumes have changed a setting. */
  revision: z.number().optional(),
  setup: z.string().optional(),
  plugins: z.array(plugin).readonly().optional(),
  servers: z.array(server).readonly().optional(),
  /** Of every configured key that the run has had, so that its readers withhold them too. */
  keyPrints: keyPrintsSchema.optional(),
});

const workflowLaunch = anyLaunch.extend({ kind: z.literal('workflow'), scripted: z.boolean().optional() });

const doLaunch = anyLaunch.extend({
  kind: z.literal('do'),
  /** The top of the checkout that it started in. */
  root: z.string(),
  imported: z.object({
    head: z.string(),
    base: z.string(),
    uncommitted: texts,
    carried: z.array(z.object({ path: z.string(), mode: z.string(), commit: z.string().optional() })).readonly(),
    leftOut: texts,
    nested: texts,
    included: texts.optional(),
    filters: z.object({ all: texts, working: texts, refused: texts }).optional(),
    encrypted: texts.optional(),
    litter: texts,
  }),
  /** The name of the commit that it was told to start from. */
  ref: z.string().optional(),
  /** The branch that the work is for, which a follow-up takes from the run before it. */
  startedOn: z.string().optional(),
  /** If it starts from another commit: the tree that the checkout's dependencies and builds were made for. */
  installedFor: z.string().optional(),
  followUp: followUpSchema.optional(),
  checks: texts,
  /** The checks that were found, if none were given. */
  detected: texts.optional(),
  /** A test for which no command was found. Only a goal that reads as a question starts with one. */
  unrunTest: z.string().optional(),
  plan: z.boolean().default(true),
  reviewPlan: z.boolean(),
  agents: z.array(outsideAgent).readonly().optional(),
  bestOf: z.number().optional(),
  allowNetwork: z.union([z.boolean(), texts]),
  allowRead: texts.optional(),
  unprotect: texts,
  allowFailing: texts.default([]),
  exam: z.boolean().default(true),
  uncommitted: z.enum(['include', 'ignore']).optional(),
  maxParallel: z.number().optional(),
  models: z.object({
    file: z.string().optional(),
    model: z.string().optional(),
    baseUrl: z.string().optional(),
    provider: z.string().optional(),
    apiKeyEnv: z.string().optional(),
    vendors: texts.optional(),
    toolCalls: z.boolean().optional(),
    maxUsd: z.number().optional(),
    maxTokens: z.number().optional(),
  }),
  /** Where the models came from, so that a resume cannot silently send the code elsewhere. */
  modelSource: z.string(),
  /** The path of its tools.yaml. A resume reads it again. */
  tools: z.string().optional(),
});
export type DoLaunch = z.infer<typeof doLaunch>;

/** A launch from replay version 1 has no tag. */
function addKind(stored: unknown): unknown {
  if (typeof stored !== 'object' || stored === null) return stored;
  return { kind: 'imported' in stored ? 'do' : 'workflow', ...stored };
}

export const launchSchema = z.preprocess(addKind, z.discriminatedUnion('kind', [workflowLaunch, doLaunch]));
export type Launch = z.infer<typeof launchSchema>;
