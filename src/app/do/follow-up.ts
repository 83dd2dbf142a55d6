/** What a follow-up takes over from the run before it: goals and reports, tests and probes. */

import type { Unreadable } from '../../config/ignore-file.ts';
import { EARLIER_CLAIM, examSchema, type Probe } from '../../core/results/exam.ts';
import type { FollowUp } from '../../core/results/follow-up.ts';
import type { DoLaunch } from '../../core/results/launch.ts';
import type { Tree } from '../../core/tree.ts';
import { findOwnTests, undoAgentsWork } from '../../gate/own-tests.ts';
import { readGuidance } from '../../run/guidance.ts';
import type { Objects } from '../../workspace/workspace.ts';
import { fitHistory } from './history.ts';
import { listForks, type PastRun, readResult } from './past-run.ts';
import type { Earlier } from './source.ts';

/** Each is run on every tree that is judged. */
const MOST_PROBES = 40;

interface Start {
  readonly root: string;
  readonly base: Tree;
  readonly checks: readonly string[];
  readonly unreadable: Unreadable;
}

export async function takeOver(
  objects: Objects,
  earlier: Earlier,
  { root, base, checks, unreadable }: Start,
): Promise<FollowUp> {
  const { run, launch, report, branch, warnings } = earlier;
  const [phase] = run.state.phases.values();
  const started = phase?.work?.base ?? launch.imported.base;
  const users = await undoAgentsWork(objects, base, {
    base: launch.imported.base,
    users: launch.followUp?.usersTree ?? launch.imported.base,
    work: { from: started, to: (run.delivery && phase?.assurance?.tree) || started },
  });
  const goal = [launch.goal, ...run.state.said.map(({ text }) => text)].join('\n\n');
  return {
    runs: fitHistory([...(launch.followUp?.runs ?? []), { id: run.id, goal, report }]),
    // Without the branch the work begins anew, on whatever the checkout has gained since.
    forks: branch ? await listForks(root, run, launch) : [],
    branch,
    warnings: branch ? warnings : [],
    usersTree: users.hash,
    ownTests: await findOwnTests(objects, users, base, checks),
    guidance: await readGuidance(objects, users, unreadable),
    probes: (await listPassedProbes(run, launch)).slice(0, MOST_PROBES),
  };
}

/** A run that sat no exam hands on the probes that it was given. */
async function listPassedProbes(run: PastRun, { followUp }: DoLaunch): Promise<readonly Probe[]> {
  const { marks, examKey } = run;
  const exam = marks && examKey && (await readResult(run, examKey, examSchema));
  if (!exam) return followUp?.probes ?? [];
  return exam.probes
    .filter((_, at) => marks.probes[at]?.passed && !marks.withdrawn.some(({ probe }) => probe === at + 1))
    .map((probe) => ({
      ...probe,
      claim: EARLIER_CLAIM,
      basis: 'old',
      guards: probe.guards ?? exam.claims[probe.claim - 1],
    }));
}
