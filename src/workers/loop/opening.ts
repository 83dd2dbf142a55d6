import { actorOf } from '../../policy/authority/grant.ts';
import { quarantineFenced } from '../../policy/injection/quarantine.ts';
import type { Run } from '../run.ts';
import type { Assignment } from './assignment.ts';
import { briefIndex, briefStatus } from './memory-brief.ts';
import { systemPrompt } from './system-prompt.ts';

interface Opening {
  readonly system: string;
  readonly task: string;
  /** Something fenced in it looks like a prompt injection. */
  readonly flagged: boolean;
}

/** Recorded, so that a resumed conversation goes on from the very words that its turns answered. */
export function openConversation(run: Run, { key, role, grant, route, attempt, task }: Assignment): Promise<Opening> {
  return run.record.once(`${key}/opening`, async (step) => {
    const { agent, phase, packet } = grant;
    step.emit({ kind: 'role_start', agent, role_kind: role.kind, phase, packet, attempt, route });
    const system = quarantineFenced(systemPrompt(role, grant, run.checkout ? 'own' : 'shared', briefIndex(run, grant)));
    const status = await briefStatus(run, grant);
    const scanned = quarantineFenced(status === undefined ? task : `${status}\n\n# Your task\n\n${task}`);
    const found = [...system.flagged, ...scanned.flagged];
    for (const { source, flags } of found) step.emit({ kind: 'injection_flag', ...actorOf(grant), source, flags });
    return { system: system.text, task: scanned.text, flagged: found.length > 0 };
  });
}
