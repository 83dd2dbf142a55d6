/** Puts a run's real values back for the operator. It takes no lease and writes nothing. */
import fs from 'node:fs';
import { join } from 'node:path';
import { OperatorError } from '../../core/problem.ts';
import { rehydrate } from '../../policy/secrets/sieve.ts';
import { readView } from '../../reports/view.ts';
import { findRunHome } from '../../run/homes.ts';
import { parseMap } from '../../store/boundary.ts';
import { findRun, type RunPlaces } from '../../store/places.ts';
import { findFile, readText } from './text-file.ts';

interface Rehydrated {
  /** Null for the run's own answer or halt. */
  readonly file: string | null;
  readonly text: string;
  readonly restored: number;
  /** What looks like a placeholder but is not in this run's map. It is left as it is. */
  readonly unknown: readonly string[];
}

export async function rehydrateRun(root: string, runId: string, name?: string): Promise<Rehydrated> {
  const home = findRunHome(root, runId);
  const places = findRun(home, runId);
  const mapping = readMapping(places, runId);
  const file = name === undefined ? null : findFile(name, [root, places.folder, join(root, 'workspace')]);
  const unknown = new Set<string>();
  let restored = 0;
  const text = rehydrate(file === null ? await readOutcome(home, runId) : readText(file), (placeholder) => {
    if (mapping[placeholder] === undefined) unknown.add(placeholder);
    else restored++;
    return mapping[placeholder];
  });
  return { file, text, restored, unknown: [...unknown] };
}

function readMapping({ map }: RunPlaces, runId: string): Record<string, string> {
  const exists = fs.existsSync(map);
  const mapping = exists ? parseMap(readText(map), runId) : undefined;
  if (mapping) return mapping;
  const why = exists
    ? `${map} is damaged, or belongs to another run`
    : `${map} is missing. Either it was removed, or the run had the boundary off and so has no placeholders`;
  throw new OperatorError(
    exists ? 'rehydrate.map_damaged' : 'rehydrate.map_missing',
    `Nothing was rehydrated: ${why}.`,
    {
      next: `harnessie report ${runId}`,
    },
  );
}

async function readOutcome(home: string, runId: string): Promise<string> {
  const { status, answer, halt } = await readView(home, runId);
  if (answer !== null) return `${answer}\n`;
  if (halt && status !== 'broken') return `${[halt.summary, halt.evidence].filter(Boolean).join('\n')}\n`;
  throw new OperatorError(
    'rehydrate.no_answer',
    `Run ${runId} has no answer or halt to show (status: ${status}). Name a file to rehydrate instead.`,
    { next: `harnessie report ${runId}` },
  );
}
