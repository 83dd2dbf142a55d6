/** For runs that kept no print of their keys. Their log still says whether they met one. */
import type { LoggedEvent } from '../../core/events.ts';
import type { RunState } from '../../core/state.ts';
import { CONFIGURED_KEY } from '../../policy/secrets/find.ts';
import { listSpellings } from '../../policy/secrets/prints.ts';
import { privateFolder } from '../../store/places.ts';
import { readObjects } from '../../workspace/objects.ts';
import { diffTrees, EMPTY_TREE } from '../../workspace/tree.ts';

const MAX_SEARCHED_BYTES = 16 << 20;

export function metConfiguredKey(event: LoggedEvent): boolean {
  const isSecret = event.kind === 'secret_redacted' || event.kind === 'secret_egress_halt';
  return isSecret && Array.isArray(event.kinds) && event.kinds.includes(CONFIGURED_KEY);
}

/** A key at hand that lies in the files that the run started from is taken for the one that it met. */
export async function startedWithKey(home: string, { phases }: RunState, keys: readonly string[]): Promise<boolean> {
  const spellings = keys.flatMap(listSpellings);
  if (spellings.length === 0) return false;
  const objects = readObjects(privateFolder(home, 'objects'));
  let searched = EMPTY_TREE;
  for (const { work } of phases.values()) {
    if (!work) continue;
    const tree = await objects.loadTree(work.base);
    for (const { after } of diffTrees(searched, tree)) {
      if (after?.kind !== 'file' || after.size > MAX_SEARCHED_BYTES) continue;
      const bytes = await objects.readBlob(after.hash);
      if (spellings.some((key) => bytes.includes(key))) return true;
    }
    searched = tree;
  }
  return false;
}
