/** What the gate tells a worker that calls no tools: the goal, and one failure. */

import { type Halt, isHalt } from '../core/halt.ts';
import type { Role } from '../core/project.ts';
import type { Rejected } from '../core/results/gate.ts';
import { isFailure } from '../core/test-status.ts';
import type { AgentServices } from '../workers/services.ts';
import type { PlainTask } from '../workers/text/prompts.ts';
import type { Terms } from './judge.ts';
import { commandsOf, type EvidenceTerms, runBaseline } from './rows.ts';
import { describeFailures } from './test-results.ts';

export async function toPlainTask(
  services: AgentServices,
  { role, goal, terms }: { role: Role; goal: string; terms: Terms },
  failure: Rejected | undefined,
): Promise<PlainTask | Halt> {
  if (role.kind === 'verifier') return { kind: 'verdict', goal, tests: 'none', weakening: [] };
  const evidence = terms.evidence?.terms;
  const before = evidence ? await describeOldFailures(services, evidence) : '';
  if (isHalt(before)) return before;
  const checks = [before, ...commandsOf([...terms.checks, ...(evidence?.checks ?? [])])].join('\n');
  const task = { kind: 'edit', goal, checks } as const;
  if (failure) {
    const text = failure.source === 'checks' ? failure.evidence : `${failure.summary}\n${failure.evidence}`;
    return { ...task, failure: { when: 'last_attempt', text } };
  }
  return before ? { ...task, failure: { when: 'before_work', text: before } } : task;
}

/** Without those that are excused, which the worker is to leave alone. */
async function describeOldFailures(services: AgentServices, terms: EvidenceTerms): Promise<string | Halt> {
  const baseline = await runBaseline(services, terms);
  if (isHalt(baseline)) return baseline;
  const excused = new Set(terms.excuses.map(({ id }) => id));
  const accounts = baseline.results.flatMap((result) => {
    const failing = result.report?.tests.filter(isFailure).map(({ id }) => id) ?? [];
    const ids = failing.filter((id) => !excused.has(id));
    return result.passed || (failing.length > 0 && ids.length === 0) ? [] : [describeFailures(result, ids)];
  });
  return accounts.join('\n\n');
}
