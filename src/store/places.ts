/** Where runs are kept. `home` is the folder that holds `runs/`: a project's root. */
import fs from 'node:fs';
import { basename, join } from 'node:path';
import { OperatorError } from '../core/problem.ts';

export interface LogPlaces {
  readonly folder: string;
  readonly log: string;
  readonly seal: string;
  readonly journal: string;
}

export interface RunPlaces extends LogPlaces {
  /** Owner-only: step results and throw-away forks. */
  readonly private: string;
  /** Owner-only: placeholder to real value. */
  readonly map: string;
  /** Present when the folder is a copy of a run that is kept in Postgres. */
  readonly mirror: string;
}

export function privateFolder(home: string, ...segments: string[]): string {
  return join(home, '.harnessie', ...segments);
}

export function makePrivateFolder(home: string): void {
  makeOwnerOnly(privateFolder(home));
}

/** The folder keeps itself out of git. */
export function makeOwnerOnly(folder: string): void {
  if (fs.mkdirSync(folder, { recursive: true, mode: 0o700 })) fs.writeFileSync(join(folder, '.gitignore'), '*\n');
}

export function runPlaces(home: string, id: string): RunPlaces {
  if (id !== basename(id) || /^\.{0,2}$|\0/.test(id)) throw unknownRun(id);
  return {
    ...logPlaces(join(home, 'runs', id)),
    mirror: join(home, 'runs', id, 'mirror.json'),
    private: privateFolder(home, 'runs', id),
    map: join(home, '.boundary', `${id}.json`),
  };
}

/** The files of a record, in a run's folder or a report's. */
export function logPlaces(folder: string): LogPlaces {
  return {
    folder,
    log: join(folder, 'events.jsonl'),
    seal: join(folder, 'seal.json'),
    journal: join(folder, 'journal.jsonl'),
  };
}

/** The places of a run that has a log. */
export function findRun(home: string, id: string): RunPlaces {
  const places = runPlaces(home, id);
  if (!fs.existsSync(places.log)) throw unknownRun(id);
  return places;
}

/** Whether the run's record is kept in Postgres, so that its folder here is only a copy. */
export function isInPostgres(home: string, id: string): boolean {
  return fs.existsSync(runPlaces(home, id).mirror);
}

/** Oldest first. */
export function listRunIds(home: string): string[] {
  const runs = join(home, 'runs');
  if (!fs.existsSync(runs)) return [];
  return fs
    .readdirSync(runs)
    .filter((id) => fs.existsSync(join(runs, id, 'events.jsonl')))
    .sort();
}

function unknownRun(id: string): OperatorError {
  return new OperatorError('run.unknown', `There is no run "${id}" here.`, { next: 'harnessie runs' });
}
