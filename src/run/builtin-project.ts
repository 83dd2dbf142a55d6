/** The settings of a run that has no project: the shipped roles, a real shell, and nothing from the repository. */
import fs from 'node:fs';
import { deepFreeze } from '../config/documents/freeze.ts';
import { DEFAULT_BOUNDARY, DEFAULT_CASCADE, DEFAULT_LEDGER, DEFAULT_TOOL_SETTINGS } from '../config/project.ts';
import { loadRoles } from '../config/roles.ts';
import { packagePath } from '../core/package-path.ts';
import type { Guidance, Models, Project } from '../core/project.ts';

interface Extras {
  readonly guidance?: readonly Guidance[];
  readonly litter?: readonly string[];
}

export function builtinProject(home: string, models: Models, { guidance, litter = [] }: Extras = {}): Project {
  const { roles } = loadRoles(packagePath('templates/project'));
  // A project's orchestrator also writes prose plans and sums up. This one only ever makes packets.
  const prompt = fs.readFileSync(packagePath('templates/planner.md'), 'utf8');
  roles.set('orchestrator', { name: 'orchestrator', kind: 'orchestrator', prompt });
  return deepFreeze({
    root: home,
    roles,
    guidance,
    models,
    cascade: DEFAULT_CASCADE,
    boundary: DEFAULT_BOUNDARY,
    ledger: DEFAULT_LEDGER,
    tools: { ...DEFAULT_TOOL_SETTINGS, shell: { worker: 'any', verifier: 'any' }, litter: [...litter] },
  });
}
