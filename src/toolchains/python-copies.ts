/** Finds copies of a project's own code among installed packages, which Python would import in place of the source. */
import { basename, dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { normalise } from './dependencies-python.ts';
import { isFile, listFolders, readText } from './suite.ts';

export interface InstalledCopy {
  /** Its packages and modules, as absolute paths. */
  readonly paths: readonly string[];
  /** The folders of the repository from which their sources are imported. */
  readonly sources: readonly string[];
  readonly isCompiled: boolean;
}

const MANIFESTS = ['pyproject.toml', 'setup.cfg', 'setup.py'];
const ASIDE =
  /^([._].*|(example|sample|fixture|test|template|doc)s?|vendor|third.party|node_modules|build|dist|v?env)$/i;

/** `environments` are the project's own. Without one, it runs on the machine's Python. */
export function findInstalledCopies(
  root: string,
  environments: readonly string[],
  env: NodeJS.ProcessEnv,
): InstalledCopy[] {
  const projects = listBelow(root, 2).filter((folder) => MANIFESTS.some((file) => isFile(join(root, folder), file)));
  if (projects.length === 0) return [];
  const byName = new Map(
    projects.toReversed().flatMap((folder) => readNames(join(root, folder)).map((name) => [name, folder])),
  );
  const isOpen = (folder: string): boolean =>
    /^include-system-site-packages *= *true/m.test(readText(folder, 'pyvenv.cfg'));
  const usesMachine = environments.length === 0 || environments.some(isOpen);
  const sites = new Set([...environments, ...(usesMachine ? listPrefixes(env) : [])].flatMap(listSites));
  return [...sites].flatMap((site) =>
    listFolders(site)
      .filter((name) => name.endsWith('.dist-info'))
      .flatMap((info) => {
        const from = (): string | undefined => {
          const source = readSource(join(site, info));
          return projects.find((folder) => join(root, folder) === source);
        };
        const project = byName.get(normalise(info.replace(/-.*/, ''))) ?? from();
        return project === undefined ? [] : describeCopy(root, project, join(site, info));
      }),
  );
}

function describeCopy(root: string, project: string, info: string): InstalledCopy[] {
  const files: string[] = readText(info, 'RECORD').match(/^\w[^,]*/gm) ?? [];
  const modules = files.filter((file) => file.endsWith('.py') && !/^(__editable__|_editable_)/.test(file));
  const packages = modules.filter((file) => basename(file) === '__init__.py').map(dirname);
  // A namespace folder also holds what others installed, so it is not taken as a whole.
  const tops = modules
    .filter(
      (file) =>
        !packages.some((folder) =>
          dirname(file.replace(/\/__init__\.py$/, ''))
            .concat('/')
            .startsWith(`${folder}/`),
        ),
    )
    .map((file) => ({ file, path: file.replace(/\/__init__\.py$/, '') }));
  const folders = ['src', ...listBelow(join(root, project), 2)].map((folder) => join(project, folder));
  const found = tops.map(({ file, path }) => ({
    path,
    source: folders.find((each) => isFile(join(root, each), file)),
  }));
  const traced = found.filter(({ source }) => source !== undefined);
  // Where the source cannot be found, a failing import is better than a test of old code.
  const copied = traced.length === 0 && project === '.' ? found : traced;
  if (copied.length === 0) return [];
  return [
    {
      paths: copied.map(({ path }) => join(dirname(info), path)),
      sources: [...new Set(traced.flatMap(({ source }) => source ?? []))],
      isCompiled: files.some((file) => /\.(so|pyd)$/.test(file)),
    },
  ];
}

/** Nearest first, starting with `.`. */
function listBelow(root: string, depth: number): string[] {
  const folders = ['.'];
  for (const folder of folders) {
    if (folder !== '.' && folder.split('/').length >= depth) break;
    for (const name of listFolders(join(root, folder))) if (!ASIDE.test(name)) folders.push(join(folder, name));
  }
  return folders;
}

function readNames(folder: string): string[] {
  const names = [
    /^\[(?:project|tool\.poetry)\](?:\r?\n(?!\[).*)*?\r?\nname *= *["'](.*?)["']/m.exec(
      readText(folder, 'pyproject.toml'),
    ),
    /^\[metadata\](?:\r?\n(?!\[).*)*?\r?\nname *= *(\S+)/m.exec(readText(folder, 'setup.cfg')),
    /\bsetup\([\s\S]*?\bname *= *["'](.*?)["']/.exec(readText(folder, 'setup.py')),
  ];
  return names.flatMap((match) => (match?.[1] ? normalise(match[1]) : []));
}

/** The folder that a package was installed from. */
function readSource(info: string): string | undefined {
  const text = readText(info, 'direct_url.json');
  try {
    return text === '' ? undefined : fileURLToPath(JSON.parse(text).url).replace(/\/$/, '');
  } catch {
    return undefined;
  }
}

function listPrefixes({ PATH = '', HOME = '', PYTHONUSERBASE }: NodeJS.ProcessEnv): string[] {
  const prefixes = PATH.split(':')
    .filter((folder) => folder.startsWith('/') && isFile(folder, 'python3'))
    .slice(0, 1)
    .flatMap((folder) => {
      if (basename(folder) !== 'shims') return [dirname(folder)];
      const homes = ['versions', 'installs/python'].map((name) => join(dirname(folder), name));
      return ['/usr', ...homes.flatMap((home) => listFolders(home).map((version) => join(home, version)))];
    });
  return [...prefixes, '/usr/local', PYTHONUSERBASE || join(HOME, '.local')];
}

function listSites(prefix: string): string[] {
  return ['lib', 'lib64'].flatMap((lib) =>
    listFolders(join(prefix, lib))
      .filter((name) => /^(python|pypy)\d/.test(name))
      .flatMap((name) => ['site-packages', 'dist-packages'].map((site) => join(prefix, lib, name, site))),
  );
}
