import { resolve } from 'node:path';
import * as z from 'zod';
import type { Problem } from '../core/problem.ts';
import type { ApprovalPolicy } from '../core/project.ts';
import { type DocumentKind, hasErrors, readDocument } from './documents/document.ts';
import { schemaVersion, text } from './documents/fields.ts';
import { deepFreeze } from './documents/freeze.ts';
import { salvage } from './documents/schema-issues.ts';
import { readSource } from './documents/source-file.ts';
import { findClosest } from './documents/suggest.ts';
import { checkToolName, TOOL_NAMES, widenDenials } from './tools/names.ts';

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
  const deny = written.deny.flatMap((rule) => widenDenials([rule.tool]).map((tool) => ({ ...rule, tool })));
  return { policy: deepFreeze({ allow: written.allow, deny }), problems };
}

/** The built-in tools that a file names or misspells anywhere, for when it cannot be read as a policy. */
export function listNamedTools(file: string): string[] | undefined {
  const source = readSource(file, file);
  if ('problem' in source) return undefined;
  const words = [...new Set(source.text.match(/\w[\w-]*/g))];
  return widenDenials(words.flatMap((word) => findClosest(word, TOOL_NAMES) ?? []));
}
