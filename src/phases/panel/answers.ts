/** Reads what a panellist reported. What cannot be read never counts as agreement. Pure. */
import { oneLine } from '../../core/text.ts';
import { findJsonObjects } from '../../policy/verdicts/report-json.ts';
import { type RecordedPosition, STANCES } from './record.ts';

const MAX_CHARACTERS = 500;

export type Stand = Pick<RecordedPosition, 'stance' | 'option' | 'summary'>;

export function abstention(why: string): Stand {
  return { stance: 'abstain', option: '', summary: `Counted as an abstention: ${why}.` };
}

export function readStand(report: string): Stand {
  const answers = objectsWith('stance', report);
  const last = answers.at(-1);
  const stance = typeof last?.stance === 'string' ? last.stance.trim().toLowerCase() : '';
  if (!last || !STANCES.includes(stance)) return abstention('the report holds no readable stance');
  // The text is searched, because a repeated key or a broken object hides a stance from the parser.
  const named = [...report.matchAll(/"stance"\s*:\s*"\s*(\w+)\s*"/gi)].map(([, word = '']) => word.toLowerCase());
  const options = new Set(answers.map(({ option }) => brief(option).toLowerCase()));
  if (options.size > 1 || named.some((other) => other !== stance && STANCES.includes(other)))
    return abstention('the report holds stances that conflict');
  return { stance, option: brief(last.option), summary: brief(last.summary) || 'No summary was given.' };
}

/** An empty list does not withdraw what the same report raised before it. */
export function readObjections(report: string): string[] {
  const lists = objectsWith('objections', report).map(({ objections }) => objections);
  const raised = lists.filter(Array.isArray).flat();
  const texts = raised.map((item) => brief(item) || 'An objection with no text.');
  const hidden = texts.length === 0 && /"objections"\s*:\s*\[\s*[^\s\]]/.test(report);
  if (Array.isArray(lists.at(-1)) && !hidden) return texts;
  return [...texts, `The answer holds no readable list of objections, so it counts as one: ${brief(report)}`];
}

function objectsWith(key: string, report: string): Record<string, unknown>[] {
  return findJsonObjects(report).flatMap(({ value }) => (Object.hasOwn(value, key) ? [value] : []));
}

function brief(value: unknown): string {
  if (value === undefined || value === null) return '';
  const text = typeof value === 'string' ? value : JSON.stringify(value);
  return oneLine(text).slice(0, MAX_CHARACTERS).toWellFormed();
}
