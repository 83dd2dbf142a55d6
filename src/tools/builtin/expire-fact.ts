import * as z from 'zod';
import { oneLine } from '../../core/text.ts';
import { expireFact } from '../../memory/change.ts';
import { type Memory, refuseSecrets, writerFor } from '../../memory/memory.ts';
import { defineTool, output, type Tool } from '../tool.ts';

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
