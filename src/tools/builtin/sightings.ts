import { sha256 } from '../../core/hash.ts';
import type { Sighting } from '../../core/results/conversation.ts';

/** Adds what was seen earlier, if it was of the same bytes. The ranges come out sorted, joined and non-empty. */
export function mergeSightings(earlier: Sighting | undefined, latest: Sighting): Sighting {
  const ranges = [...(earlier?.hash === latest.hash ? earlier.lines : []), ...latest.lines];
  const lines: [number, number][] = [];
  for (const [first, last] of ranges.filter(([from, to]) => from <= to).sort(([a], [b]) => a - b)) {
    const previous = lines.at(-1);
    if (previous && first <= previous[1] + 1) previous[1] = Math.max(previous[1], last);
    else lines.push([first, last]);
  }
  return { ...latest, lines };
}

export function firstUnseenLine({ lines: [range], totalLines }: Sighting): number | undefined {
  const line = range?.[0] === 1 ? range[1] + 1 : 1;
  return line <= totalLines ? line : undefined;
}

export function sightWhole(path: string, content: Buffer): Sighting {
  const totalLines = countLines(content.toString('latin1'));
  return mergeSightings(undefined, { path, hash: sha256(content), lines: [[1, totalLines]], totalLines });
}

/** A last line counts whether or not a newline ends it. */
export function countLines(text: string): number {
  let count = text === '' || text.endsWith('\n') ? 0 : 1;
  for (let at = text.indexOf('\n'); at !== -1; at = text.indexOf('\n', at + 1)) count++;
  return count;
}
