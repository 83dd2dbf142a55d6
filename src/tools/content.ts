/** The rules that look inside a changed file, where its path alone cannot decide. */
import { type Refusal, refuse } from '../core/refusal.ts';
import type { Change, Entry } from '../core/tree.ts';
import type { Operation } from './operate.ts';

export async function judgeContent(
  { toolbox, grant }: Operation,
  { path, before, after }: Change,
): Promise<Refusal | undefined> {
  const text = async (entry: Entry | undefined): Promise<string | undefined> =>
    entry?.kind === 'file' ? (await toolbox.objects.readBlob(entry.hash)).toString() : undefined;
  for (const { parts } of grant.role === 'worker' ? grant.protect : []) {
    if (!parts?.applies(path)) continue;
    // A link would let an unprotected file supply the protected part.
    const touched = after?.kind === 'link' ? 'its kind' : parts.judge(path, await text(before), await text(after));
    if (touched)
      return refuse(
        'protected_path',
        `${JSON.stringify(path)} decides how your work is tested, and you changed ${touched}.`,
      );
  }
  return undefined;
}
