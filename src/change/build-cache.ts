/**
 * What compilers keep between commands. Whoever can write a cache decides what it later builds, so each agent and each
 * copy has its own. All start from the seed, which is what the operator's checks left on the operator's own code.
 */
import fs from 'node:fs';
import { join } from 'node:path';
import { sha256 } from '../core/hash.ts';
import type { Profile } from '../sandbox/sandbox.ts';
import { diffTrees } from '../workspace/tree.ts';
import { copyOnce } from './dependencies.ts';
import { forksFolder } from './forks.ts';
import type { ChangeServices } from './services.ts';

const MOUNT = '/tmp/harnessie-cache';
/** Go does not notice a change to these when they lie outside the package that uses them. */
const UNWATCHED = /\.(c|cc|cpp|cxx|h|hh|hpp|hxx|inc|def|m|a|o|so)$/i;

async function seedOf(services: ChangeServices): Promise<string> {
  return join(await forksFolder(services), 'cache-seed');
}

/** The tree that holds no work. A base that borrows the work's dependencies runs the work's code, so it is not one. */
function untouchedTree({ checkout }: ChangeServices): string | undefined {
  const earlier = checkout?.git?.earlier?.tree;
  return earlier === checkout?.base ? undefined : (earlier ?? checkout?.base);
}

export async function cacheOf(services: ChangeServices, owner: readonly string[]): Promise<string> {
  return join(await forksFolder(services), `cache-${sha256(JSON.stringify(owner)).slice(0, 16)}`);
}

/** Makes the cache at `source` on first use, for a command that is to run on `tree`. */
export async function openBuildCache(
  services: ChangeServices,
  source: string,
  tree: string,
): Promise<Profile['buildCache']> {
  if (!fs.existsSync(source)) {
    if (await seedFits(services, tree)) await copyOnce(await seedOf(services), source);
    else fs.mkdirSync(source, { recursive: true });
  }
  const admission = await services.sandbox();
  return { source, target: admission.kind === 'admitted' && admission.sandbox.inPlace ? source : MOUNT };
}

async function seedFits(services: ChangeServices, tree: string): Promise<boolean> {
  const untouched = untouchedTree(services);
  if (untouched === undefined || !fs.existsSync(await seedOf(services))) return false;
  const changes = diffTrees(await services.objects.loadTree(untouched), await services.objects.loadTree(tree));
  return !changes.some(({ path }) => UNWATCHED.test(path));
}

/** For the cache of a copy of `tree` in which nothing but the operator's checks has run. */
export async function offerSeed(services: ChangeServices, source: string, tree: string): Promise<void> {
  const seed = await seedOf(services);
  if (tree !== untouchedTree(services) || fs.existsSync(seed) || !fs.existsSync(source)) return;
  if (fs.readdirSync(source).length === 0) return;
  fs.renameSync(source, seed);
}
