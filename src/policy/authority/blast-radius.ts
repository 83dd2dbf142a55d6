/** Ceilings on how much a phase and a run may change. Counts only grow. */
import { type Authority, fileKey, noVolume, type Volume } from '../../core/authority.ts';
import { type Change, type Entry, isFileChange } from '../../core/tree.ts';
import type { BlastLimits } from '../../core/workflow.ts';

export interface RadiusUsage {
  readonly phase: string;
  readonly namespace: string;
  readonly paths: readonly string[];
  readonly edits_delta: number;
  readonly bytes_delta: number;
}

export interface Counts {
  readonly files: number;
  readonly edits: number;
  readonly bytes: number;
}

export interface Breach {
  readonly scope: 'phase' | 'run';
  readonly counter: string;
  readonly count: number;
  readonly limit: number;
}

export type Limits = Readonly<Partial<Record<Breach['scope'], BlastLimits>>>;

const COUNTERS = [
  ['max_files_touched', 'files', 'maxFilesTouched'],
  ['max_edits_applied', 'edits', 'maxEditsApplied'],
  ['max_bytes_written', 'bytes', 'maxBytesWritten'],
] as const;

/** Folders cost nothing, a deletion costs no bytes, and a link costs the length of its target. */
export function measure(phase: string, namespace: string, changes: readonly Change[]): RadiusUsage {
  const size = (entry: Entry | undefined): number => {
    if (entry?.kind === 'link') return Buffer.byteLength(entry.target);
    return entry?.kind === 'file' ? entry.size : 0;
  };
  const counted = changes.filter(isFileChange);
  const bytes = counted.reduce((sum, { after }) => sum + size(after), 0);
  return { phase, namespace, paths: counted.map(({ path }) => path), edits_delta: counted.length, bytes_delta: bytes };
}

/**
 * The totals that `usage` would bring, with what other operations are about to keep. Only one fork of each list in
 * `rivals` will be kept, so each counter takes the one that has used the most of it.
 */
export function totalsWith(
  authority: Authority,
  usage: RadiusUsage,
  rivals: readonly (readonly string[])[],
): Record<Breach['scope'], Counts> {
  const unsettled = [...authority.unsettled.values()];
  const usedBy = (fork: string): RadiusUsage[] => [
    ...(authority.contended.get(fork) ?? []),
    ...unsettled.filter((each) => each.fork === fork),
  ];
  const total = (counter: keyof Counts, volume: Volume, phase?: string): number => {
    const count = (usages: readonly RadiusUsage[]): number => add(noVolume(), usages)[counter];
    const largest = rivals.flatMap((forks) => forks.map(usedBy).sort((a, b) => count(b) - count(a))[0] ?? []);
    const pending = [...unsettled.filter(({ fork }) => fork === undefined), ...largest, usage];
    return add(
      volume,
      pending.filter((each) => each.phase === (phase ?? each.phase)),
    )[counter];
  };
  const totals = (volume: Volume, phase?: string): Counts => ({
    files: total('files', volume, phase),
    edits: total('edits', volume, phase),
    bytes: total('bytes', volume, phase),
  });
  return {
    phase: totals(authority.phaseVolumes.get(usage.phase) ?? noVolume(), usage.phase),
    run: totals(authority.runVolume),
  };
}

function add(volume: Volume, usages: readonly RadiusUsage[]): Counts {
  const keys = usages.flatMap(({ namespace, paths }) => paths.map((path) => fileKey(namespace, path)));
  return {
    files: volume.files.size + new Set(keys.filter((key) => !volume.files.has(key))).size,
    edits: usages.reduce((sum, usage) => sum + usage.edits_delta, volume.edits),
    bytes: usages.reduce((sum, usage) => sum + usage.bytes_delta, volume.bytes),
  };
}

/** The phase is tested before the run. A pipe or a socket cannot be measured, so it breaches any limit. */
export function findBreach(
  limits: Limits,
  totals: Record<Breach['scope'], Counts>,
  changes: readonly Change[],
): Breach | undefined {
  const special = changes.filter(({ after }) => after?.kind === 'special').length;
  if (special > 0)
    return { scope: limits.phase ? 'phase' : 'run', counter: 'workspace_measurement', count: special, limit: 0 };
  for (const scope of ['phase', 'run'] as const) {
    for (const [counter, total, setting] of COUNTERS) {
      const [count, limit] = [totals[scope][total], limits[scope]?.[setting]];
      if (limit !== undefined && count > limit) return { scope, counter, count, limit };
    }
  }
  return undefined;
}
