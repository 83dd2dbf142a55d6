/** What the operator reads and edits on the client: staged maiden voyages, and decision records. */

import fs from 'node:fs';
import { awaitsApproval, proposeFromFork } from '../phases/maiden.ts';
import type { Run } from '../phases/run.ts';
import { hasPassed } from '../phases/visit.ts';
import { runPlaces } from '../store/places.ts';
import type { Database } from '../store/postgres/database.ts';
import { openMirror } from '../store/postgres/mirror.ts';
import type { Recorder } from '../store/recorder.ts';

/** The phases up to one whose proposal can still be approved. No worker is needed to say that it still waits. */
export async function findHeldVoyage(run: Run): Promise<string[] | undefined> {
  const { phases } = run.workflow;
  const at = phases.findIndex((phase) => !hasPassed(run, phase));
  const next = phases[at];
  return next && (await awaitsApproval(run, next)) ? phases.slice(0, at + 1).map(({ name }) => name) : undefined;
}

export async function stageVoyages(run: Run): Promise<void> {
  const { phases, authority } = run.record.state;
  for (const phase of run.workflow.phases) {
    const unstaged = phases.get(phase.name)?.halt?.stop === 'maiden_voyage' && !authority.proposals.has(phase.name);
    if (unstaged) await proposeFromFork(run, phase);
  }
}

/** A panel reads its records and their history from the run's folder, so its job keeps a copy of that up to date. */
export async function withRunFolder<T>(run: Run, database: Database, work: (run: Run) => Promise<T>): Promise<T> {
  const { home, id, record } = run;
  fs.mkdirSync(runPlaces(home, id).folder, { recursive: true });
  const mirror = await openMirror(database, home, id);
  let latest: Promise<unknown> = Promise.resolve();
  const pulled = async <V>(value: V): Promise<V> => {
    latest = latest.then(mirror.pull);
    await latest;
    return value;
  };
  const following: Recorder = Object.assign(Object.create(record), {
    once: (key, schema, step) => record.once(key, schema, step).then(pulled),
    emitOnce: (key, ...events) => record.emitOnce(key, ...events).then(pulled),
    saveArtifact: (name, content) => record.saveArtifact(name, content).then(pulled),
  } satisfies Partial<Recorder>);
  try {
    await pulled(undefined);
    return await work({ ...run, record: following });
  } finally {
    await mirror.close();
  }
}
