/** The one place that knows which folders can hold a `runs/`. */
import fs from 'node:fs';
import { findRun, listRunIds, runPlaces } from '../store/places.ts';
import { findRepositoryHome } from '../workspace/git/repository.ts';

/** A project's own folder, then the place where `do` keeps the runs of the repository around it. */
function listHomes(root: string): string[] {
  return [...new Set([root, findRepositoryHome(root) ?? root])];
}

/** The folder whose `runs/` holds this run. Throws `run.unknown` when there is none. */
export function findRunHome(root: string, runId: string): string {
  // The repository's own files come last: they could hold a folder that imitates a run of `do`.
  const home = listHomes(root).findLast((each) => fs.existsSync(runPlaces(each, runId).log)) ?? root;
  findRun(home, runId);
  return home;
}

/** Every run that `findRunHome` would find, oldest first within each home. */
export function listRunHomes(root: string): { home: string; runId: string }[] {
  return listHomes(root).flatMap((home) => listRunIds(home).map((runId) => ({ home, runId })));
}
