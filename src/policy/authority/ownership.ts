/** Who may write a path. Every path here is relative to the workspace, with its links resolved. */
import { byCodePoint } from '../../core/hash.ts';
import type { Lanes, Ledger } from '../../core/project.ts';
import { compileLaneGlob, compileProtectGlob, type Glob, literalRoot } from './glob.ts';

export interface WriteDecision {
  readonly allowed: boolean;
  readonly source: 'operator_lane' | 'agent_lane' | 'collaborative_lane' | 'first_writer' | 'unowned';
  readonly owner: string | null;
  readonly pattern: string | null;
  readonly reason: string;
  readonly remedy: 'operator_reassignment' | 'request_change' | null;
}

interface Lane {
  readonly source: 'operator_lane' | 'agent_lane' | 'collaborative_lane';
  readonly owner: string | null;
  readonly glob: Glob;
}

/** What the ledger's schema takes as a glob or a claimed path. */
export const LEDGER_PATH = /^(?![\s/])(?!(?:.*\/)?\.\.?(?:\/|$))(?!.*\s$)[^\\\r\n]+$/;

/** The first matching rule wins: operator, agent and collaborative lanes, then the first writer. */
export function decideWrite(ledger: Ledger, agent: string, path: string): WriteDecision {
  const lane = listLanes(ledger.lanes).find(({ glob }) => glob.matches(path));
  if (lane) return decideByLane(lane, agent, `${path} is in`);
  const owner = findClaimant(ledger, path);
  if (owner === undefined) {
    const reason = `${path} is in no lane, and no agent has claimed it.`;
    return { allowed: true, source: 'unowned', owner: null, pattern: null, reason, remedy: null };
  }
  const allowed = owner === agent;
  const reason = `${path} belongs to ${owner}, who wrote it first.`;
  return { allowed, source: 'first_writer', owner, pattern: null, reason, remedy: allowed ? null : 'request_change' };
}

/** A link stands for every name below it too, so it may not stand on the way to a lane that the agent is denied. */
export function decideLink(ledger: Ledger, agent: string, path: string): WriteDecision {
  const decision = decideWrite(ledger, agent, path);
  if (!decision.allowed) return decision;
  const lane = listLanes(ledger.lanes).find((each) =>
    admits(each, agent) ? each.glob.coversFolder(path) : each.glob.leadsThrough(path),
  );
  return lane && !admits(lane, agent) ? decideByLane(lane, agent, `A link at ${path} would supply files in`) : decision;
}

/** Whether the lanes deny the agent every possible path below a folder. */
export function laneSealsFolder(lanes: Lanes, agent: string, path: string): boolean {
  const lane = listLanes(lanes).find((each) =>
    admits(each, agent) ? each.glob.reachesBelow(path) : each.glob.coversFolder(path),
  );
  return lane !== undefined && !admits(lane, agent);
}

/** The outermost literal roots of others' lanes and claims, sorted. The whole workspace is the empty path. */
export function confinementRoots(ledger: Ledger, agent: string): string[] {
  const denied = listLanes(ledger.lanes).filter((lane) => !admits(lane, agent));
  const roots = new Set(denied.map(({ glob }) => literalRoot(glob.pattern)));
  if (roots.has('')) return [''];
  for (const [path, owner] of ledger.claims) if (owner !== agent) roots.add(path);
  const isNested = (root: string): boolean =>
    [...root.matchAll(/\//g)].some(({ index }) => roots.has(root.slice(0, index)));
  return [...roots].filter((root) => !isNested(root)).sort(byCodePoint);
}

/** A file with any other name stays unclaimed, because its entry would make the ledger invalid. */
export function canClaim(path: string): boolean {
  return path.isWellFormed() && LEDGER_PATH.test(path);
}

function findClaimant({ claims }: Ledger, path: string): string | undefined {
  return claims.get(path) ?? claims.get(path.normalize('NFC')) ?? claims.get(path.normalize('NFD'));
}

function listLanes({ operator, agent, collaborative }: Lanes): Lane[] {
  const list = (source: Lane['source'], owner: string | null, patterns: readonly string[]): Lane[] =>
    patterns.map((pattern) => ({ source, owner, glob: compileLaneGlob(pattern) }));
  return [
    // This lane only denies, so the wider reading of a glob is the safe one.
    ...operator.map(
      (pattern): Lane => ({ source: 'operator_lane', owner: 'operator', glob: compileProtectGlob(pattern) }),
    ),
    ...[...agent].flatMap(([owner, patterns]) => list('agent_lane', owner, patterns)),
    ...list('collaborative_lane', null, collaborative),
  ];
}

function admits({ source, owner }: Lane, agent: string): boolean {
  return source === 'collaborative_lane' || (source === 'agent_lane' && owner === agent);
}

function decideByLane(lane: Lane, agent: string, subject: string): WriteDecision {
  const { source, owner, glob } = lane;
  const { pattern } = glob;
  const allowed = admits(lane, agent);
  const writers = { operator_lane: 'no agent', agent_lane: `only ${owner}`, collaborative_lane: 'every agent' }[source];
  const reason = `${subject} the ${source.replace('_', ' ')} ${pattern}, which ${writers} may write.`;
  const remedy = source === 'operator_lane' ? 'operator_reassignment' : 'request_change';
  return { allowed, source, owner, pattern, reason, remedy: allowed ? null : remedy };
}
