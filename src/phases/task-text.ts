import type { Run } from '../agent/run.ts';
import type { Phase } from '../core/workflow.ts';

const PLACEHOLDER = /\{([A-Za-z][\w-]*)\}/g;

/** Fills a phase's placeholders in one pass, so that braces inside the goal or a report stay text. */
export function renderTask({ workflow, goal, record }: Run, phase: Phase): string {
  const earlier = new Set(workflow.phases.slice(0, workflow.phases.indexOf(phase)).map(({ name }) => name));
  return phase.task.replace(PLACEHOLDER, (placeholder, name: string) => {
    if (name === 'goal') return goal;
    return earlier.has(name) ? (record.state.phases.get(name)?.report ?? placeholder) : placeholder;
  });
}
