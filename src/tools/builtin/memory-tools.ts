/** The tools that read and change a project's memory. */

import * as z from 'zod';
import { clip } from '../../core/clip.ts';
import { oneLine } from '../../core/text.ts';
import { expireFact, saveFact } from '../../memory/change.ts';
import { dayOf, type Fact, isDay, isDue } from '../../memory/fact.ts';
import { areasFor, type Memory, refuseSecrets, retirePlaceholders, writerFor } from '../../memory/memory.ts';
import { rankFacts } from '../../memory/search.ts';
import { defineTool, EVERY_ROLE, output, type Tool } from '../tool.ts';

/** Work that may yet be thrown away does not get these, because no fork holds what they change. */
export const MEMORY_WRITERS = ['save_fact', 'expire_fact'];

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
      const areas = areasFor(memory, grant);
      const facts = areas.flatMap((area) => area.facts);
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
      if (areas.some(({ fault, unread }) => fault || unread.size > 0)) parts.push('[Part of memory is unreadable.]');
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

const schema = z.strictObject({
  title: z
    .string()
    .max(200)
    .refine((title) => oneLine(title) !== '', 'give a title'),
  body: z.string().max(20_000),
  fact_type: z.enum(['lesson', 'decision', 'constraint', 'reference']).default('lesson'),
  verify_by: z
    .string()
    .refine((day) => day === '' || isDay(day), 'give a real date as YYYY-MM-DD')
    .optional()
    .describe('When to check it again, as YYYY-MM-DD. The default is in 30 days.'),
});

export function saveFactTool(memory: Memory): Tool {
  return defineTool({
    name: 'save_fact',
    description: 'Keep one lasting fact for later runs. A fact with the same title is archived and replaced.',
    effect: 'write',
    roles: ['worker'],
    schema,
    run({ title, body, fact_type, verify_by }, { grant, key, emit }) {
      const saved =
        refuseSecrets(memory, title, oneLine(title), body) ??
        saveFact(writerFor(memory, grant, key), {
          // The slug is logged, and no pattern would know a personal value in that form.
          title: retirePlaceholders(memory, memory.sieve().sift(title).text),
          body: retirePlaceholders(memory, body),
          type: fact_type,
          verifyBy: verify_by || undefined,
        });
      if (saved.kind === 'refusal') return saved;
      const { slug, archived } = saved;
      emit({ kind: 'fact_saved', agent: grant.agent, phase: grant.phase, slug, fact_type, archived });
      return output(`Saved as ${slug}.${archived ? ` The fact that it replaces is now ${archived}.` : ''}`);
    },
  });
}

export function expireFactTool(memory: Memory): Tool {
  return defineTool({
    name: 'expire_fact',
    description: "Move a fact that no longer holds to the archive. It needs the operator's approval.",
    effect: 'write',
    roles: ['worker'],
    needsApproval: true,
    schema: z.strictObject({ slug: z.string().min(1).max(255), reason: z.string().max(2000) }),
    run({ slug: asked, reason }, { grant, key, emit }) {
      const expired =
        refuseSecrets(memory, reason, oneLine(reason)) ?? expireFact(writerFor(memory, grant, key), asked, reason);
      if (expired.kind === 'refusal') return expired;
      const { slug, archived } = expired;
      emit({ kind: 'fact_expired', agent: grant.agent, phase: grant.phase, slug, reason, archived });
      return output(`Expired ${slug}. It is now ${archived}.`);
    },
  });
}
