/** `validate`, and the same checks as the way into a run: what one accepts, the other accepts. */
import { existsSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { loadBoundary } from '../../config/boundary.ts';
import { hasErrors, readDocument } from '../../config/documents/document.ts';
import { valueAt } from '../../config/documents/schema-issues.ts';
import { displayPath, followLinks, listSourceNames } from '../../config/documents/source-file.ts';
import { quote, suggest } from '../../config/documents/suggest.ts';
import { KINDS } from '../../config/kinds.ts';
import { loadCascade } from '../../config/models/cascade.ts';
import { loadApprovalPolicy, loadLedger, loadModels, loadProject } from '../../config/project.ts';
import { loadToolSettings } from '../../config/tools/settings.ts';
import type { ProjectOutline } from '../../config/workflow/routes.ts';
import { WORKFLOW } from '../../config/workflow/schema.ts';
import { checkWorkflow, loadWorkflow } from '../../config/workflow/workflow.ts';
import { byCodePoint } from '../../core/hash.ts';
import { OperatorError, type Problem } from '../../core/problem.ts';
import type { Project } from '../../core/project.ts';
import type { Workflow } from '../../core/workflow.ts';

interface ValidateRequest {
  readonly root: string;
  /** Relative to the root. With none, every file in `workflows/` is checked. */
  readonly paths: readonly string[];
  /** Checks exactly one path against this kind's schema, and nothing else. */
  readonly kind?: string;
}

export interface Validation {
  /** True when no problem is an error. */
  readonly ok: boolean;
  readonly files: string[];
  readonly problems: Problem[];
}

function sortProblems(problems: readonly Problem[]): Problem[] {
  const distinct = new Map(problems.map((problem) => [JSON.stringify(problem), problem]));
  return [...distinct.values()].sort(
    (a, b) => byCodePoint(a.file, b.file) || a.line - b.line || a.column - b.column || byCodePoint(a.code, b.code),
  );
}

function conclude(files: readonly string[], problems: readonly Problem[]): Validation {
  return { ok: !hasErrors(problems), files: [...new Set(files)].sort(byCodePoint), problems: sortProblems(problems) };
}

function validateAs(name: string, root: string, paths: readonly string[]): Validation {
  const kind = KINDS.get(name);
  const [path] = paths;
  if (!kind) throw new OperatorError('usage', `There is no kind ${quote(name)}.${suggest(name, KINDS.keys())}`);
  if (path === undefined || paths.length > 1) {
    throw new OperatorError('usage', '--kind takes exactly one path.', {
      next: `harnessie validate --kind ${name} FILE`,
    });
  }
  const { file, problems } = readDocument(resolve(root, path), kind, { root });
  return conclude([file], problems);
}

/** The kind follows the file's name, except that a file in `workflows/` with phases is a workflow under any name. */
function checkFile(project: ProjectOutline, path: string): Problem[] {
  const { root, roles, models } = project;
  const name = basename(path);
  const checkAsWorkflow = (): Problem[] => checkWorkflow(project, path).problems;
  if (!existsSync(path)) return checkAsWorkflow();
  const isOther = /^(?:models|cascade|boundary|tools|OWNERSHIP)\.yaml$|approval|rehydration/.test(name);
  if (!isOther || (basename(dirname(path)) === 'workflows' && hasPhases(path))) return checkAsWorkflow();
  switch (name) {
    case 'models.yaml':
      return loadModels(path, root).problems;
    case 'cascade.yaml':
      return loadCascade(path, root, models?.tiers).problems;
    case 'boundary.yaml':
      return loadBoundary(path, root).problems;
    case 'tools.yaml':
      return loadToolSettings(path, root).problems;
    case 'OWNERSHIP.yaml':
      return loadLedger(root, { file: path, roles }).problems;
    default:
      return loadApprovalPolicy(path, root).problems;
  }
}

function hasPhases(path: string): boolean {
  return valueAt(readDocument(path, WORKFLOW).raw, ['phases']) !== undefined;
}

export function listWorkflows(root: string): string[] {
  const names = listSourceNames(join(root, 'workflows')).filter((name) => /\.ya?ml$/i.test(name));
  return names.map((name) => join('workflows', name));
}

/** Throws OperatorError only for a wrong use of `kind`. */
export function validateProject({ root: folder, paths, kind }: ValidateRequest): Validation {
  const root = followLinks(resolve(folder));
  if (kind !== undefined) return validateAs(kind, root, paths);
  const { outline, files, problems } = loadProject(root);
  const others = (paths.length > 0 ? paths : listWorkflows(root))
    .map((path) => resolve(root, path))
    .filter((path) => !files.includes(displayPath(path, root)));
  return conclude(
    [...files, ...others.map((path) => displayPath(path, root))],
    [...problems, ...others.flatMap((path) => checkFile(outline, path))],
  );
}

export function requireProject(root: string): { project: Project; warnings: Problem[] } {
  const { project, files, outline, problems: found } = loadProject(root);
  const problems = sortProblems(found);
  if (project) return { project, warnings: problems };
  if (files.length === 0 && outline.roles.size === 0) {
    const message = `${outline.root} is not a Harnessie project: it has no config/models.yaml.`;
    throw new OperatorError('project_missing', message, { next: 'harnessie init', problems });
  }
  throw new OperatorError('project_invalid', "The project's configuration has errors.", {
    next: 'harnessie validate',
    problems,
  });
}

export function requireWorkflow(project: Project, path: string): { workflow: Workflow; warnings: Problem[] } {
  const { workflow, problems: found } = loadWorkflow(project, path);
  const problems = sortProblems(found);
  if (workflow) return { workflow, warnings: problems };
  const word = /^[\w./-]+$/.test(path) ? path : `'${path.replaceAll("'", "'\\''")}'`;
  throw new OperatorError('workflow_invalid', `The workflow ${quote(path)} cannot be run.`, {
    next: `harnessie validate ${word}`,
    problems,
  });
}
