/** Checks what depends on the order of phases: names, placeholders and parallel groups. */
import type { Reporter } from '../documents/document.ts';
import { valueAt } from '../documents/schema-issues.ts';
import { quote, suggest } from '../documents/suggest.ts';

const PLACEHOLDER = /\{([A-Za-z][\w-]*)\}/g;

function readText(phase: unknown, key: string): string | undefined {
  const value = valueAt(phase, [key]);
  return typeof value === 'string' ? value : undefined;
}

/** It takes the phases as written, so that one with a fault elsewhere still counts for those after it. */
export function checkOrder(report: Reporter, phases: readonly unknown[]): void {
  const allNames = new Set(phases.map((phase) => readText(phase, 'name')));
  const groupOfEarlier = new Map<string, string | undefined>();
  const groups = new Set<string | undefined>();
  for (const [index, phase] of phases.entries()) {
    const at = ['phases', index];
    const group = readText(phase, 'parallel');
    if (group !== undefined && groups.has(group) && readText(phases[index - 1], 'parallel') !== group) {
      const message = `The phases of group ${quote(group)} must follow one another. Move this one, or rename its group.`;
      report.error([...at, 'parallel'], 'workflow.nonconsecutive_parallel', message);
    }
    groups.add(group);

    const used = new Set(Array.from((readText(phase, 'task') ?? '').matchAll(PLACEHOLDER), ([, name = '']) => name));
    used.delete('goal');
    for (const name of used) {
      if (!groupOfEarlier.has(name)) {
        const hint = allNames.has(name)
          ? ' That phase has not run yet.'
          : suggest(name, ['goal', ...groupOfEarlier.keys()]);
        const message = `${quote(`{${name}}`)} is neither the goal nor an earlier phase.${hint}`;
        report.error([...at, 'task'], 'workflow.unknown_placeholder', message);
      } else if (group !== undefined && groupOfEarlier.get(name) === group) {
        const message = `${quote(`{${name}}`)} stays as it is written, because that phase runs beside this one.`;
        report.warn([...at, 'task'], 'workflow.no_effect', message);
      }
    }

    const name = readText(phase, 'name');
    if (name === undefined) continue;
    if (groupOfEarlier.has(name)) {
      report.error([...at, 'name'], 'workflow.duplicate_phase', `An earlier phase is also named ${quote(name)}.`);
    }
    if (name === 'goal') {
      const message = "{goal} always means the operator's goal, so no task can use this phase's report. Rename it.";
      report.warn([...at, 'name'], 'workflow.reserved_name', message);
    }
    groupOfEarlier.set(name, group);
  }
}
