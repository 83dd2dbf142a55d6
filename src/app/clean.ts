/** Frees what no run can need again. Whatever is in doubt stays. */

import fs from 'node:fs';
import { dirname, join } from 'node:path';
import { listForkFolders } from '../change/forks.ts';
import type { LoggedEvent } from '../core/events.ts';
import { errorMessage, OperatorError } from '../core/problem.ts';
import { namePaths } from '../reports/wording.ts';
import { findRunHome, listRunHomes } from '../run/homes.ts';
import type { StoredCleaning } from '../run/postgres/stored-files.ts';
import { describeFault } from '../store/chain.ts';
import { type Lease, takeLease } from '../store/lease.ts';
import { readLines } from '../store/lines.ts';
import { isInPostgres, privateFolder, runPlaces } from '../store/places.ts';
import { readRun } from '../store/read-run.ts';
import { listLoans } from '../workspace/borrowed.ts';
import { lookAt } from '../workspace/disk.ts';
import { findGarbage } from '../workspace/garbage.ts';
import { listSpareLoanRefs, removeRef } from '../workspace/git/borrow.ts';
import { toLine, tryGit } from '../workspace/git/git.ts';
import { findRepositoryHome } from '../workspace/git/repository.ts';
import { readObjects } from '../workspace/objects.ts';
import { removeFolder } from '../workspace/open.ts';
import { listStagedEdits } from './project/staged-edits.ts';

const HOLDS = 'refs/harnessie/';
const RUN_ID = /^\d{8}-\d{6}-\w+$/;

export interface Cleaning {
  readonly staged: string[];
  readonly forks: string[];
  /** Files of the snapshot store, in the order of removal. */
  readonly objects: string[];
  /** Git refs that held the starting commits and the files of deleted runs. */
  readonly refs: string[];
  readonly postgres: StoredCleaning;
  /** What was kept out of doubt, and why. */
  readonly notes: string[];
}

interface Options {
  readonly dryRun: boolean;
  readonly env: NodeJS.ProcessEnv;
}

export async function clean(root: string, options: Options): Promise<Cleaning> {
  const runs = listRunHomes(root);
  const repository = findRepositoryHome(root);
  const homes = new Set([root, ...runs.map(({ home }) => home), repository ?? root]);
  const cleaning = startCleaning();
  const leases: Lease[] = [];
  try {
    // A run of `do` has its ref before it has its folder.
    for (const home of homes) await takeHome(home, leases);
    for (const home of homes) await surveyHome(home, cleaning);
    if (repository !== undefined) cleaning.refs.push(...(await listSpareRefs(root, repository, cleaning)));
    if (!options.dryRun) {
      for (const folder of [...cleaning.staged, ...cleaning.forks]) await removeFolder(folder);
      for (const file of cleaning.objects) fs.rmSync(file, { force: true });
      for (const ref of cleaning.refs) await removeRef(root, ref);
    }
  } finally {
    for (const lease of leases) lease.release();
  }
  const copies = runs.filter(({ home, runId }) => isInPostgres(home, runId));
  if (copies.length === 0) return cleaning;
  try {
    const { cleanStoredFiles } = await import('../run/postgres/stored-files.ts');
    return { ...cleaning, postgres: await cleanStoredFiles({ runs: copies, choose: 'passed', ...options }) };
  } catch (error) {
    if (!(error instanceof OperatorError)) throw error;
    return { ...cleaning, notes: [...cleaning.notes, `The files in Postgres are kept. ${error.message}`] };
  }
}

/** Removes one run's files from Postgres, whether or not the run has ended. */
export async function cleanRun(root: string, runId: string, options: Options): Promise<Cleaning> {
  const home = findRunHome(root, runId);
  if (!isInPostgres(home, runId)) {
    const message = `Run ${runId} is not kept in Postgres. To free its snapshots, delete ${runPlaces(home, runId).folder} and clean.`;
    throw new OperatorError('clean.local_run', message, { next: 'harnessie clean' });
  }
  const { cleanStoredFiles } = await import('../run/postgres/stored-files.ts');
  return {
    ...startCleaning(),
    postgres: await cleanStoredFiles({ runs: [{ home, runId }], choose: 'all', ...options }),
  };
}

function startCleaning(): Cleaning {
  return { staged: [], forks: [], objects: [], refs: [], postgres: { runs: [], files: 0, bytes: 0 }, notes: [] };
}

async function listSpareRefs(root: string, home: string, { objects }: Cleaning): Promise<string[]> {
  const going = new Set(objects);
  const loans = listLoans(privateFolder(home, 'objects')).filter(({ file }) => !going.has(file));
  const lending = loans.map(({ commit }) => commit);
  const holds = (await listOrphanedHolds(root, home)).map((id) => HOLDS + id);
  return [...holds, ...(await listSpareLoanRefs(root, lending))];
}

/** The runs that hold a starting commit and have no folder. Where git cannot say, there are none. */
async function listOrphanedHolds(root: string, home: string): Promise<string[]> {
  const { stdout } = await tryGit(root, ['for-each-ref', '--format=%(refname:lstrip=2)', HOLDS]);
  const ids = toLine(stdout).split('\n');
  return ids.filter((id) => RUN_ID.test(id) && !lookAt(join(home, 'runs', id)));
}

/** The leases of the home and the workspace keep new runs out, and each run's own lease keeps out its resume. */
async function takeHome(home: string, leases: Lease[]): Promise<void> {
  const take = async (folder: string): Promise<void> => {
    const lease = await takeLease(folder);
    if (!lease) {
      const message = `A run is active in ${folder}, so nothing was removed. Wait for it to end.`;
      throw new OperatorError('clean.busy', message, { next: 'harnessie runs' });
    }
    leases.push(lease);
  };
  for (const folder of [home, join(home, 'workspace')]) if (fs.existsSync(folder)) await take(folder);
  for (const id of listRunFolders(home)) await take(join(home, 'runs', id));
}

async function surveyHome(home: string, cleaning: Cleaning): Promise<void> {
  const ids = listRunFolders(home);
  const named = new Set<string>();
  const doubts: string[] = [];
  for (const id of ids) {
    try {
      await surveyRun(home, id, named, cleaning);
    } catch (error) {
      doubts.push(`run ${id} cannot be read: ${errorMessage(error)}`);
    }
  }
  const deleted = listFolders(join(home, '.maiden')).filter((id) => !ids.includes(id));
  cleaning.staged.push(...deleted.map((id) => join(home, '.maiden', id)));
  for (const id of listFolders(privateFolder(home, 'runs'))) {
    const scratch = privateFolder(home, 'runs', id);
    for (const forks of listForkFolders(scratch)) {
      const isInside = dirname(forks) === scratch;
      cleaning.forks.push(...(isInside ? listFolders(forks).map((name) => join(forks, name)) : [forks]));
    }
  }
  try {
    const garbage = doubts.length === 0 ? findGarbage(privateFolder(home, 'objects'), named) : [];
    for (const file of garbage) cleaning.objects.push(file);
  } catch (error) {
    doubts.push(`a snapshot that a run needs cannot be read: ${errorMessage(error)}`);
  }
  cleaning.notes.push(...doubts.map((doubt) => `Every snapshot in ${home} is kept, because ${doubt}`));
}

/** Adds each hash in the run's record to `named`, whatever field holds it, and sorts its spare staged copies. */
async function surveyRun(home: string, id: string, named: Set<string>, cleaning: Cleaning): Promise<void> {
  const proposed = new Map<string, LoggedEvent<'maiden_proposed'>>();
  if (!fs.existsSync(join(home, 'runs', id, 'events.jsonl'))) throw new Error('it has no events.jsonl');
  const { places, state, chain } = await readRun(home, id, (event) => {
    if (event.kind === 'maiden_proposed') proposed.set(event.fingerprint, event);
  });
  const [fault] = chain.faults;
  if (fault) throw new Error(describeFault(fault));
  for (const file of state.steps.size > 0 ? [places.log, join(places.private, 'results')] : [places.log]) {
    const whole = await readLines(file, (line) => {
      // The copy lets go of the line, which a slice of it would keep in memory.
      for (const [hash] of line.toString('latin1').matchAll(/(?<![0-9a-f])[0-9a-f]{64}(?![0-9a-f])/g))
        named.add(Buffer.from(hash).toString());
    });
    if (!whole) throw new Error(`${file} has a line that is too long`);
  }
  const pending = new Set([...state.authority.proposals.values()].map(({ fingerprint }) => fingerprint));
  // A legacy run kept no snapshot of a copy that it never proposed.
  const isSpare = (name: string): boolean => proposed.has(name) || state.legacy === undefined;
  const objects = readObjects(privateFolder(home, 'objects'));
  for (const name of listFolders(join(home, '.maiden', id)).filter((each) => !pending.has(each) && isSpare(each))) {
    const folder = join(home, '.maiden', id, name);
    const proposal = proposed.get(name);
    const hashes = new Set(state.trees.values());
    if (proposal?.native) hashes.add(proposal.staged_sha256);
    const trees = await Promise.all([...hashes].map((hash) => objects.loadTree(hash)));
    const paths = listStagedEdits(join(folder, 'workspace'), trees);
    if (paths.length === 0) cleaning.staged.push(folder);
    else
      cleaning.notes.push(
        `${folder} is kept, because no snapshot holds ${namePaths({ paths, changed: paths.length })}.`,
      );
  }
}

/** A run that is a link to a folder elsewhere still needs its snapshots. */
function listRunFolders(home: string): string[] {
  const runs = join(home, 'runs');
  return fs.existsSync(runs) ? fs.readdirSync(runs).filter((id) => fs.existsSync(`${join(runs, id)}/.`)) : [];
}

/** Links are not followed. */
function listFolders(folder: string): string[] {
  if (!fs.lstatSync(folder, { throwIfNoEntry: false })?.isDirectory()) return [];
  return fs.readdirSync(folder, { withFileTypes: true }).flatMap((entry) => (entry.isDirectory() ? [entry.name] : []));
}
