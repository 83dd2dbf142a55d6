/** The one place that knows which folders can hold a `runs/`. */
import { findRun, listRunIds } from '../store/places.ts';

/** The folder whose `runs/` holds this run. Throws `run.unknown` when there is none. */
export function findRunHome(root: string, runId: string): string {
  findRun(root, runId);
  return root;
}

/** Every run that `findRunHome` would find, oldest first. */
export function listRunHomes(root: string): { home: string; runId: string }[] {
  return listRunIds(root).map((runId) => ({ home: root, runId }));
}
