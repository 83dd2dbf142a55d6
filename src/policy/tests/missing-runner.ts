/** Tells a machine that lacks a test runner from work that fails its tests. */

const NOT_FOUND = [
  /^(?:.{0,200}: )?([^\s:]{1,200}): (?:command )?not found\r?$/m,
  /^(?:env|make(?:\[\d+\])?|(?:\/usr)?(?:\/bin\/)?(?:ba)?sh(?:: line \d+)?): ['‘]?([^\s:'’]{1,200})['’]?: No such file or directory\r?$/m,
  /^(?:\w+: )?command not found: (\S{1,200})\r?$/m,
];
/** From Yarn 1, pnpm, Bun and later Yarns, which look for a script of the name and then for a program. */
const NO_SCRIPT =
  /^\s?(?:(?:error|\[?ERR_PNPM_\w+\]?)\s+Command|error: Script not found|Usage Error: Couldn't find a script named) "([\w-]+)"/m;
const NO_MODULE = /^\S{1,300}: No module named '?([\w.]+)'?\r?$/m;
const MAKE_NOT_FOUND = /^make(?:\[\d+\])?: \*\*\* .{0,300}Error 127\r?$/m;

export interface FailedCheck {
  readonly command: string;
  readonly exitCode: number;
  readonly output: string;
}

/** Runners started with `python -m`. Any other missing module may be the one that the task asks for. */
const PYTHON_RUNNERS = new Set(['pytest', 'tox', 'nox', 'mypy', 'ruff', 'flake8', 'pylint', 'coverage', 'black']);

/** Any other name may be a script that the task asks for, or that the work took away. */
const NODE_RUNNERS =
  /^(jest|vitest|mocha|ava|tape?|jasmine|karma|playwright|cypress|react-scripts|c8|nyc|tsc|tsx|eslint|prettier|biome)$/;

/** The runner that a package manager was told to start, and did not find. */
function findUnknownScript(output: string): string | undefined {
  return NODE_RUNNERS.exec(NO_SCRIPT.exec(output)?.[1] ?? '')?.[0];
}

/**
 * The program that a check needs and the machine lacks. A missing script in the workspace is the worker's failure,
 * and so is a program that only the worker's own changes, `added`, call for.
 */
export function findMissingRunner({ command, exitCode, output }: FailedCheck, added: string): string | undefined {
  const module = NO_MODULE.exec(output)?.[1];
  if (module && PYTHON_RUNNERS.has(module) && command.includes(module)) return module;
  const patterns = exitCode === 127 || MAKE_NOT_FOUND.test(output) ? NOT_FOUND : [];
  const name = findUnknownScript(output) ?? patterns.map((pattern) => pattern.exec(output)?.[1]).find(Boolean);
  if (name === undefined) return undefined;
  const installed = name.startsWith('/') || !name.includes('/') || /(^|\/)(node_modules|\.?venv)\//.test(name);
  return installed && (command.includes(name) || !added.includes(name)) ? name : undefined;
}
