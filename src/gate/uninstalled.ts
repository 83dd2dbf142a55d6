/** Tells a project whose dependencies are not there from one whose code imports something that it has yet to write. */
import { basename } from 'node:path';
import type { ChangeServices } from '../change/services.ts';
import { listMissingModules } from '../policy/tests/symptoms.ts';
import { listFolder } from '../sandbox/host-paths.ts';
import { locateDependency } from '../workspace/environments.ts';

/** The old code, and the folder that it came from. */
interface Site {
  readonly old: string;
  readonly origin: string;
}

const PIP = 'python3 -m venv .venv && .venv/bin/pip install';
/** By the file that calls for each, the first that is there. */
const INSTALLS = {
  node: [
    ['pnpm-lock.yaml', 'pnpm install --frozen-lockfile'],
    ['yarn.lock', 'yarn install'],
    ['bun.lock', 'bun install'],
    ['package-lock.json', 'npm ci'],
    ['package.json', 'npm install --no-package-lock'],
  ],
  python: [
    ['uv.lock', 'uv sync'],
    ['poetry.lock', 'POETRY_VIRTUALENVS_IN_PROJECT=true poetry install'],
    ['requirements-dev.txt', `${PIP} -r requirements-dev.txt`],
    ['requirements.txt', `${PIP} -r requirements.txt pytest`],
    ['pyproject.toml', `${PIP} -e . pytest`],
  ],
} as const;

export async function readRootFile({ objects }: ChangeServices, { old }: Site, name: string): Promise<string> {
  const entry = (await objects.loadTree(old)).get(name);
  return entry?.kind === 'file' ? new TextDecoder().decode(await objects.readBlob(entry.hash)) : '';
}

/** `text` is of a failure. It counts when a manifest declares what is missing, and nothing at all is installed. */
export async function findUninstalled(
  services: ChangeServices,
  site: Site,
  text: string,
): Promise<{ cause: string; flags: string[] } | undefined> {
  if (services.supplies?.setup || !services.checkout) return undefined;
  const entries = [...(await services.objects.loadTree(site.old)).entries()];
  const lent = entries
    .filter(([path, { kind }]) => kind === 'shared' && basename(path) !== '.git')
    .map(([path]) => path);
  const isFilled = (path: string): boolean => listFolder(locateDependency(site.origin, path)).length > 0;
  const own = new Set(entries.map(([path]) => basename(path).replace(/\.\w+$/, '')));
  for (const name of listMissingModules(text).filter((each) => !own.has(each))) {
    for (const [ecosystem, installs] of Object.entries(INSTALLS)) {
      const folders = lent.filter((path) => path.includes('node_modules') === (ecosystem === 'node'));
      if (folders.some(isFilled)) continue;
      const files = await Promise.all(installs.map(([file]) => readRootFile(services, site, file)));
      const word = name.replaceAll('.', '\\.').replaceAll('_', '[-_]');
      const declared = new RegExp(
        ecosystem === 'node' ? `"${word}"\\s*:\\s*"[^" ]*\\d` : `(^|["'])${word}\\s*($|["'[<>=~;])`,
        'im',
      );
      const command = installs[files.findIndex(Boolean)]?.[1];
      if (command === undefined || !files.some((file) => declared.test(file))) continue;
      const where =
        folders.length > 0 ? `${folders[0]} does not travel to a worker's machine` : 'no dependencies are installed';
      return { cause: `it needs ${name}, and ${where}`, flags: ['--setup', command] };
    }
  }
  return undefined;
}
