/** An agent's model sees marks where a file has real values, and an agent that rewrites the file writes them into it. */

import { isUtf8 } from 'node:buffer';
import { MAX_READ_BYTES } from '../../change/content.ts';
import type { ChangeServices } from '../../change/services.ts';
import type { Change, Tree } from '../../core/tree.ts';
import { keepRealValues } from '../../policy/secrets/real-values.ts';
import { applyChanges, diffTrees } from '../../workspace/tree.ts';

/** Gives each file back the values that it held. Unlike our own worker, the agent cannot be told to edit around them. */
export async function withRealValues({ objects, record }: ChangeServices, base: Tree, edited: Tree): Promise<Tree> {
  const mended: Change[] = [];
  for (const { path, before, after } of diffTrees(base, edited)) {
    if (before?.kind !== 'file' || after?.kind !== 'file' || Math.max(before.size, after.size) > MAX_READ_BYTES)
      continue;
    const written = await objects.readBlob(after.hash);
    if (!isUtf8(written)) continue;
    const original = await objects.readBlob(before.hash);
    const readFile = (): string => original.toString();
    const real = Buffer.from(keepRealValues(record.boundary.sieve, written.toString(), readFile, 'secrets'));
    if (!real.equals(written))
      mended.push({ path, after: { ...after, size: real.length, hash: await objects.writeBlob(real) } });
  }
  return applyChanges(edited, mended);
}
