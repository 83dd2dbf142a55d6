/** Puts contenders in order by what their tests and probes showed. */

import { SCREENINGS } from '../../core/events/best-of.ts';
import type { Screened } from '../../core/results/best-of.ts';

export const RULE = 'the most tests and probes that show the change, then the smallest diff';

const NAMED_TESTS = 3;

export interface Shown extends Screened {
  /** The tests and probes that it fails, where a failure may also be the fault of something else. */
  readonly tests: readonly string[];
  readonly probes: readonly number[];
  /** How many tests and probes speak for it. */
  readonly shown: number;
  /** Of its diff. */
  readonly size: number;
}

/** The most promising first. What fails for all of them rules out none. */
export function rank(all: readonly Shown[]): Screened[] {
  const tested = ruleOut(all, 'tests');
  return ruleOut(tested, 'probes')
    .sort((a, b) => placeOf(a) - placeOf(b) || failuresOf(a) - failuresOf(b) || b.shown - a.shown || a.size - b.size)
    .map(({ tests, probes, shown, size, ...screened }) => screened);
}

function ruleOut(all: readonly Shown[], by: 'tests' | 'probes'): Shown[] {
  const sound = all.filter(({ screening }) => screening === 'sound');
  const failures = (each: Shown): readonly (string | number)[] => each[by];
  return all.map((each) => {
    const own = failures(each).filter((failure) => !sound.every((other) => failures(other).includes(failure)));
    if (each.screening !== 'sound' || own.length === 0) return each;
    if (by === 'probes')
      return { ...each, screening: 'failed_probes', detail: `it fails probe ${own.join(', ')}, which another passes` };
    const detail = `it fails what another passes: ${own.slice(0, NAMED_TESTS).join(', ')}`;
    return { ...each, screening: 'failed_tests', detail };
  });
}

function placeOf({ screening }: Shown): number {
  return SCREENINGS.indexOf(screening);
}

function failuresOf({ tests, probes }: Shown): number {
  return tests.length + probes.length;
}
