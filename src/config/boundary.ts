import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import * as z from 'zod';
import type { Problem } from '../core/problem.ts';
import type { BoundarySettings } from '../core/project.ts';
import { loadApprovalPolicy } from './approval-policy.ts';
import { type DocumentKind, hasErrors, readDocument } from './documents/document.ts';
import { schemaVersion, text } from './documents/fields.ts';
import { deepFreeze } from './documents/freeze.ts';

const DEFAULT_GRANTS = 'config/rehydration-grants.yaml';

const schema = z.strictObject({
  schema_version: schemaVersion,
  enabled: z.boolean().default(false),
  include_contextual: z.boolean().default(false),
  allow: z.array(text).default([]).describe('Exact values that may reach a model, or *@domain for its addresses.'),
  rehydration_grants: text.optional().describe(`Relative to the project root. Default ${DEFAULT_GRANTS}.`),
});

export const BOUNDARY: DocumentKind<z.output<typeof schema>> = { schema, isGuard: () => true };

export const DEFAULT_BOUNDARY: BoundarySettings = deepFreeze({
  enabled: false,
  includeContextual: false,
  rehydration: { allow: [], deny: [] },
  allow: [],
});

/** `grantsPath` is the grants file, where one was read. Without one, nothing is rehydrated. */
export function loadBoundary(
  path: string,
  root: string,
): { boundary?: BoundarySettings; grantsPath?: string; problems: Problem[] } {
  const document = readDocument(path, BOUNDARY, { root, optional: true });
  if (!document.value) return { problems: document.problems };
  const { enabled, allow, include_contextual: includeContextual, rehydration_grants: named } = document.value;
  if (includeContextual && !enabled) {
    document.warn(['include_contextual'], 'boundary.no_effect', 'Nothing is filtered until you set enabled: true.');
  }
  const grantsPath = resolve(root, named ?? DEFAULT_GRANTS);
  const isWanted = enabled || named !== undefined;
  const grants = isWanted && existsSync(grantsPath) ? loadApprovalPolicy(grantsPath, root) : undefined;
  if (enabled && !grants && named !== undefined && named !== DEFAULT_GRANTS) {
    document.warn(['rehydration_grants'], 'boundary.no_effect', 'This file does not exist, so no tool has a grant.');
  }
  const problems = [...document.problems, ...(grants?.problems ?? [])];
  const boundary = { enabled, includeContextual, allow, rehydration: grants?.policy ?? DEFAULT_BOUNDARY.rehydration };
  return { boundary: hasErrors(problems) ? undefined : boundary, grantsPath: grants && grantsPath, problems };
}
