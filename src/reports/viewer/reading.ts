/**
 * One run, kept current. While it goes on only appended lines are read, and their links checked. At rest it has had
 * the whole audit.
 */

import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import { dirname, join } from 'node:path';
import { addLegacyReports } from '../../compat/phases.ts';
import { type Decision, listDecisions } from '../../phases/panel/decisions.ts';
import { readJournal } from '../../store/journal.ts';
import { isLeased } from '../../store/lease.ts';
import { findRun, type RunPlaces } from '../../store/places.ts';
import { type Head, readSeal } from '../../store/seal.ts';
import { type Audit, auditRun } from '../audit.ts';
import { findBranchNow } from '../branch.ts';
import { type RunView, viewRun } from '../view.ts';
import { emptyIndex, indexEvent, type RunIndex } from './run-index.ts';
import { type Address, openScreen, type Screen } from './screen.ts';
import { followLog, followResults, type Recall } from './tail.ts';

export interface Reading extends Address {
  /** Stays the same while the log only grows. */
  readonly reading: string;
  readonly places: RunPlaces;
  readonly index: RunIndex;
  readonly head: Head;
  readonly view: RunView;
  readonly screen: Screen;
  readonly results: () => Promise<Recall>;
  /** Whether its branch has changed since, which the log does not show. */
  readonly hasMoved?: () => boolean;
  /** Only while the run goes on. */
  readonly advance?: () => Promise<Head | undefined>;
  /** A run that a process holds has this too, if its log is broken. */
  readonly rest?: { readonly audit: Audit; readonly decisions: readonly Decision[]; readonly isHeld: boolean };
}

type Conclusion = Pick<Reading, 'head' | 'reading' | 'screen'>;

/** Differs whenever the run would look different. A closed seal spares asking about the lease. */
export function stampRun({ home, id }: Address): { stamp: string; running: boolean } {
  const { folder, log, seal } = findRun(home, id);
  const sealed = readSeal(seal);
  const running = typeof sealed === 'object' && !sealed.closed && isLeased(folder);
  const records = join(folder, 'decisions');
  const decisions = fs.existsSync(records) ? fs.readdirSync(records).map((name) => join(records, name)) : [];
  return { stamp: `${running} ${stampFiles([log, seal, ...decisions])}`, running };
}

function stampFiles(files: readonly string[]): string {
  const stats = files.map((file) => fs.statSync(file, { throwIfNoEntry: false }));
  return String(stats.map((stat) => `${stat?.size}@${stat?.ctimeMs}`));
}

/** Git keeps a ref in a file of its own, in one with the others, or in tables. A merge shows in the log of HEAD. */
function watchBranch(home: string, name: string | undefined): () => boolean {
  const places = name === undefined ? [] : [`refs/heads/${name}`, 'packed-refs', 'reftable/tables.list', 'logs/HEAD'];
  const files = places.map((place) => join(dirname(home), place));
  const stamp = stampFiles(files);
  return () => stampFiles(files) !== stamp;
}

export async function readAgain(address: Address, running: boolean, earlier?: Reading): Promise<Reading> {
  const { home, id } = address;
  const places = findRun(home, id);
  const { folder } = places;
  const begin = (): Omit<Reading, keyof Conclusion | 'view'> => {
    return { ...address, places, index: emptyIndex(), results: followResults(places.private) };
  };
  async function conclude(
    { index, results }: Pick<Reading, 'index' | 'results'>,
    head: Head,
    intact = true,
  ): Promise<Conclusion> {
    const goesOn = intact && earlier && (index.events[earlier.head.seq]?.prev ?? head.sha256) === earlier.head.sha256;
    // The map is read after the log, so it holds every placeholder that the events use.
    return {
      head,
      reading: goesOn ? earlier.reading : randomUUID(),
      screen: await openScreen(address, index, await results()),
    };
  }
  if (running) {
    const live = earlier?.advance ? earlier : begin();
    const advance = earlier?.advance ?? followLog(places.log, (event) => indexEvent(live.index, event));
    const head = await advance();
    if (head) {
      const view = viewRun({ ...live.index, runId: id, folder, head, sealed: true, faults: [], holder: 'writing' });
      return { ...live, ...(await conclude(live, head)), view, advance };
    }
  }
  const fresh = begin();
  const holder = isLeased(folder) ? 'leased' : 'none';
  const audit = await auditRun(home, id, (event) => indexEvent(fresh.index, event));
  await addLegacyReports(fresh.index.state, () => readJournal(places.journal));
  const { log_head: head, faults, seal } = audit;
  const { repository } = fresh.index.history;
  const watched = [watchBranch(home, repository?.delivery?.branch)];
  const branch = await findBranchNow(home, repository);
  if (branch && 'name' in branch) watched.push(watchBranch(home, branch.name));
  const view = viewRun({ ...fresh.index, runId: id, folder, head, sealed: seal !== 'none', faults, holder, branch });
  const wasContested = fresh.index.events.some(({ kind }) => kind === 'decision_assembled');
  const decisions = wasContested ? await listDecisions(home, id) : [];
  const concluded = await conclude(fresh, head, audit.status === 'intact');
  const rest = { audit, decisions, isHeld: running };
  return { ...fresh, ...concluded, view, hasMoved: () => watched.some((moved) => moved()), rest };
}
