/** Checks that a run's record is as it was written. Memory grows with the number of proof files, never with the log. */
import { createHash } from 'node:crypto';
import fs from 'node:fs';
import { basename, dirname, isAbsolute, resolve, sep } from 'node:path';
import type { LoggedEvent } from '../core/events.ts';
import { followContests, inspectContest } from '../phases/panel/contests.ts';
import { type Chain, describeFault, readChain } from '../store/chain.ts';
import { findRun, logPlaces } from '../store/places.ts';
import type { Head } from '../store/seal.ts';

const MAX_PROOF_FAULTS = 50;

export interface Audit {
  readonly run_id: string;
  readonly status: 'intact' | 'broken';
  readonly events: number;
  /** How many files the log holds a hash of. */
  readonly proofs: number;
  readonly seal: 'closed' | 'open' | 'none';
  readonly torn_line: number | null;
  readonly log_head: Head;
  readonly faults: readonly string[];
}

/** `run` is the id of a run in `home`, or the absolute path of a report folder of `verify`. */
export async function auditRun(home: string, run: string, onEvent?: (event: LoggedEvent) => void): Promise<Audit> {
  const places = isAbsolute(run) ? logPlaces(run) : findRun(home, run);
  let runId = run;
  const proofs = new Map<string, string>();
  const { contests, hear } = followContests();
  let events = 0;
  const chain = await readChain(places, (event) => {
    events++;
    if (event.kind === 'verify_start') runId = event.run_id;
    const { proof, proof_sha256: hash } = event as { proof?: unknown; proof_sha256?: unknown };
    if (typeof proof === 'string' && typeof hash === 'string') proofs.set(proof, hash);
    hear(event);
    onEvent?.(event);
  });
  const edited = contests.flatMap((contest) => {
    const found = inspectContest(dirname(dirname(places.folder)), basename(places.folder), contest);
    return found.kind === 'spoilt' ? [found.fault] : [];
  });
  const faults = [...listChainFaults(chain), ...(await listProofFaults(places.folder, proofs)), ...edited];
  return {
    run_id: runId,
    status: faults.length === 0 ? 'intact' : 'broken',
    events,
    proofs: proofs.size,
    seal: nameSeal(chain),
    torn_line: chain.torn?.line ?? null,
    log_head: chain.head,
    faults,
  };
}

function nameSeal({ seal }: Chain): Audit['seal'] {
  if (!seal) return 'none';
  return seal.closed ? 'closed' : 'open';
}

/** Only a writer that never closed its seal can have left half a line. */
export function listChainFaults({ faults, torn, seal }: Chain): string[] {
  const stray = torn && seal?.closed !== false ? [{ line: torn.line, message: 'is not a whole event' }] : [];
  return [...faults, ...stray].map(describeFault);
}

async function listProofFaults(folder: string, proofs: ReadonlyMap<string, string>): Promise<string[]> {
  const faults: string[] = [];
  for (const [proof, hash] of proofs) {
    const fault = await judgeProof(resolve(folder), proof, hash);
    if (fault !== undefined && faults.push(`${proof} ${fault}`) === MAX_PROOF_FAULTS) break;
  }
  return faults;
}

async function judgeProof(folder: string, proof: string, expected: string): Promise<string | undefined> {
  const file = resolve(folder, proof);
  if (!file.startsWith(folder + sep)) return "lies outside the run's folder";
  if (!fs.existsSync(file)) return 'is missing';
  if (!fs.lstatSync(file).isFile()) return 'is not a plain file';
  const hash = createHash('sha256');
  for await (const chunk of fs.createReadStream(file)) hash.update(chunk);
  return hash.digest('hex') === expected ? undefined : 'was changed after it was recorded';
}
