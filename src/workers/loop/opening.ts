import type { FirstPrompt } from '../../core/results/conversation.ts';
import { firstPromptSchema } from '../../core/results/conversation.ts';
import { keys } from '../../core/steps.ts';
import { actorOf } from '../../policy/authority/grant.ts';
import { quarantineFenced } from '../../policy/injection/quarantine.ts';
import type { AgentServices } from '../services.ts';
import { type Assignment, roleStart } from './assignment.ts';
import { briefIndex, briefStatus } from './memory-brief.ts';
import { describeSupplies, systemPrompt } from './system-prompt.ts';

/** Recorded, so that a resumed conversation goes on from the very words that its turns answered. */
export function openConversation(
  services: AgentServices,
  assignment: Assignment,
  guidance: string | undefined,
): Promise<FirstPrompt> {
  const { key, role, grant, task } = assignment;
  return services.record.once(keys.opening(key), firstPromptSchema, async (step) => {
    step.emit(roleStart(assignment));
    const guided = { ...role, prompt: [role.prompt.trim(), guidance].filter(Boolean).join('\n\n') };
    const system = quarantineFenced(
      systemPrompt(guided, grant, services.checkout ? 'own' : 'shared', briefIndex(services.memory, grant)) +
        describeSupplies(services),
    );
    const status = await briefStatus(services.memory, grant);
    const scanned = quarantineFenced(status === undefined ? task : `${status}\n\n# Your task\n\n${task}`);
    const found = [...system.flagged, ...scanned.flagged];
    for (const { source, flags } of found) step.emit({ kind: 'injection_flag', ...actorOf(grant), source, flags });
    return { system: system.text, task: scanned.text, flagged: found.length > 0 };
  });
}
