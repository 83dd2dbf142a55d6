/** The tag around the operator's messages. Whatever else an agent is shown has it escaped, so nothing can pass for one. */

import { dropColour } from '../../core/colour.ts';
import { findFenced, lookalikesOf } from './fence.ts';

export const OPERATOR_TAG = 'harnessie-operator';
const LOOKALIKE = lookalikesOf(OPERATOR_TAG);

export function escapeOperatorTag(text: string): string {
  return text.replace(LOOKALIKE, '&lt;');
}

export function markAsOperator(text: string): string {
  return `<${OPERATOR_TAG}>\n${escapeOperatorTag(dropColour(text))}\n</${OPERATOR_TAG}>`;
}

/** A message without what it quotes of a model. */
export function ownWords(text: string): string {
  return findFenced(text).reduceRight((rest, { start, end }) => rest.slice(0, start) + rest.slice(end), text);
}
