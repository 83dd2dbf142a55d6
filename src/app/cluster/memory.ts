/**
 * Project memory on many machines. A job starts from the client's copy, and every change is queued in the log and
 * made again, in the log's order, by each later job and at last by the client. Repeating one changes nothing.
 */
import fs from 'node:fs';
import { join } from 'node:path';
import type { Run } from '../../agent/run.ts';
import type { Memory } from '../../memory/memory.ts';
import type { Grant } from '../../policy/grant.ts';
import type { Recorder } from '../../store/recorder.ts';
import { memoryTools } from '../../tools/builtin/all.ts';
import type { Tool, ToolContext } from '../../tools/tool.ts';
import { forkWorkspace, openWorkspace } from '../../workspace/open.ts';
import { EMPTY_TREE } from '../../workspace/tree.ts';
import type { Objects } from '../../workspace/workspace.ts';

interface Queued extends Pick<ToolContext, 'key'> {
  readonly tool: string;
  readonly args: unknown;
  readonly grant: Pick<Grant, 'agent' | 'phase' | 'contained'>;
}

/** Gives the tree's hash, or nothing for a run that has no memory. */
export async function shareMemory({ memory }: Run, objects: Objects): Promise<string | undefined> {
  if (!memory) return undefined;
  const root = join(memory.root, 'memory');
  if (!fs.existsSync(root)) return EMPTY_TREE.hash;
  const folder = await openWorkspace({ root, objects, litter: [] });
  return (await folder.snapshot('command').finally(folder.close)).hash;
}

/** Makes the queued changes that are not in `done`. */
export async function replayMemory(record: Recorder, memory: Memory, done = new Set<string>()): Promise<void> {
  for (const step of record.state.cluster?.memoryChanges ?? []) {
    const queued = done.has(step) ? undefined : await record.recall<Queued>(step);
    done.add(step);
    const bound = memoryTools(memory)
      .find(({ name }) => name === queued?.tool)
      ?.bind(queued?.args);
    // Memory tools use nothing else of a context, and the first run has logged their events.
    const context = { grant: queued?.grant, key: queued?.key, emit: (): void => {} } as unknown as ToolContext;
    if (bound?.kind === 'bound') await bound.run(context);
  }
}

export async function openJobMemory(run: Run, tree: string): Promise<{ memory: Memory; tools: Tool[] }> {
  const { id: runId, record, objects, scratch: root, workflow } = run;
  const parallelPhases = workflow.phases.filter(({ parallel }) => parallel !== undefined).map(({ name }) => name);
  const memory = { root, runId, parallelPhases, sieve: () => record.boundary.sieve };
  await forkWorkspace({
    root: join(root, 'memory'),
    origin: run.desk.origin,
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
          const queued: Queued = { tool: tool.name, args, key, grant: { agent, phase, contained } };
          done.add(`${key}/queued`);
          await record.put(`${key}/queued`, queued, [{ kind: 'memory_queued' }]);
          return result;
        },
      };
    },
  });
  return { memory, tools: memoryTools(memory).map(queueing) };
}
