import { resolve } from 'node:path';
import * as z from 'zod';
import type { Problem } from '../../core/problem.ts';
import type { Ledger, Role } from '../../core/project.ts';
import { LEDGER_PATH } from '../../policy/authority/ownership.ts';
import { type DocumentKind, hasErrors, type Reporter, readDocument } from '../documents/document.ts';
import { mapOf, schemaVersion, text, uniqueList } from '../documents/fields.ts';
import { deepFreeze } from '../documents/freeze.ts';
import { checkSchema } from '../documents/schema-issues.ts';
import { readSource } from '../documents/source-file.ts';
import { quote, suggest } from '../documents/suggest.ts';
import { type Path, parseTree } from '../documents/yaml-tree.ts';
import { scanClaims } from './text.ts';

export const LEDGER_FILE = 'OWNERSHIP.yaml';

const path = z.string().regex(LEDGER_PATH, {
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
    else if (/\{[^{},]*,[^{}]*\}/.test(glob)) refuse('Braces are not special in this lane. Write one glob per choice.');
  }
}

type Roles = ReadonlyMap<string, Role>;

/** Claims are keyed by their NFC spelling. Of two spellings of one path, the first holds. */
function buildLedger(value: z.output<typeof schema>, report: Reporter, roles?: Roles): Ledger {
  const lanes = { ...DEFAULT_LEDGER.lanes, ...value.lanes };
  checkGlobs(report, ['lanes', 'collaborative'], lanes.collaborative);
  for (const [owner, lane] of lanes.agent) {
    checkGlobs(report, ['lanes', 'agent', owner], lane);
    if (!roles || roles.has(owner)) continue;
    const message = `No role is named ${quote(owner)}, so no agent can write in this lane.`;
    report.warn(['lanes', 'agent', owner], 'ownership.unknown_role', message + suggest(owner, roles.keys()));
  }
  const claims = new Map<string, string>();
  for (const [written, owner] of value.files ?? []) {
    const key = written.normalize('NFC');
    if (!claims.has(key)) claims.set(key, owner);
  }
  return deepFreeze({ lanes, claims });
}

/** Keeps a plain block of claims away from the YAML parser. It tells whether there are problems, but not where. */
function skim(text: string, roles?: Roles): { ledger?: Ledger; hasWarnings: boolean } {
  const block = scanClaims(text);
  const { root, duplicates, faults, slips } = parseTree(
    block ? `${text.slice(0, block.start)}files: {}${text.slice(block.end)}` : text,
  );
  const { value } = checkSchema(schema, root.value ?? {});
  const found = {
    error: faults.length > 0 || duplicates.some(({ differs }) => differs) || slips.some(({ isWord }) => isWord),
    warn: duplicates.length + slips.length > 0,
  };
  const isMisread = block && (root.children?.get('files')?.keyOffset !== block.start || text[root.offset] === '{');
  if (!value || isMisread) return { hasWarnings: false };
  const note = (severity: keyof Reporter) => (): void => {
    found[severity] = true;
  };
  const files = block?.claims ?? value.files;
  const ledger = buildLedger({ ...value, files }, { error: note('error'), warn: note('warn') }, roles);
  return { ledger: found.error ? undefined : ledger, hasWarnings: found.warn };
}

/** Gives nothing for an invalid text, whose problems `loadLedger` names. */
export function parseLedger(text: string): Ledger | undefined {
  return skim(text.replace(/^\ufeff/, '').replace(/\r\n?/g, '\n')).ledger;
}

/** An absent ledger is empty. With `roles`, the owners of lanes are checked against them. */
export function loadLedger(
  root: string,
  { file = LEDGER_FILE, roles }: { file?: string; roles?: Roles } = {},
): { ledger?: Ledger; problems: Problem[] } {
  const source = readSource(resolve(root, file), file);
  const skimmed = 'text' in source ? skim(source.text, roles) : undefined;
  if (skimmed?.ledger && !skimmed.hasWarnings) return { ledger: skimmed.ledger, problems: [] };
  const document = readDocument(resolve(root, file), OWNERSHIP, { root: resolve(root), optional: true });
  const { value, problems } = document;
  if (skimmed?.ledger && !value) {
    const message = 'This ledger has a doubtful lane or a repeated key, and too many claims to say where.';
    return { ledger: skimmed.ledger, problems: problems.map((each) => ({ ...each, severity: 'warning', message })) };
  }
  const ledger = value && buildLedger(value, document, roles);
  return ledger && !hasErrors(problems) ? { ledger, problems } : { problems };
}
