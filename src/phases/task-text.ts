import type { Phase } from '../core/workflow.ts';
import { sections } from '../gate/briefs.ts';
import { fence } from '../policy/injection/fence.ts';
import { scanForInjection } from '../policy/injection/quarantine.ts';
import type { Run } from './run.ts';

const PLACEHOLDER = /\{([A-Za-z][\w-]*)\}/g;

export function renderTask(run: Run, phase: Phase): string {
  const task = renderDemand(run, phase);
  if (phase.background === undefined) return task;
  return sections([
    ['', task],
    ['Background', phase.background],
  ]);
}

/** Fills a phase's placeholders in one pass, so that braces inside the goal or a report stay text. */
export function renderDemand({ workflow, goal, record }: Run, phase: Phase): string {
  const { phases } = record.state;
  const before = workflow.phases.slice(0, workflow.phases.indexOf(phase));
  const beside = (other: Phase): boolean => phase.parallel !== undefined && other.parallel === phase.parallel;
  const earlier = new Set(before.filter((other) => !beside(other)).map(({ name }) => name));
  return phase.task.replace(PLACEHOLDER, (placeholder, name: string) => {
    if (name === 'goal') return goal;
    const report = earlier.has(name) ? phases.get(name)?.report : undefined;
    return report === undefined ? placeholder : fenceIfFlagged(`phase:${name}`, report);
  });
}

/** Clean text is left as it is. Flagged text is fenced, and the conversation's opening then quarantines it. */
function fenceIfFlagged(source: string, text: string): string {
  return scanForInjection(text).length > 0 ? fence(source, text) : text;
}
