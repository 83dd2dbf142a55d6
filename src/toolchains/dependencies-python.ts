/** pip, uv, Poetry and Pipenv. */
import { basename, dirname } from 'node:path';
import { parse } from 'smol-toml';
import * as z from 'zod';
import { type DependencyProject, type Install, type Need, type PackageManager, shellLine } from './dependencies.ts';

const strings = z
  .array(z.unknown())
  .catch([])
  .transform((items) => items.filter((item) => typeof item === 'string'));
const groups = z.record(z.string(), strings).catch({});
const version = z.union([z.string(), z.object({ version: z.string() }).transform((spec) => spec.version)]).catch('*');
const versions = z.record(z.string(), version).catch({});
const poetrySchema = z.object({
  dependencies: versions,
  'dev-dependencies': versions,
  group: z.record(z.string(), z.object({ dependencies: versions })).catch({}),
});
const tomlSchema = z.object({
  project: z.object({ dependencies: strings, 'optional-dependencies': groups }).optional(),
  'dependency-groups': groups,
  tool: z.object({ poetry: poetrySchema.optional() }).optional(),
  packages: versions,
  'dev-packages': versions,
  package: z
    .array(
      z.object({
        name: z.string(),
        version: z.string().optional(),
        source: z.record(z.string(), z.unknown()).optional(),
      }),
    )
    .catch([]),
});
const pipenvLockSchema = z.object({ default: versions, develop: versions });

/** Exits with 0 if each argument is met. One that starts with `?` is met by a package that is not installed, too. */
const PROBE = `import sys
from importlib import metadata
try: from packaging.requirements import Requirement
except ImportError: from pip._vendor.packaging.requirements import Requirement
for line in sys.argv[1:]:
    need = Requirement(line.lstrip('?'))
    if need.marker and not need.marker.evaluate(): continue
    try: found = metadata.version(need.name)
    except metadata.PackageNotFoundError:
        if line[0] == '?': continue
        raise
    if need.url or not need.specifier.contains(found, prereleases=True): sys.exit(1)`;

export function normalise(requirement: string): string {
  return (/^[a-z\d][\w.-]*/i.exec(requirement)?.[0] ?? '').toLowerCase().replace(/[-_.]+/g, '-');
}

/** Poetry's `^1.2` and `~1.2` count as lower bounds, and its lock file says the rest. */
function fromTable(table: Record<string, string>): string[] {
  return Object.entries(table)
    .filter(([name]) => name !== 'python')
    .map(
      ([name, range]) =>
        name +
        range
          .replace(/^\*$/, '')
          .replace(/^(\^|~(?!=))/, '>=')
          .replace(/^(?=\d)/, '=='),
    );
}

function listRequirements(name: string, text: string): string[] {
  if (name === 'Pipfile.lock') return Object.values(pipenvLockSchema.parse(JSON.parse(text))).flatMap(fromTable);
  if (name === 'setup.py') {
    const lists = [...text.matchAll(/(?:install_requires|tests_require)\s*=\s*\[((?:"[^"]*"|'[^']*'|[^\]"'])*)\]/g)];
    return lists.flatMap(([, list = '']) => [...list.matchAll(/"([^"]*)"|'([^']*)'/g)].map(([, a, b]) => a ?? b ?? ''));
  }
  if (name === 'setup.cfg') return /^install_requires\s*=(.*(?:\n[ \t]+.*)*)/m.exec(text)?.[1]?.split('\n') ?? [];
  if (name.endsWith('.txt')) return text.split('\n').map((line) => line.replace(/(^|\s)(#|--).*|\\$/, ''));
  const toml = tomlSchema.parse(parse(text));
  const poetry = poetrySchema.parse(toml.tool?.poetry ?? {});
  const tables = [
    poetry.dependencies,
    poetry['dev-dependencies'],
    ...Object.values(poetry.group).map(({ dependencies }) => dependencies),
  ];
  const downloaded = toml.package.filter(({ version, source }) => version && !source?.editable && !source?.virtual);
  return [
    ...(toml.project?.dependencies ?? []),
    ...Object.values(toml.project?.['optional-dependencies'] ?? {}).flat(),
    ...Object.values(toml['dependency-groups']).flat(),
    ...[...tables, toml.packages, toml['dev-packages']].flatMap(fromTable),
    ...downloaded.map(({ name, version }) => `${name}==${version}`),
  ];
}

interface Distribution {
  readonly name: string;
  /** The folder of its metadata. */
  readonly info: string;
}

function listInstalled({ installed, folders }: DependencyProject): Distribution[] {
  const sites = folders.flatMap((venv) =>
    installed.list(`${venv}/lib`).map((python) => `${venv}/lib/${python}/site-packages`),
  );
  return sites.flatMap((site) =>
    installed
      .list(site)
      .filter((entry) => entry.endsWith('.dist-info'))
      .map((entry) => ({ name: normalise(entry.replace(/-.*/, '')), info: `${site}/${entry}` })),
  );
}

function listSurplus(project: DependencyProject, removed: readonly string[]): string[] {
  const { installed } = project;
  const all = listInstalled(project);
  const topsOf = ({ info }: Distribution): string[] =>
    (installed.read(`${info}/RECORD`).match(/^\w[^/,]*/gm) ?? [])
      .filter((top) => top !== '__pycache__')
      .map((top) => `${dirname(info)}/${top}`);
  // An editable install is the project itself, with what it asked for before.
  const others = all.filter(
    ({ name, info }) => !removed.includes(name) && !installed.read(`${info}/direct_url.json`).includes('"editable"'),
  );
  const required = others.flatMap(
    ({ info }) => installed.read(`${info}/METADATA`).match(/(?<=^Requires-Dist: ).*/gm) ?? [],
  );
  const needed = new Set(required.filter((line) => !/\bextra\b/.test(line)).map(normalise));
  const kept = new Set(others.flatMap(topsOf));
  const gone = all.filter(({ name }) => removed.includes(name) && !needed.has(name));
  return [...new Set(gone.flatMap(topsOf))].filter((top) => !kept.has(top));
}

function install(project: DependencyProject): Install {
  const [venv] = project.folders;
  const present = new Set(listInstalled(project).map(({ name }) => name));
  const asked = (venv ? project.added : project.needs).filter(
    ({ name, locked }) => name !== '' && (!locked || present.has(name)),
  );
  const pins = project.needs.filter(({ name, locked }) => locked && asked.some((need) => need.name === name));
  const wanted = shellLine([...new Set([...asked, ...pins].map((need) => need.wanted))]);
  const python = shellLine([`./${venv ?? '.venv'}/bin/python`]);
  const add = `if ${python} -c 'import pip' 2>/dev/null; then ${python} -m pip install ${wanted}; else uv pip install --python ${python} ${wanted}; fi`;
  // The machine's own pytest would start the machine's Python, and miss what is installed here.
  const make = `python3 -m venv --system-site-packages .venv && { ! command -v pytest || ${python} -m pip install -I pytest; }`;
  return { shell: venv ? add : `${make} && ${add}`, keepsFolders: true };
}

export const pythonPackages: PackageManager = {
  manifest:
    /^(pyproject\.toml|setup\.(py|cfg)|Pipfile(\.lock)?|(uv|poetry|pdm)\.lock|.*requirements.*\.txt)$|^requirements\/.*\.txt$/,
  folder: /^(?!node_modules$|\.git$)/,
  belongs: (file: string): boolean => ['.', 'requirements', 'test', 'tests'].includes(dirname(file)),
  read: (file: string, text: string): Need[] =>
    listRequirements(basename(file), text.replaceAll('\r', ''))
      .map((line) => ({ file, name: normalise(line.trim()), wanted: line.trim(), locked: file.endsWith('.lock') }))
      .filter(({ name }) => name !== ''),
  probe({ added, folders: [venv] }: DependencyProject): string {
    const lines = added.map(({ wanted, locked }) => (locked ? `?${wanted}` : wanted));
    return shellLine([venv ? `./${venv}/bin/python` : 'python3', '-c', PROBE, ...lines]);
  },
  listSurplus,
  install,
};
