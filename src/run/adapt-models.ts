import type { Supervision } from './options.ts';
import type { Place } from './setup.ts';

/** The setup as this process runs it. */
export function adaptSetup<P extends Place>(setup: P, { adaptModels }: Pick<Supervision, 'adaptModels'>): P {
  return adaptModels ? { ...setup, project: { ...setup.project, models: adaptModels(setup.project.models) } } : setup;
}
