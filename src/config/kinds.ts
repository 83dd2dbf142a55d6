/** The kinds of document that `validate` knows, each with an editor schema in schemas/. */
import { APPROVAL_POLICY } from './approval-policy.ts';
import { BOUNDARY } from './boundary.ts';
import type { DocumentKind } from './documents/document.ts';
import { OWNERSHIP } from './ledger/ledger.ts';
import { CASCADE } from './models/cascade.ts';
import { MODELS } from './models/schema.ts';
import { SCRIPT } from './models/script.ts';
import { TOOLS } from './tools/settings.ts';
import { WORKFLOW } from './workflow/schema.ts';

export const KINDS: ReadonlyMap<string, DocumentKind<unknown>> = new Map<string, DocumentKind<unknown>>([
  ['models', MODELS],
  ['cascade', CASCADE],
  ['boundary', BOUNDARY],
  ['approval-policy', APPROVAL_POLICY],
  ['ownership', OWNERSHIP],
  ['workflow', WORKFLOW],
  ['tools', TOOLS],
  ['script', SCRIPT],
]);
