import { resolve } from 'node:path';
import * as z from 'zod';
import type { Problem } from '../core/problem.ts';
import type { Ledger, Role } from '../core/project.ts';
import { type DocumentKind, hasErrors, type Reporter, readDocument } from './document.ts';
import { mapOf, schemaVersion, text, uniqueList } from './fields.ts';
import { deepFreeze } from './freeze.ts';
import { quote, suggest } from './suggest.ts';
import type { Path } from './yaml-tree.ts';

const path = z.string().regex(/^(?![\s/])(?!(?:.*\/)?\.\.?(?:\/|$))(?!.*\s$)[^\\\r\n]+$/, {
  error: 'Write a path relative to the workspace, with forward slashes and without `.`, `..` or outer spaces.',
});
const globs = uniqueList(path);

const schema = z.strictObject({
  schema_version: schemaVersion,
  lanes: z
    .strictObject({
      operator: globs.optional().describe('No agent may write these.'),
      agent: mapOf(globs).optional().describe('Only the named agent may write these. The first match wins.'),
      collaborative: globs.optional().describe('Any agent may write these, and none claims them.'),
    })
    .optional(),
  files: mapOf(text, path).optional().describe('Each file with the agent that wrote it first.'),
});

export const OWNERSHIP: DocumentKind<z.output<typeof schema>> = { schema, isGuard: () => true };

export const DEFAULT_LEDGER: Ledger = deepFreeze({
  lanes: { operator: [], agent: new Map(), collaborative: [] },
  claims: new Map(),
});

/** A glob that looks as if it covered files, and does not, leaves them open to every agent. */
function checkGlobs(report: Reporter, at: Path, lane: readonly string[]): void {
  const severity = at[1] === 'collaborative' ? 'warn' : 'error';
  for (const [index, glob] of lane.entries()) {
    const refuse = (message: string): void => report[severity]([...at, index], 'ownership.ineffective_glob', message);
    if (glob.endsWith('/')) refuse(`This matches no file. Did you mean ${quote(`${glob}*`)}?`);
    else if (/\{[^{},]*,[^{}]*\}/.test(glob)) refuse('Braces are not special in a lane. Write one glob per choice.');
  }
}

/** An absent ledger is empty. With `roles`, the owners of lanes are checked against them. */
export function loadLedger(
  root: string,
  { file = 'OWNERSHIP.yaml', roles }: { file?: string; roles?: ReadonlyMap<string, Role> } = {},
): { ledger?: Ledger; problems: Problem[] } {
  const document = readDocument(resolve(root, file), OWNERSHIP, { root: resolve(root), optional: true });
  const { value, problems } = document;
  if (!value) return { problems };
  const lanes = { ...DEFAULT_LEDGER.lanes, ...value.lanes };
  for (const kind of ['operator', 'collaborative'] as const) checkGlobs(document, ['lanes', kind], lanes[kind]);
  for (const [owner, lane] of lanes.agent) {
    checkGlobs(document, ['lanes', 'agent', owner], lane);
    if (!roles || roles.has(owner)) continue;
    const message = `No role is named ${quote(owner)}, so no agent can write in this lane.`;
    document.warn(['lanes', 'agent', owner], 'ownership.unknown_role', message + suggest(owner, roles.keys()));
  }
  if (hasErrors(problems)) return { problems };
  return { ledger: deepFreeze({ lanes, claims: value.files ?? new Map() }), problems };
}
