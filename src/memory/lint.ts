import type { MemoryArea } from './area.ts';
import { fold } from './fact.ts';
import { listLinks } from './index-file.ts';

const STAMPS = ['source', 'verified', 'verify_by'];

/** One line for each thing wrong with an area, as far as its reader may see it. */
export function lintArea({ folder, index, facts, hidden, unread, fault }: MemoryArea): string[] {
  if (fault) return [fault];
  const links = listLinks(index);
  const linked = new Set(links.map(fold));
  const present = new Set([...facts.map(({ slug }) => fold(slug)), ...hidden, ...unread.keys()]);
  const problems = [...unread.values()];
  for (const slug of new Set(links)) {
    if (!present.has(fold(slug))) problems.push(`${folder}/MEMORY.md links to facts/${slug}.md, which does not exist`);
  }
  for (const { slug, path, fields } of facts) {
    if (!linked.has(fold(slug))) problems.push(`${path} is not in ${folder}/MEMORY.md`);
    const missing = STAMPS.filter((stamp) => !fields.get(stamp));
    if (missing.length > 0) problems.push(`${path} has no ${missing.join(', ')}`);
  }
  return problems;
}
