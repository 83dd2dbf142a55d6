/** What a conversation is told of memory before it asks. Each reads only the areas that its own grant opens. */

import { showIndex } from '../../memory/area.ts';
import { renderDigest } from '../../memory/digest.ts';
import { dayOf } from '../../memory/fact.ts';
import type { Memory } from '../../memory/memory.ts';
import { areasFor } from '../../memory/memory.ts';
import type { Grant } from '../../policy/authority/grant.ts';
import { fence } from '../../policy/injection/fence.ts';
import { quarantine } from '../../policy/injection/quarantine.ts';
import { listRunIds } from '../../store/places.ts';
import { readRun } from '../../store/read-run.ts';

const INDEX_CHARACTERS = 4000;
const OTHER_RUNS = 5;

export function briefIndex(memory: Memory | undefined, grant: Grant): string | undefined {
  if (!memory || grant.role !== 'orchestrator') return undefined;
  // Sifted before it is cut, or half a secret would pass.
  const index = memory.sieve().sift(showIndex(areasFor(memory, grant))).text;
  if (index === '') return undefined;
  const shown = fence('memory:index', index.slice(0, INDEX_CHARACTERS).toWellFormed());
  return `# Project memory\n\n${index.length > INDEX_CHARACTERS ? 'The start of the' : 'The'} index of saved facts:\n\n${shown}`;
}

/** Read anew for each conversation of the phase, so that a retry and a verifier see what the worker has changed. */
export async function briefStatus(memory: Memory | undefined, grant: Grant): Promise<string | undefined> {
  if (!memory?.statusPhases.includes(grant.phase) || grant.packet !== undefined) return undefined;
  const others = listRunIds(memory.root).filter((other) => other !== memory.runId);
  const latest = others.slice(-OTHER_RUNS).reverse();
  const runs = await Promise.all(latest.map(async (other) => `- ${other}: ${await describeRun(memory.root, other)}`));
  const digest = renderDigest(areasFor(memory, grant), dayOf(new Date()), runs);
  return quarantine('memory:status', memory.sieve().sift(digest).text).text;
}

async function describeRun(home: string, id: string): Promise<string> {
  const stored = await readRun(home, id).catch(() => undefined);
  if (!stored || stored.chain.faults.length > 0) return 'its record does not verify';
  // A model names the packets, perhaps in contained work.
  const phases = [...stored.state.phases].filter(([name]) => !name.includes('/'));
  return phases.map(([name, { status }]) => `${name}=${status}`).join(', ') || 'no phase started';
}
