/**
 * Dependency folders that lie elsewhere: behind a link, or where a Python tool keeps a project's environment. A fork
 * gets them in the usual place, as `node_modules` or `.venv`, so that nothing else has to know.
 */
import { createHash } from 'node:crypto';
import fs from 'node:fs';
import { homedir } from 'node:os';
import { basename, dirname, join, resolve } from 'node:path';
import { lookAt } from './disk.ts';

/** Where the dependency folder at `path` in the operator's checkout really is. */
export function locateDependency(root: string, path: string, env: NodeJS.ProcessEnv = process.env): string {
  const place = join(root, path);
  if (basename(path) === '.git') return place;
  if (leadsOut(root, path)) return fs.realpathSync(place);
  return (basename(path) === '.venv' && findEnvironment(dirname(place), env)) || place;
}

/** Whether it is a link to a folder apart from the checkout, and not one that would show the home folder. */
export function leadsOut(root: string, path: string): boolean {
  const place = join(root, path);
  if (!fs.existsSync(`${place}/`) || !lookAt(place)?.isSymbolicLink()) return false;
  const [real, top] = [join(fs.realpathSync(place), '/'), join(fs.realpathSync(root), '/')];
  return !real.startsWith(top) && ![top, join(homedir(), '/')].some((folder) => folder.startsWith(real));
}

/** The environment that a tool made for the project in `folder`, if that has none of its own and none is active. */
export function findEnvironment(folder: string, env: NodeJS.ProcessEnv = process.env): string | undefined {
  const isActive = env.VIRTUAL_ENV || (env.CONDA_PREFIX && env.CONDA_DEFAULT_ENV !== 'base');
  if (isActive || !fs.existsSync(folder) || lookAt(join(folder, '.venv'))) return undefined;
  if (listNewestFirst(folder).some(isEnvironment)) return undefined;
  const real = fs.realpathSync(folder);
  const home = env.HOME || homedir();
  const pipenv = env.WORKON_HOME || join(env.XDG_DATA_HOME || join(home, '.local/share'), 'virtualenvs');
  const found = [
    ...(env.UV_PROJECT_ENVIRONMENT ? [resolve(real, env.UV_PROJECT_ENVIRONMENT)] : []),
    ...listPoetry(real, home, env),
    ...listNewestFirst(pipenv).filter((each) => readIfPresent(join(each, '.project')).trim() === real),
    ...listNewestFirst(join(real, '.tox')).filter((each) =>
      /^(py(py)?\d*|\d\.\d+|tests?)(-|\.|$)/.test(basename(each)),
    ),
  ].find(isEnvironment);
  return found && fs.realpathSync(found);
}

/** A virtual environment, or one of conda's. */
export function isEnvironment(folder: string): boolean {
  return ['pyvenv.cfg', 'conda-meta/history'].some((mark) => fs.existsSync(join(folder, mark)));
}

/** Poetry names each after a hash of the project's path, and notes which version of Python was chosen. */
function listPoetry(project: string, home: string, env: NodeJS.ProcessEnv): string[] {
  const isMac = process.platform === 'darwin';
  const settings = isMac ? join(home, 'Library/Application Support') : env.XDG_CONFIG_HOME || join(home, '.config');
  const caches = isMac ? join(home, 'Library/Caches') : env.XDG_CACHE_HOME || join(home, '.cache');
  const config = readIfPresent(join(env.POETRY_CONFIG_DIR || join(settings, 'pypoetry'), 'config.toml'));
  const cache = env.POETRY_CACHE_DIR || /^cache-dir *= *"(.*)"/m.exec(config)?.[1] || join(caches, 'pypoetry');
  const named = env.POETRY_VIRTUALENVS_PATH || /^\[virtualenvs\][^[]*^path *= *"(.*)"/m.exec(config)?.[1];
  const folder = (named ?? '{cache-dir}/virtualenvs').replace('{cache-dir}', cache).replace(/^~/, home);
  const hash = createHash('sha256').update(project).digest('base64url').slice(0, 8);
  const chosen = new RegExp(`-${hash}"?\\]\\s+minor = "(.*)"`).exec(readIfPresent(join(folder, 'envs.toml')))?.[1];
  return listNewestFirst(folder).filter((each) => basename(each).includes(`-${hash}-py${chosen ?? ''}`));
}

function listNewestFirst(folder: string): string[] {
  try {
    return fs
      .readdirSync(folder)
      .map((name) => ({ path: join(folder, name), time: lookAt(join(folder, name))?.mtimeMs ?? 0 }))
      .sort((a, b) => b.time - a.time)
      .map(({ path }) => path);
  } catch {
    return [];
  }
}

function readIfPresent(path: string): string {
  try {
    return fs.readFileSync(path, 'utf8');
  } catch {
    return '';
  }
}
