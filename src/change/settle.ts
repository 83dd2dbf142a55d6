/** Judges what an operation changed: lanes and fences, then the blast radius. Each change is kept or restored. */

import { basename } from 'node:path';
import { listPossibleForks } from '../core/contenders.ts';
import type { RunEvent } from '../core/events.ts';
import { type Halt, halt } from '../core/halt.ts';
import { type Refusal, refuse } from '../core/refusal.ts';
import type { Change, Entry, Tree } from '../core/tree.ts';
import { type Breach, findBreach, measure, totalsWith } from '../policy/authority/blast-radius.ts';
import { type ChangeRules, judgeChange, makesClaim } from '../policy/authority/changes.ts';
import { diffTrees, parentsOf, revertPaths } from '../workspace/tree.ts';
import type { Workspace } from '../workspace/workspace.ts';
import { recordClaims } from './claims.ts';
import { findUncommittable } from './clone.ts';
import { judgeContent } from './content.ts';
import type { Operation } from './operation.ts';
import { NAMED_PATHS, reachPast, saveAside } from './recover.ts';

const SHOWN_REFUSALS = 5;

export interface Settlement {
  readonly kind: 'settled';
  readonly before: string;
  readonly after: string;
  /** One for each change that was undone, or one for a breach. */
  readonly refusals: readonly Refusal[];
  /** Set on a breach of the blast radius. */
  readonly halt?: Halt;
}

export interface Observed {
  readonly rules: ChangeRules;
  readonly before: Tree;
  readonly after: Tree;
  /** Paths that the operation could not write. A change there is the operator's, and stays. */
  readonly fenced: readonly string[];
  /** In epoch milliseconds. */
  readonly startedAt: number;
}

export async function settle(operation: Operation, workspace: Workspace, observed: Observed): Promise<Settlement> {
  const { services, grant, workdir, step, name } = operation;
  const { rules, before, after } = observed;
  const couldWrite = reachPast(new Set(observed.fenced), workspace.root, before);
  const changes = diffTrees(before, after).filter((change) => couldWrite(change) && !isDependency(change));
  const refused = await findRefused(operation, observed, changes);
  const undone = withMovesUndone(changes, refused);
  const kept = changes.filter((change) => !undone.has(change));
  const breach = await meter(operation, kept);
  await undo(operation, workspace, observed, breach ? changes : [...undone]);
  for (const [{ path }, refusal] of [...refused].slice(0, NAMED_PATHS)) noteDenial(operation, path, refusal);
  if (breach) {
    await workspace.discardLitter(observed.startedAt);
    const rolledBack = changes.every((change) => change.before?.kind !== 'special');
    step.emit({
      kind: 'blast_radius_exceeded',
      phase: grant.phase,
      ...breach,
      operation: name,
      rolled_back: rolledBack,
    });
  } else if (!operation.isCheck) {
    // What a check leaves behind, such as a build, must not lock out the next agent's checks.
    const claimed = kept.filter((change) => makesClaim(grant, rules, change));
    await recordClaims(services, workdir, step, new Map(claimed.map(({ path }) => [path, grant.agent])));
  }
  step.emit({ kind: 'operation_end', namespace: workdir.namespace, tree: workspace.tree.hash });
  const trees = { kind: 'settled', before: before.hash, after: workspace.tree.hash } as const;
  return breach ? { ...trees, ...describeBreach(breach, name) } : { ...trees, refusals: [...refused.values()] };
}

function isDependency({ before, after }: Change): boolean {
  return !before && after?.kind === 'shared';
}

async function findRefused(
  operation: Operation,
  { rules, after }: Observed,
  changes: readonly Change[],
): Promise<Map<Change, Refusal>> {
  const uncommittable = await findUncommittable(operation, after, changes);
  const refused = new Map<Change, Refusal>();
  const occupied = new Set<string>();
  // Deepest first: a new folder is fine when it holds something that may stay.
  for (const change of changes.toReversed()) {
    const holdsKept = !change.before && change.after?.kind === 'folder' && occupied.has(change.path);
    const refusal = holdsKept
      ? undefined
      : (judgeChange(operation.grant, rules, change) ??
        uncommittable.get(change) ??
        (await judgeContent(operation, change, changes)));
    if (refusal) refused.set(change, refusal);
    else if (change.after) for (const parent of parentsOf(change.path)) occupied.add(parent);
  }
  return new Map([...refused].reverse());
}

/** A move with one refused end is undone at both, so that it neither loses the file nor leaves a copy. */
function withMovesUndone(changes: readonly Change[], refused: ReadonlyMap<Change, Refusal>): Set<Change> {
  const arrived = new Set([...refused.keys()].map(({ path, after }) => identify(path, after)));
  const left = new Set([...refused.keys()].map(({ path, before, after }) => (after ? '' : identify(path, before))));
  for (const identities of [arrived, left]) identities.delete('');
  // A new folder may hold work that stays, so it goes only when the restore empties it.
  const isOtherEnd = ({ path, before, after }: Change): boolean =>
    (!after && arrived.has(identify(path, before))) ||
    (!before && after?.kind !== 'folder' && left.has(identify(path, after)));
  return new Set(changes.filter((change) => refused.has(change) || isOtherEnd(change)));
}

/** What a move keeps of an entry. One without content is known by its name, which moving its folder keeps. */
function identify(path: string, entry: Entry | undefined): string {
  if (entry?.kind === 'file' && entry.size > 0) return entry.hash;
  if (entry?.kind === 'link') return `link ${entry.target}`;
  return entry ? `${entry.kind} ${basename(path)}` : '';
}

/** Decided and logged in one move, so that parallel phases cannot each fit under a limit that together they pass. */
async function meter(
  { services, grant, workdir, step, name }: Operation,
  kept: readonly Change[],
): Promise<Breach | undefined> {
  if (!grant.limits.phase && !grant.limits.run) return undefined;
  const usage = measure(grant.phase, workdir.meter, kept);
  let breach: Breach | undefined;
  await services.record.commit((state): RunEvent[] => {
    const rivals = listPossibleForks(state, workdir.namespace);
    const fork = rivals.flat().find((each) => each === workdir.namespace);
    const { phase, run } = totalsWith(state.authority, usage, rivals);
    breach = kept.length > 0 ? findBreach(grant.limits, { phase, run }, kept) : undefined;
    if (breach || usage.paths.length === 0) return [];
    const ofPhase = { phase_files: phase.files, phase_edits: phase.edits, phase_bytes: phase.bytes };
    const ofRun = { run_files: run.files, run_edits: run.edits, run_bytes: run.bytes };
    return [{ kind: 'blast_radius_usage', key: step.key, ...usage, fork, operation: name, ...ofPhase, ...ofRun }];
  });
  return breach;
}

async function undo(
  operation: Operation,
  workspace: Workspace,
  observed: Observed,
  changes: readonly Change[],
): Promise<void> {
  if (changes.length === 0) return;
  const { services, grant, step, name, workdir } = operation;
  const paths = changes.map((change) => change.path);
  // An edit that the operator made while the command ran looks just like the command's own.
  const saved = workdir.kind === 'folder' ? saveAside(services, 'undone', changes) : undefined;
  await workspace.restore(revertPaths(observed.before, observed.after, paths));
  const named = paths.slice(0, NAMED_PATHS);
  step.emit({
    kind: 'changes_undone',
    phase: grant.phase,
    operation: name,
    changed: paths.length,
    paths: named,
    saved,
  });
}

export function noteDenial({ grant, step }: Operation, path: string, { boundary, detail }: Refusal): void {
  if (boundary === 'ownership') step.emit({ kind: 'ownership_denied', agent: grant.agent, path, reason: detail });
}

function describeBreach(
  { scope, counter, count, limit }: Breach,
  operation: string,
): Pick<Settlement, 'refusals' | 'halt'> {
  const what =
    counter === 'workspace_measurement'
      ? 'made a pipe, socket or device, which the blast radius cannot measure'
      : `would bring the ${scope}'s ${counter} to ${count}, over its limit of ${limit}`;
  const summary = `${operation} ${what}, so it was undone`;
  return {
    refusals: [refuse('blast_radius_exceeded', `${summary}.`)],
    halt: halt('blast_radius', {
      summary,
      advice: { kind: 'raise_blast_radius', of: scope === 'run' ? 'workflow' : 'phase' },
    }),
  };
}

/** Tells the author of a command which of its changes did not stay. */
export function describeUndone({ refusals }: Settlement): string | undefined {
  if (refusals.length === 0) return undefined;
  const shown = refusals.slice(0, SHOWN_REFUSALS).map(({ error, detail }) => `${error}: ${detail}`);
  const more = refusals.length > SHOWN_REFUSALS ? [`And ${refusals.length - SHOWN_REFUSALS} more.`] : [];
  return ['These changes were refused and undone.', ...shown, ...more].join('\n');
}
