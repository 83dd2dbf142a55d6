import { resolve } from 'node:path';
import * as z from 'zod';
import type { Problem } from '../core/problem.ts';
import type { ApprovalPolicy } from '../core/project.ts';
import { type DocumentKind, hasErrors, readDocument } from './document.ts';
import { schemaVersion, text } from './fields.ts';
import { deepFreeze } from './freeze.ts';
import { salvage } from './schema-issues.ts';
import { checkToolName } from './tool-names.ts';

const rules = z.array(z.strictObject({ tool: text, phase: text.optional().describe('Default: every phase.') }));

const schema = z.strictObject({
  schema_version: schemaVersion,
  allow: rules.default([]),
  deny: rules.default([]).describe('A denial wins over any approval.'),
});

export const APPROVAL_POLICY: DocumentKind<z.output<typeof schema>> = {
  schema,
  isGuard: (path) => path[0] === 'deny' || path.at(-1) === 'phase',
};

/** Reads an approval policy or rehydration grants. Problems name the file relative to `root`. */
export function loadApprovalPolicy(file: string, root?: string): { policy?: ApprovalPolicy; problems: Problem[] } {
  const document = readDocument(resolve(file), APPROVAL_POLICY, { root });
  const { problems } = document;
  const written = document.value ?? salvage(schema, document.raw);
  if (!written) return { problems };
  for (const use of ['allow', 'deny'] as const) {
    for (const [index, { tool }] of written[use].entries()) {
      checkToolName(document, [use, index, 'tool'], 'approval.unknown_tool', tool, use);
    }
  }
  if (hasErrors(problems)) return { problems };
  return { policy: deepFreeze({ allow: written.allow, deny: written.deny }), problems };
}
