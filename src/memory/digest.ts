import { type MemoryArea, showIndex } from './area.ts';
import { isDue } from './fact.ts';

const MAX_INDEX_LINES = 300;
const MAX_DUE_FACTS = 200;
const MAX_LINE_CHARACTERS = 1000;

/** The state of memory, in the same words for the same files and day. `runs` has a line for each other run. */
export function renderDigest(areas: readonly MemoryArea[], today: string, runs: readonly string[]): string {
  const due = areas
    .flatMap(({ facts }) => facts.filter((fact) => isDue(fact, today)))
    .map(({ slug, fields, title }) => `- ${slug} (verify_by ${fields.get('verify_by') || 'missing'}): ${title}`);
  const index = showIndex(areas);
  const faults = areas.flatMap(({ fault, unread }) => [fault, ...unread.values()]).filter((each) => each !== undefined);
  const sections = [
    `# Memory status on ${today}`,
    `## Index\n\n${firstLines(index ? index.split('\n') : [], MAX_INDEX_LINES)}`,
    `## Facts due for another look\n\n${firstLines(due, MAX_DUE_FACTS)}`,
  ];
  if (faults.length > 0) sections.push(`## Could not be read\n\n${firstLines(faults, MAX_DUE_FACTS)}`);
  sections.push(`## Other runs, latest first\n\n${firstLines(runs, runs.length)}`);
  return sections.join('\n\n');
}

/** Lines are left out whole: a cut could leave part of a secret that no pattern knows. */
export function firstLines(lines: readonly string[], limit: number): string {
  const shown = lines.slice(0, limit).map((line) => (line.length > MAX_LINE_CHARACTERS ? '[a very long line]' : line));
  if (lines.length > limit) shown.push(`[${lines.length - limit} more lines are left out]`);
  return shown.join('\n') || 'None.';
}
