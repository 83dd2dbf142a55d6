import fs from 'node:fs';
import { canonicalJson, sha256 } from '../core/hash.ts';
import { packagePath } from '../core/package-path.ts';
import type { Project } from '../core/project.ts';
import type { Brief } from '../core/results/cluster.ts';
import { REPLAY_VERSION } from '../core/steps.ts';
import type { Tool } from '../tools/tool.ts';

const { version } = JSON.parse(fs.readFileSync(packagePath('package.json'), 'utf8'));

function hash(value: unknown): string {
  const plain = JSON.stringify(value ?? null, (_, field) => (field instanceof Map ? [...field] : field));
  return sha256(canonicalJson(JSON.parse(plain)));
}

/**
 * The settings that every machine of a run must share, by the name that the operator knows them under. The budget
 * and the claims travel with the run, and `read_only_paths` belongs to each machine.
 */
export function hashConfig(
  { roles, models, cascade, boundary, ledger, tools }: Project,
  extra: readonly Tool[] = [],
): Record<string, string> {
  return {
    'the version of Harnessie': hash([version, REPLAY_VERSION]),
    'role prompts': hash([...roles].sort(([a], [b]) => (a < b ? -1 : 1))),
    models: hash([models.tiers, models.routing]),
    'cascade.yaml': hash(cascade),
    'boundary.yaml': hash(boundary),
    'ownership lanes': hash(ledger.lanes),
    'tools.yaml': hash({ ...tools, readOnlyPaths: [] }),
    plugins: hash(extra.toSorted((a, b) => (a.name < b.name ? -1 : 1))),
  };
}

export function findDifferences(
  project: Project,
  extra: readonly Tool[] | undefined,
  config: Brief['config'],
): string[] {
  return Object.entries(hashConfig(project, extra)).flatMap(([part, hash]) => (config[part] === hash ? [] : [part]));
}
