/**
 * Project memory on many machines. A job starts from the client's copy, and every change is queued in the log and
 * made again, in the log's order, by each later job and at last by the client. Repeating one changes nothing.
 */

import fs from 'node:fs';
import { join } from 'node:path';
import type { Brief } from '../core/results/cluster.ts';
import { queuedMemorySchema } from '../core/results/cluster.ts';
import { keys } from '../core/steps.ts';
import { CONTAINED_AREA } from '../memory/area.ts';
import type { Memory } from '../memory/memory.ts';
import type { Run } from '../phases/run.ts';
import type { Recorder } from '../store/recorder.ts';
import { memoryTools } from '../tools/builtin/all.ts';
import type { Tool, ToolContext } from '../tools/tool.ts';
import { forkWorkspace, openWorkspace } from '../workspace/open.ts';
import { applyChanges, EMPTY_TREE } from '../workspace/tree.ts';
import type { Objects } from '../workspace/workspace.ts';

/** The contained area goes only to contained jobs, and stays on this machine if there are none. */
export async function shareMemory(
  run: Pick<Run, 'memory' | 'objects'>,
  objects: Objects,
  anyContained: boolean,
): Promise<Brief['memory']> {
  if (!run.memory) return undefined;
  const root = join(run.memory.root, 'memory');
  const folder = fs.existsSync(root) ? await openWorkspace({ root, objects: run.objects, litter: [] }) : undefined;
  const whole = (await folder?.snapshot('command').finally(folder.close)) ?? EMPTY_TREE;
  const shelved = [...whole.entries()].filter(([path]) => `memory/${path}/`.startsWith(`${CONTAINED_AREA}/`));
  const ordinary = applyChanges(
    whole,
    shelved.map(([path]) => ({ path })),
  );
  const contained = anyContained ? whole : ordinary;
  await objects.saveTree(ordinary);
  await objects.saveTree(contained, ordinary);
  return { ordinary: ordinary.hash, contained: contained.hash };
}

/** Makes the queued changes that are not in `done`. */
export async function replayMemory(record: Recorder, memory: Memory, done = new Set<string>()): Promise<void> {
  for (const step of record.state.cluster?.memoryChanges ?? []) {
    const queued = done.has(step) ? undefined : await record.recall(step, queuedMemorySchema);
    done.add(step);
    const bound = memoryTools(memory)
      .find(({ name }) => name === queued?.tool)
      ?.bind(queued?.args);
    // Memory tools use nothing else of a context, and the first run has logged their events.
    const context = { grant: queued?.grant, key: queued?.key, emit: (): void => {} } as unknown as ToolContext;
    if (bound?.kind === 'bound') await bound.run(context);
  }
}

/** Copies `tree` to where the job's memory lies, and gives the tools that queue their changes to it. */
export async function openJobMemory(
  { record, objects, origin }: { record: Recorder; objects: Objects; origin: string },
  memory: Memory,
  tree: string,
): Promise<Tool[]> {
  await forkWorkspace({
    root: join(memory.root, 'memory'),
    origin,
    objects,
    litter: [],
    tree: await objects.loadTree(tree),
  });
  const done = new Set<string>();
  await replayMemory(record, memory, done);
  const queueing = (tool: Tool): Tool => ({
    ...tool,
    bind(args): ReturnType<Tool['bind']> {
      const bound = tool.bind(args);
      if (bound.kind === 'refusal') return bound;
      return {
        kind: 'bound',
        async run(context): ReturnType<typeof bound.run> {
          await replayMemory(record, memory, done);
          const result = await bound.run(context);
          if (tool.effect === 'read' || result.kind === 'refusal') return result;
          const {
            key,
            grant: { agent, phase, contained },
          } = context;
          const queued = { tool: tool.name, args, key, grant: { agent, phase, contained } };
          done.add(keys.queuedMemory(key));
          await record.put(keys.queuedMemory(key), queuedMemorySchema, queued, [{ kind: 'memory_queued' }]);
          return result;
        },
      };
    },
  });
  return memoryTools(memory).map(queueing);
}
