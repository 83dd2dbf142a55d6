export interface Row {
  readonly work: string;
  readonly measured: number;
  readonly baseline: number;
  /** Milliseconds, unless given. */
  readonly unit?: 'KB' | 'requests' | 'MB';
  /** The same two figures for the Python Harnessie. */
  readonly peer?: { readonly measured: number; readonly baseline: number };
  /** The highest ratio that meets the target. Without one, the row only informs. */
  readonly target?: number;
}

/** Each side gives its own milliseconds. They take turns, so that load on the machine falls on all alike. */
export async function interleave<Name extends string>(
  sides: Record<Name, (round: number) => Promise<number> | number>,
  { warmUp = 3, rounds = 31 } = {},
): Promise<Record<Name, number>> {
  const runs = (Object.keys(sides) as Name[]).map((name) => ({ name, samples: [] as number[] }));
  for (let round = 0; round < warmUp + rounds; round++) {
    for (const { name, samples } of round % 2 ? runs.toReversed() : runs) samples.push(await sides[name](round));
  }
  const medians = runs.map(({ name, samples }) => [name, samples.slice(warmUp).sort((a, b) => a - b)[rounds >> 1]]);
  return Object.fromEntries(medians);
}

export function time(action: () => unknown): number {
  const start = performance.now();
  action();
  return performance.now() - start;
}
