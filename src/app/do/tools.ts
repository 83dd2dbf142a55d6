/** The tool settings of a run of `do`. The operator gives them: no tools.yaml is looked for in the repository. */
import fs from 'node:fs';
import { homedir } from 'node:os';
import { resolve } from 'node:path';
import { deepFreeze } from '../../config/documents/freeze.ts';
import { followLinks, isInside } from '../../config/documents/source-file.ts';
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

/** The paths of `--allow-read`, made absolute. */
export function resolveReadable(root: string, written: readonly string[] = []): string[] {
  const paths = written.map((each) => {
    const path = resolve(root, each);
    const refuse = (why: string): OperatorError => new OperatorError('usage', `--allow-read ${path} ${why}`);
    if (!fs.existsSync(path)) throw refuse('does not exist.');
    const real = followLinks(path);
    if ([root, homedir()].some((own) => isInside(real, followLinks(own))))
      throw refuse('would show commands all of the home folder or the repository. Name the folder that they need.');
    if (isInside(root, real)) throw refuse('lies in the repository. If git ignores it, use --include-ignored.');
    return isInside(root, path) ? real : path;
  });
  return [...new Set(paths)];
}

export function withReadable(setup: Setup, paths: readonly string[] = []): Setup {
  const { project } = setup;
  const readOnlyPaths = [...project.tools.readOnlyPaths, ...paths];
  return { ...setup, project: deepFreeze({ ...project, tools: { ...project.tools, readOnlyPaths } }) };
}
