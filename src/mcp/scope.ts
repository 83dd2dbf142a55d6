/** What the operator's root lets a caller start. The caller names no path, so there is none to confine. */
import fs from 'node:fs';
import { join } from 'node:path';
import { requireProject } from '../app/project/validate.ts';
import { followLinks, isAbsent, isInside, listSourceNames } from '../config/documents/source-file.ts';
import { loadUnreadable } from '../config/ignore-file.ts';
import { packagePath } from '../core/package-path.ts';
import { OperatorError } from '../core/problem.ts';
import { findRepository } from '../workspace/git/repository.ts';

/** A project takes no goals: they know nothing of its lanes, boundary and approvals, and would be a way around them. */
export type Scope = { readonly root: string; readonly home: string } & (
  | { readonly kind: 'project'; readonly workflows: readonly string[] }
  | { readonly kind: 'repository' }
);

export async function findScope(folder: string): Promise<Scope> {
  const root = followLinks(folder);
  if (!isAbsent(join(root, 'config/models.yaml')) && fs.existsSync(join(root, 'agents'))) {
    requireProject(root);
    const workflows = listSourceNames(join(root, 'workflows')).filter((name) => /\.ya?ml$/i.test(name));
    return { kind: 'project', root, home: root, workflows };
  }
  const repository = await findRepository(root);
  if (repository?.root === root) return { kind: 'repository', ...repository };
  throw new OperatorError(
    'mcp.no_root',
    repository
      ? `${root} is only part of the repository ${repository.root}, and a goal works on all of it. Give that as --root.`
      : `${root} is neither a Harnessie project nor a git repository. Name one: harnessie --root DIR mcp`,
  );
}

/** A workflow grants approvals and the network, so one that a link leads into agents' reach is not the operator's. */
export function workflowPath(root: string, name: string): string {
  const path = join('workflows', name);
  if (isInside(join(root, 'workflows'), followLinks(join(root, path)))) return path;
  throw new OperatorError('mcp.linked_workflow', `${path} is a link that leads out of workflows/, so it is not run.`);
}

/** Left to itself, `verify` would let a repository's own config/models.yaml say where the operator's key is sent. */
export function modelsToVerifyWith({ kind, root }: Scope, chosen: string | undefined): string | undefined {
  const own = join(root, 'config/models.yaml');
  if (kind === 'project') return chosen ?? own;
  if (chosen !== undefined || isAbsent(own)) return chosen;
  const message = 'The repository has a config/models.yaml, which may not choose its own judge.';
  throw new OperatorError('mcp.verify_closed', `${message} The operator can start the server with --models.`);
}

/** `verify` reads no project settings. Where they keep data from models, it would be a way around them. */
export function folderToVerify(scope: Scope): string {
  if (scope.kind === 'repository') return scope.root;
  const { boundary, cascade } = requireProject(scope.root).project;
  const workspace = join(scope.root, 'workspace');
  const guard =
    (boundary.enabled && 'its boundary is on') ||
    ([...cascade.policies.values()].some(({ contained }) => contained) && 'it has a contained policy') ||
    (hidesMore(scope.root, workspace) && 'its .harnessieignore hides more than workspace/.harnessieignore does');
  if (!guard) return workspace;
  const message = `verify is closed in this project, because ${guard}, and verify would not keep to that.`;
  throw new OperatorError('mcp.verify_closed', `${message} Start a workflow that has a gate instead.`);
}

function hidesMore(root: string, workspace: string): boolean {
  const defaults = fs.readFileSync(packagePath('templates/harnessieignore'), 'utf8').split('\n');
  const kept = new Set([...defaults, ...loadUnreadable([workspace]).patterns]);
  return loadUnreadable([root]).patterns.some((rule) => !rule.startsWith('!') && !kept.has(rule));
}
