/** A resume that changes a setting makes a new revision of the run's launch. No result of a check outlasts its revision. */
import type { ChangedSettings } from '../core/events/settings.ts';
import type { RunEvent } from '../core/events.ts';
import { OperatorError } from '../core/problem.ts';
import type { Launch } from '../core/results/launch.ts';
import { hasForeignSession } from '../core/state.ts';
import type { Recorder } from '../store/recorder.ts';
import type { ResumeOptions } from './options.ts';
import { requireSetup } from './supplies.ts';
import { mergeVariables, printVariables, recallVariables, resolveVariables } from './variables.ts';

export interface Revision {
  /** Absent until the first change. */
  readonly revision?: number;
  readonly events: readonly RunEvent[];
}

export function listSupplyChanges(options: ResumeOptions, earlier: Launch): ChangedSettings {
  const { root, runId, env, setup } = options;
  requireSetup(setup);
  const variables = mergeVariables(recallVariables(root, runId, earlier.variables), options.variables);
  // On a cluster the values are the workers' own.
  const prints = earlier.cluster ? {} : printVariables(runId, resolveVariables(variables, env));
  const differs = (name: string): boolean =>
    !earlier.variables?.includes(name) || earlier.variablePrints?.[name] !== prints[name];
  const names = variables.map(({ name }) => name).filter(differs);
  return {
    setup: setup === (earlier.setup ?? earlier.cluster?.setup) ? undefined : setup,
    env: names.length > 0 ? names : undefined,
  };
}

export function hasChanges(settings: ChangedSettings): boolean {
  return Object.values(settings).some((value) => value !== undefined);
}

export function revise(id: string, { state }: Recorder, earlier: Launch, settings: ChangedSettings): Revision {
  if (!hasChanges(settings)) return { revision: earlier.revision, events: [] };
  if (state.cluster?.open && !hasForeignSession(state)) {
    const message = `Workers still have run ${id}, and keep the settings that they were given. Stop it, then resume with the new ones.`;
    throw new OperatorError('run.busy', message, { next: `harnessie stop ${id}` });
  }
  const revision = (earlier.revision ?? 0) + 1;
  return { revision, events: [{ kind: 'settings_changed', revision, settings }] };
}
