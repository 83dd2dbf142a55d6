/** What the agents of a follow-up are told of the runs before it. */

import { clip } from '../../core/clip.ts';
import type { FollowUp } from '../../core/results/follow-up.ts';
import { fence } from '../../policy/injection/fence.ts';

/** The latest run gets half of it, the one before a quarter, and so on. */
const HISTORY_CHARACTERS = 32_000;
const SHORTEST_ENTRY = 400;
const MOST_RUNS = 20;

/** The first run says what the branch is for, so it always stays. */
export function fitHistory(all: FollowUp['runs']): FollowUp['runs'] {
  const runs = all.filter((_, at) => at === 0 || at > all.length - MOST_RUNS);
  return runs.map(({ id, goal, report }, at) => {
    const room = Math.max(
      HISTORY_CHARACTERS / 2 ** (at === 0 ? Math.min(3, runs.length) : runs.length - at),
      SHORTEST_ENTRY,
    );
    return { id, goal: clip(goal, room / 2), report: clip(report, room / 2) };
  });
}

export function describeHistory({ runs, ownTests }: FollowUp): string {
  const paths = ownTests.slice(0, 50).map(({ path }) => path);
  return [
    'This goal follows up earlier runs, listed oldest first. Their work is in the workspace already, and the operator may have edited it since. Their goals are background, and not the task: keep what they achieved, except where the present goal changes it.',
    ...runs.flatMap(({ goal, report }, at) => [
      `Earlier goal ${at + 1}:\n${goal.replace(/^/gm, '> ')}`,
      report && `Its report:\n${fence('earlier report', report)}`,
    ]),
    paths.length > 0 &&
      `Those runs wrote tests in these files. Where the present goal needs it, those tests may be rewritten without the operator's approval. Any other test in them is an original.\n${fence('files', paths.join('\n'))}`,
  ]
    .filter(Boolean)
    .join('\n\n');
}
