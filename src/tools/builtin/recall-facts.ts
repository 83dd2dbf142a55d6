import * as z from 'zod';
import { clip } from '../../core/clip.ts';
import { dayOf, type Fact, isDue } from '../../memory/fact.ts';
import { type Memory, shelvesFor } from '../../memory/memory.ts';
import { rankFacts } from '../../memory/search.ts';
import { defineTool, EVERY_ROLE, output, type Tool } from '../tool.ts';

const MAX_FACTS = 10;
/** Holds any one fact that `save_fact` takes. */
const MAX_CHARACTERS = 24_000;

export function recallFactsTool(memory: Memory): Tool {
  return defineTool({
    name: 'recall_facts',
    description: 'Read facts that earlier work saved about this project, best match first. They can be out of date.',
    effect: 'read',
    roles: EVERY_ROLE,
    schema: z.strictObject({ query: z.string().max(500).describe('Keywords or a slug. Empty matches every fact.') }),
    run({ query }, { grant }) {
      const shelves = shelvesFor(memory, grant);
      const facts = shelves.flatMap((shelf) => shelf.facts);
      const found = rankFacts(facts, query);
      const parts: string[] = [];
      let room = MAX_CHARACTERS;
      for (const fact of found.slice(0, MAX_FACTS)) {
        const text = showFact(fact);
        if (text.length > room && parts.length > 0) break;
        // Sifted before it is cut, or half a secret would pass.
        parts.push(text.length > room ? clip(memory.sieve().sift(text).text, room) : text);
        room -= text.length;
      }
      if (found.length > parts.length) parts.push(`[${found.length - parts.length} more match. Narrow the query.]`);
      if (found.length === 0) parts.push(`No fact matches. Memory holds ${facts.length}.`);
      if (shelves.some(({ fault, unread }) => fault || unread.size > 0)) parts.push('[Part of memory is unreadable.]');
      return output(parts.join('\n\n'));
    },
  });
}

/** The body is indented, so that it cannot pose as another fact with stamps of its choosing. */
function showFact(fact: Fact): string {
  const { slug, title, fields, body } = fact;
  const stamps = ['type', 'source', 'verified', 'verify_by'].map((name) => `${name}: ${fields.get(name) || 'missing'}`);
  const due = isDue(fact, dayOf(new Date())) ? ' (due: check it before you rely on it)' : '';
  return `# ${title}\nslug: ${slug}\n${stamps.join('\n')}${due}\n\n${body.replace(/^(?=.)/gm, '  ')}`;
}
