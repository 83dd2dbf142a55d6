/**
 * The one way from forks into a workspace: merge, judge the result, and land that very tree. Parts that pass alone can
 * fail together, and what the operator edits meanwhile is merged in and judged too.
 */

import * as z from 'zod';
import { land } from '../change/land.ts';
import type { ChangeServices } from '../change/services.ts';
import type { Workdir } from '../change/workdir.ts';
import { ledgerAt } from '../change/workdir.ts';
import type { Halt } from '../core/halt.ts';
import { pause } from '../core/halt.ts';
import type { Accepted, Rejected } from '../core/results/gate.ts';
import { candidateSchema } from '../core/results/gate.ts';
import type { StepKey } from '../core/steps.ts';
import { keys } from '../core/steps.ts';
import { type Change, isFileChange } from '../core/tree.ts';
import { decideWrite } from '../policy/authority/ownership.ts';
import type { Judgment } from './judge.ts';
import type { Conflict, Merged, Piece } from './merge.ts';
import { mergePieces } from './merge.ts';

const MAX_PASSES = 3;

export interface Contribution extends Piece {
  /** Its changes must still lie outside the operator's lane. */
  readonly agent: string;
  /** The fork whose proposed claims count once it has landed. */
  readonly namespace: string;
}

export interface Candidate {
  readonly key: StepKey;
  /** Counts from 1. It rises each time that the workspace changes under a judgment, or the judgment is outdated. */
  readonly pass: number;
  /** The workspace, and the workspace with all the contributions. */
  readonly current: string;
  readonly tree: string;
}

interface Delivery<C> {
  readonly key: StepKey;
  readonly target: Workdir;
  readonly phases: readonly string[];
  readonly contributions: readonly C[];
  judge(candidate: Candidate): Promise<Judgment | Halt>;
  /** Asked last of all. If the judgment no longer stands, the work is judged again. */
  stands?(judgment: Accepted): Promise<boolean>;
}

export type Landing<C> =
  /** `steps` is the tree after each contribution. */
  | { readonly kind: 'landed'; readonly judgment: Accepted; readonly steps: readonly string[] }
  | { readonly kind: 'conflict'; readonly conflicts: readonly Conflict<C>[] }
  | Rejected
  | Halt;

/** All of it lands, or none of it. */
export async function mergeAndLand<C extends Contribution>(
  services: ChangeServices,
  delivery: Delivery<C>,
): Promise<Landing<C>> {
  const { record } = services;
  const { target, phases, contributions } = delivery;
  // Passes that an earlier process gave up are replayed, and do not count.
  let outdated = 0;
  for (let pass = 1; outdated < MAX_PASSES; pass++) {
    const key = keys.landingPass(delivery.key, pass);
    let candidate = await record.recall(keys.merge(key), candidateSchema);
    if (!candidate) {
      const { current, tree, merged, conflicts } = await mergeOnto(services, target, contributions);
      if (conflicts.length > 0) return { kind: 'conflict', conflicts };
      candidate = { current, tree, steps: merged.map((step) => step.tree) };
      await record.put(keys.merge(key), candidateSchema, candidate, []);
    }
    const { current, tree, steps } = candidate;
    const judgment = await delivery.judge({ key, pass, current, tree });
    if (judgment.kind !== 'accepted') return judgment;
    const landed = await record.once(keys.land(key), z.boolean(), async (step) => {
      const now = await mergeOnto(services, target, contributions);
      if (now.current !== current || now.conflicts.length > 0) {
        outdated++;
        return false;
      }
      if ((await delivery.stands?.(judgment)) === false) return false;
      const namespaces = contributions.map(({ namespace }) => namespace);
      await land(services, target, step, { phases, tree: judgment.tree, namespaces });
      return true;
    });
    if (landed) return { kind: 'landed', judgment, steps };
  }
  return pause('merge_conflict', {
    summary: 'the workspace changed each time that the merged result was judged, so nothing has landed',
    advice: { kind: 'stop_writers' },
  });
}

/** The workspace with as many of the contributions as merge cleanly. A file now in the operator's lane is a conflict. */
export async function mergeOnto<C extends Contribution>(
  services: ChangeServices,
  target: Workdir,
  contributions: readonly C[],
): Promise<Merged<C> & { readonly current: string }> {
  const { hash: current } = await target.look();
  const ledger = ledgerAt(services, target);
  const findTakenBack = ({ agent }: C, changes: readonly Change[]): string[] =>
    changes
      .filter(isFileChange)
      .map(({ path }) => path)
      .filter((path) => decideWrite(ledger, agent, path).source === 'operator_lane');
  return { current, ...(await mergePieces(services.objects, current, contributions, findTakenBack)) };
}
