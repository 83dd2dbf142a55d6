/** The tools.yaml of a run of `do`. The operator names it: none is looked for in the repository. */
import { deepFreeze } from '../../config/documents/freeze.ts';
import { loadToolSettings } from '../../config/tools/settings.ts';
import { OperatorError } from '../../core/problem.ts';
import type { Setup } from '../../run/setup.ts';

/** Paths in the file start from the top of the repository. */
export function withToolSettings(setup: Setup, file: string | undefined): Setup {
  if (file === undefined) return setup;
  const { project, workspaceRoot, warnings } = setup;
  const { shell, litter } = project.tools;
  const { tools, problems } = loadToolSettings(file, workspaceRoot, { shell, optional: false });
  if (!tools) throw new OperatorError('tools.invalid', `${file} cannot be used.`, { problems });
  return {
    ...setup,
    project: deepFreeze({ ...project, tools: { ...tools, litter: [...litter, ...tools.litter] } }),
    warnings: [...warnings, ...problems],
  };
}
