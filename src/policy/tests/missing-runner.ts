/** Tells a machine that lacks a test runner from work that fails its tests. */

const NOT_FOUND = [
  /^(?:.{0,200}: )?([^\s:]{1,200}): (?:command )?not found\r?$/m,
  /^(?:env|make(?:\[\d+\])?|(?:\/usr)?(?:\/bin\/)?(?:ba)?sh(?:: line \d+)?): ['‘]?([^\s:'’]{1,200})['’]?: No such file or directory\r?$/m,
];
const NO_MODULE = /^\S{1,300}: No module named '?([\w.]+)'?\r?$/m;
const MAKE_NOT_FOUND = /^make(?:\[\d+\])?: \*\*\* .{0,300}Error 127\r?$/m;

export interface FailedCheck {
  readonly command: string;
  readonly exitCode: number;
  readonly output: string;
}

/** Runners started with `python -m`. Any other missing module may be the one that the task asks for. */
const PYTHON_RUNNERS = new Set(['pytest', 'tox', 'nox', 'mypy', 'ruff', 'flake8', 'pylint', 'coverage', 'black']);

/**
 * The program that a check needs and the machine lacks. A missing script in the workspace is the worker's failure,
 * and so is a program that only the worker's own changes, `added`, call for.
 */
export function findMissingRunner({ command, exitCode, output }: FailedCheck, added: string): string | undefined {
  const module = NO_MODULE.exec(output)?.[1];
  if (module && PYTHON_RUNNERS.has(module) && command.includes(module)) return module;
  if (exitCode !== 127 && !MAKE_NOT_FOUND.test(output)) return undefined;
  const name = NOT_FOUND.map((pattern) => pattern.exec(output)?.[1]).find(Boolean);
  if (name === undefined) return undefined;
  const installed = name.startsWith('/') || !name.includes('/') || /(^|\/)(node_modules|\.?venv)\//.test(name);
  return installed && (command.includes(name) || !added.includes(name)) ? name : undefined;
}
