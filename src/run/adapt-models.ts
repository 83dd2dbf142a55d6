import type { Supervision } from './options.ts';
import type { Setup } from './setup.ts';

/** The setup as this process runs it. */
export function adaptSetup(setup: Setup, { adaptModels }: Pick<Supervision, 'adaptModels'>): Setup {
  return adaptModels ? { ...setup, project: { ...setup.project, models: adaptModels(setup.project.models) } } : setup;
}
