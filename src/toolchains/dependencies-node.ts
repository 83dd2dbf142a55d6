/** npm, pnpm, Yarn and Bun. */
import { basename, dirname, join } from 'node:path';
import ignore from 'ignore';
import { parse } from 'yaml';
import * as z from 'zod';
import {
  type DependencyProject,
  type Files,
  type Install,
  type Need,
  type PackageManager,
  shellLine,
} from './dependencies.ts';

const ranges = z.record(z.string(), z.string()).catch({});
const manifestSchema = z.object({
  version: z.string().catch(''),
  scripts: ranges,
  dependencies: ranges,
  devDependencies: ranges,
  optionalDependencies: ranges,
  peerDependencies: ranges,
  workspaces: z
    .union([z.array(z.string()), z.object({ packages: z.array(z.string()) }).transform(({ packages }) => packages)])
    .catch([]),
  overrides: z.unknown().optional(),
  resolutions: z.unknown().optional(),
  pnpm: z.unknown().optional(),
});
type Manifest = z.infer<typeof manifestSchema>;

const lockSchema = z.object({
  packages: z.record(z.string(), z.object({ version: z.string().optional(), optional: z.boolean().optional() })),
});
const workspaceSchema = z.object({ packages: z.array(z.string()) });
const INSTALL_SCRIPT = /^((pre|post)?install|(pre|post)?prepare|prepublish)$/;

function manifestIn(files: Files, folder: string): Manifest {
  try {
    return manifestSchema.parse(JSON.parse(files.read(join(folder, 'package.json'))));
  } catch {
    return manifestSchema.parse({});
  }
}

function read(file: string, text: string): Need[] {
  const whole = (wanted: string): Need[] => [{ file, name: '', wanted }];
  if (basename(file) === 'package.json') {
    const manifest = manifestSchema.parse(JSON.parse(text));
    const { overrides, resolutions, pnpm } = manifest;
    const direct = Object.entries({
      ...manifest.optionalDependencies,
      ...manifest.devDependencies,
      ...manifest.dependencies,
    });
    const forced = [overrides, resolutions, pnpm].flatMap((value) => (value ? whole(JSON.stringify(value)) : []));
    return [...direct.map(([name, wanted]) => ({ file, name, wanted })), ...forced];
  }
  if (file.endsWith('.json')) {
    const lock = lockSchema.safeParse(JSON.parse(text));
    if (!lock.success) return whole(JSON.stringify(JSON.parse(text).dependencies ?? {}));
    return Object.entries(lock.data.packages).flatMap(([name, { version, optional }]) =>
      name.includes('node_modules/') && version
        ? { file, name, wanted: optional ? `${version}?` : version, locked: true }
        : [],
    );
  }
  if (basename(file).startsWith('bun.')) return whole(text);
  if (basename(file) !== 'yarn.lock') return whole(JSON.stringify(parse(text)));
  return [...text.matchAll(/^"?(@?[^@\s]+)@.*\r?\n\s+version:? "?([^"\s]+)/gm)].map(([, name = '', wanted = '']) => ({
    file,
    name,
    wanted,
    locked: true,
  }));
}

/** Where an import of `name` from a folder leads. */
function locate(installed: Files, folder: string, name: string): string | undefined {
  const place = join(folder, 'node_modules', name);
  if (installed.read(`${place}/package.json`) !== '') return place;
  return folder === '.' ? undefined : locate(installed, dirname(folder), name);
}

/** Every installed package that the manifests lead to. */
function listReached({ installed, needs }: DependencyProject): Set<string> {
  const direct = needs.filter(({ name, locked }) => name !== '' && !locked);
  const reached = new Set(direct.flatMap(({ file, name }) => locate(installed, dirname(file), name) ?? []));
  for (const folder of reached) {
    const { dependencies, optionalDependencies, peerDependencies } = manifestIn(installed, folder);
    for (const name of Object.keys({ ...dependencies, ...optionalDependencies, ...peerDependencies })) {
      const place = locate(installed, folder, name);
      if (place) reached.add(place);
    }
  }
  return reached;
}

function isLockMet({ installed }: DependencyProject, { file, name, wanted }: Need): boolean {
  if (name === '') {
    const record = file === 'pnpm-lock.yaml' ? installed.read('node_modules/.pnpm/lock.yaml') : '';
    return record !== '' && JSON.stringify(parse(record)) === wanted;
  }
  const { version } = manifestIn(installed, file.endsWith('.json') ? name : `node_modules/${name}`);
  // An optional package is usually for another platform.
  return wanted.endsWith('?') ? ['', wanted.slice(0, -1)].includes(version) : version === wanted;
}

function probe(project: DependencyProject): string | boolean {
  const ranged = project.added.filter(({ name, locked }) => name !== '' && !locked);
  if (!project.added.every((need) => ranged.includes(need) || isLockMet(project, need))) return false;
  if (!ranged.every(({ file, name }) => locate(project.installed, dirname(file), name))) return false;
  const lines = [...new Set(ranged.map(({ file }) => file))].map((file) => {
    const names = ranged.filter((need) => need.file === file).map(({ name }) => name);
    return `(${shellLine(['cd', `./${dirname(file)}`])} && ${shellLine(['npm', 'ls', '--depth=0', '--', ...names])})`;
  });
  return lines.length === 0 || lines.join(' && ');
}

function install({ files, needs }: DependencyProject): Install {
  const commands = [
    ['pnpm-lock.yaml', 'pnpm install --frozen-lockfile'],
    ['yarn.lock', 'yarn install --frozen-lockfile'],
    ['bun.lock', 'bun install --frozen-lockfile'],
    ['bun.lockb', 'bun install --frozen-lockfile'],
    ['package-lock.json', 'npm ci --no-audit --no-fund'],
    ['npm-shrinkwrap.json', 'npm ci --no-audit --no-fund'],
  ] as const;
  const [, shell = 'npm install --no-audit --no-fund'] = commands.find(([lock]) => files.read(lock) !== '') ?? [];
  const hasScripts = (folder: string): boolean =>
    Object.keys(manifestIn(files, folder).scripts).some((name) => INSTALL_SCRIPT.test(name));
  // Prisma's own install script generates a client from the project's schema.
  const isLocal = ({ name, wanted }: Need): boolean => name === '@prisma/client' || /^(file:|\.)|patch/.test(wanted);
  return {
    shell,
    readsSources:
      [...new Set(['.', ...needs.map(({ file }) => dirname(file))])].some(hasScripts) || needs.some(isLocal),
  };
}

export const nodePackages: PackageManager = {
  manifest: /^(package(-lock)?\.json|npm-shrinkwrap\.json|pnpm-(lock|workspace)\.yaml|yarn\.lock|bun\.lockb?)$/,
  folder: /^node_modules$/,
  belongs(file: string, files: Files): boolean {
    if (dirname(file) === '.') return true;
    const listed =
      workspaceSchema.safeParse(parse(files.read('pnpm-workspace.yaml'), { logLevel: 'silent' })).data?.packages ?? [];
    const patterns = [...manifestIn(files, '.').workspaces, ...listed].map(
      (glob) => `${glob.replace(/^(!?)\.\/|\/$/g, '$1')}/package.json`,
    );
    return ignore({ allowRelativePaths: true }).add(patterns).ignores(file);
  },
  read,
  probe,
  listSurplus(project: DependencyProject, removed: readonly string[]): string[] {
    const reached = listReached(project);
    return removed.flatMap((name) => locate(project.installed, '.', name) ?? []).filter((place) => !reached.has(place));
  },
  install,
};
