/** Reads a project's files into one frozen Project. */
import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import type { Problem } from '../core/problem.ts';
import type { Project } from '../core/project.ts';
import { loadBoundary } from './boundary.ts';
import { hasErrors } from './documents/document.ts';
import { deepFreeze } from './documents/freeze.ts';
import { displayPath, followLinks } from './documents/source-file.ts';
import { loadLedger } from './ledger/ledger.ts';
import { loadCascade } from './models/cascade.ts';
import { loadModels } from './models/models.ts';
import { loadRoles } from './roles.ts';
import { loadToolSettings } from './tools/settings.ts';
import type { ProjectOutline } from './workflow/routes.ts';

export { loadApprovalPolicy } from './approval-policy.ts';
export { DEFAULT_BOUNDARY } from './boundary.ts';
export { DEFAULT_LEDGER } from './ledger/ledger.ts';
export { DEFAULT_CASCADE } from './models/cascade.ts';
export { DEFAULT_TOOL_SETTINGS } from './tools/settings.ts';
export { loadLedger, loadModels };

interface LoadedProject {
  /** Absent when any problem is an error. */
  readonly project?: Project;
  readonly problems: Problem[];
  /** As much as could be read, for checking workflows in spite of errors. */
  readonly outline: ProjectOutline;
  /** The documents that were read, as problems name them. */
  readonly files: string[];
}

export function loadProject(folder: string): LoadedProject {
  const root = followLinks(resolve(folder));
  const paths = {
    models: join(root, 'config/models.yaml'),
    cascade: join(root, 'config/cascade.yaml'),
    boundary: join(root, 'config/boundary.yaml'),
    tools: join(root, 'config/tools.yaml'),
    ledger: join(root, 'OWNERSHIP.yaml'),
  };
  const { roles, ...ofRoles } = loadRoles(root);
  const { models, ...ofModels } = loadModels(paths.models, root);
  const { cascade, ...ofCascade } = loadCascade(paths.cascade, root, ofModels.outline?.tiers);
  const { boundary, ...ofBoundary } = loadBoundary(paths.boundary, root);
  const { tools, ...ofTools } = loadToolSettings(paths.tools, root);
  const { ledger, ...ofLedger } = loadLedger(root, { file: paths.ledger, roles });

  const problems = [ofRoles, ofModels, ofCascade, ofBoundary, ofTools, ofLedger].flatMap((part) => part.problems);
  const outline = { root, roles, models: ofModels.outline, cascade: ofCascade.outline, endpoints: models };
  const read = Object.values(paths)
    .filter(existsSync)
    .concat(ofBoundary.grantsPath ?? []);
  const files = read.map((path) => displayPath(path, root));
  if (!models || !cascade || !boundary || !tools || !ledger || hasErrors(problems)) return { problems, outline, files };
  return { project: deepFreeze({ root, roles, models, cascade, boundary, ledger, tools }), problems, outline, files };
}
