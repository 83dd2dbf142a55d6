/** What the work is held to: criteria, a pull request's description, or only what the base did. */

import { OperatorError } from '../../core/problem.ts';
import type { Tree } from '../../core/tree.ts';
import { listCriteria } from '../../policy/verdicts/criteria.ts';
import { isDescription, type LeftOut, readDescription } from '../../policy/verdicts/description.ts';
import type { Objects } from '../../workspace/workspace.ts';
import { dropGhFields } from '../do/goal-text.ts';
import type { Source } from './inputs.ts';

/** A pull request's description has at most 65,536 characters. */
const MAX_CHARACTERS = 200_000;
const MAX_CLAIMS = 500;
const TEMPLATE = /^(?:\.github\/|docs\/)?pull_request_template(?:\.\w+|\/[^/]+)?$/i;

export interface Standard {
  readonly mode: 'criteria' | 'description' | 'review';
  /** What the verifier reads. */
  readonly text: string;
  /** Empty when the criteria are prose, and in a review. */
  readonly claims: readonly string[];
  readonly leftOut: readonly LeftOut[];
}

/** The templates are the base's, so that a change cannot declare its own claims to be boilerplate. */
export async function readTemplates(objects: Objects, base: Tree): Promise<string[]> {
  const templates: string[] = [];
  for (const [path, entry] of base.entries()) {
    if (entry.kind === 'file' && entry.size <= MAX_CHARACTERS && TEMPLATE.test(path))
      templates.push(new TextDecoder().decode(await objects.readBlob(entry.hash)));
  }
  return templates;
}

export function readStandard(source: Source | undefined, templates: readonly string[]): Standard {
  if (!source) return { mode: 'review', text: '', claims: [], leftOut: [] };
  const standard = source.text.length > MAX_CHARACTERS ? undefined : sortText(source, templates);
  if (!standard || standard.claims.length > MAX_CLAIMS) {
    const message = `The criteria exceed ${MAX_CLAIMS} claims or ${MAX_CHARACTERS} characters. Split them.`;
    throw new OperatorError('verify.input', message);
  }
  if (standard.claims.length === 0 && isBlankForm(standard.text)) {
    const only = standard.leftOut.length > 0 ? ' It holds only template items.' : '';
    const message = `${source.name} makes no claim.${only} List what must be true, one item for each claim.`;
    throw new OperatorError('verify.input', message);
  }
  return standard;
}

function sortText({ form, text: given }: Source, templates: readonly string[]): Standard {
  const text = dropGhFields(given);
  if (form === 'description' || (form === 'unknown' && (text !== given || isDescription(text))))
    return { mode: 'description', ...readDescription(text, { templates, isGuess: form === 'unknown' }) };
  return { mode: 'criteria', text, claims: listCriteria(text), leftOut: [] };
}

/** An untouched pull request template holds only comments, headings and empty items. */
function isBlankForm(text: string): boolean {
  const visible = text
    .split('<!--')
    .map((part, at) => (at > 0 && part.includes('-->') ? part.slice(part.indexOf('-->') + 3) : part))
    .join('');
  return visible.split('\n').every((line) => /^#{1,6}\s|^\d+[.)]$/.test(line.trim()) || !/[\p{L}\p{N}]/u.test(line));
}

const REASONS: Readonly<Record<LeftOut['reason'], string>> = {
  comment: 'a hidden comment',
  template: "the repository's template",
  type_of_change: 'the type of change',
  process: 'about the process',
  unticked: 'not ticked',
  reference: 'a link to an issue',
  no_statement: 'states nothing',
};

export function describeLeftOut({ text, reason }: LeftOut): string {
  return `(${REASONS[reason]}) ${text}`;
}
