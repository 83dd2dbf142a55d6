export interface Row {
  readonly work: string;
  /** In milliseconds. */
  readonly measured: number;
  readonly baseline: number;
  /** The highest ratio that meets the target. Without one, the row only informs. */
  readonly target?: number;
}

const WARM_UP = 3;
const ROUNDS = 31;

/** Each side gives its own milliseconds. They take turns, so that load on the machine falls on all alike. */
export async function interleave<Name extends string>(
  sides: Record<Name, (round: number) => Promise<number> | number>,
): Promise<Record<Name, number>> {
  const runs = (Object.keys(sides) as Name[]).map((name) => ({ name, samples: [] as number[] }));
  for (let round = 0; round < WARM_UP + ROUNDS; round++) {
    for (const { name, samples } of round % 2 ? runs.toReversed() : runs) samples.push(await sides[name](round));
  }
  const medians = runs.map(({ name, samples }) => [name, samples.slice(WARM_UP).sort((a, b) => a - b)[ROUNDS >> 1]]);
  return Object.fromEntries(medians);
}

export function time(action: () => unknown): number {
  const start = performance.now();
  action();
  return performance.now() - start;
}
