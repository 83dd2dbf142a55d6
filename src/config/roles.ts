import { join, posix } from 'node:path';
import type { RoleKind } from '../core/model.ts';
import type { Problem } from '../core/problem.ts';
import type { Role } from '../core/project.ts';
import { fileProblem, foldName, listSourceNames, readSource } from './documents/source-file.ts';
import { quote } from './documents/suggest.ts';

const FOLDERS: readonly (readonly [RoleKind, string, RegExp])[] = [
  ['orchestrator', 'agents', /^orchestrator\.md$/],
  ['worker', 'agents/workers', /\.md$/],
  ['verifier', 'agents/verifiers', /\.md$/],
];

/** A role's folder gives its kind. A role whose file is faulty is still listed, so its name is not reported too. */
export function loadRoles(root: string): { roles: Map<string, Role>; problems: Problem[] } {
  const roles = new Map<string, Role>();
  const problems: Problem[] = [];
  for (const [kind, folder, pattern] of FOLDERS) {
    for (const entry of listSourceNames(join(root, folder)).filter((name) => pattern.test(foldName(name)))) {
      const name = posix.basename(entry, '.md');
      const file = posix.join(folder, entry);
      if (!pattern.test(entry)) {
        const message = `This file is not read as a role. Rename it to ${quote(foldName(entry))}.`;
        problems.push({ ...fileProblem(file, 'roles.misnamed_file', message), severity: 'warning' });
        continue;
      }
      const other = roles.get(name);
      if (other) {
        const message = `${quote(name)} is also the name of a role of kind ${other.kind}. Rename one of the files.`;
        problems.push(fileProblem(file, 'roles.duplicate_role', message));
        continue;
      }
      const source = readSource(join(root, file), file);
      if ('problem' in source) problems.push(source.problem);
      else if (source.text.trim() === '') {
        const message = 'The prompt is empty. Describe what this role does.';
        problems.push({ ...fileProblem(file, 'roles.empty_prompt', message), severity: 'warning' });
      }
      roles.set(name, { name, kind, prompt: 'text' in source ? source.text : '' });
    }
  }
  return { roles, problems };
}
