/** What the settings of a resume make of a run's own. Checks and the exam are replaced, and lists are added to. */

import type { ChangedSettings } from '../../core/events/settings.ts';
import type { RunEvent } from '../../core/events.ts';
import { canonicalJson } from '../../core/hash.ts';
import { nameAgent } from '../../core/outside-agent.ts';
import { OperatorError } from '../../core/problem.ts';
import type { DoLaunch } from '../../core/results/launch.ts';
import type { RunState } from '../../core/state.ts';
import type { Network } from '../../core/workflow.ts';
import type { GoalSettings } from '../../run/options.ts';
import { hasChanges } from '../../run/revision.ts';
import { CHECKOUT_NAMESPACE } from '../../run/wire.ts';
import type { Recorder } from '../../store/recorder.ts';
import { addIgnored } from '../../workspace/git/import.ts';
import { applyChanges, diffTrees } from '../../workspace/tree.ts';
import type { Objects } from '../../workspace/workspace.ts';
import { chooseAttempts, countAttempts } from './agents.ts';
import { requireChecks } from './setup.ts';
import { resolveReadable } from './tools.ts';
import { DO_PHASE } from './workflow.ts';

export async function applySettings(objects: Objects, earlier: DoLaunch, given: GoalSettings): Promise<DoLaunch> {
  const { checks = earlier.checks, exam = earlier.exam, includeIgnored = [] } = given;
  requireChecks(given.checks);
  const lists = { unprotect: given.unprotect, 'allow-failing': given.allowFailing, 'include-ignored': includeIgnored };
  for (const [flag, values] of Object.entries(lists)) {
    if (values?.some((value) => value.trim() === '')) throw new OperatorError('usage', `--${flag} is empty.`);
  }
  if (earlier.cluster && given.allowRead?.length)
    throw new OperatorError('usage', '--allow-read names folders of this machine, so it needs a local run.');
  return {
    ...earlier,
    checks,
    unrunTest: given.checks ? undefined : earlier.unrunTest,
    exam,
    ...chooseAttempts(given, earlier),
    allowNetwork: addHosts(earlier.allowNetwork, given.allowNetwork),
    allowRead: union(earlier.allowRead, resolveReadable(earlier.root, given.allowRead)),
    unprotect: union(earlier.unprotect, given.unprotect),
    allowFailing: union(earlier.allowFailing, given.allowFailing),
    imported: await addIgnored(earlier.root, objects, earlier.imported, includeIgnored),
  };
}

/** A name that the run halted on would halt it again. Under other checks or with other files, it may yet fit a test. */
export function dropUnclear({ state, boundary }: Recorder, launch: DoLaunch, changes: ChangedSettings): DoLaunch {
  const advice = state.phases.get(DO_PHASE)?.halt?.advice;
  const { allow_failing, unprotect, exam, agents, best_of, ...ofBaseline } = changes;
  if (advice?.kind !== 'name_failure' || hasChanges(ofBaseline)) return launch;
  const isUnclear = (name: string): boolean =>
    [name, boundary.sieve.sift(name).text].some((each) => advice.unclear.includes(each));
  return { ...launch, allowFailing: launch.allowFailing.filter((name) => !isUnclear(name)) };
}

export function listChanges(earlier: DoLaunch, launch: DoLaunch): ChangedSettings {
  const changed = <T>(read: (each: DoLaunch) => T): T | undefined =>
    canonicalJson(read(earlier)) === canonicalJson(read(launch)) ? undefined : read(launch);
  return {
    checks: changed(({ checks }) => checks),
    allow_network: changed(({ allowNetwork }) => allowNetwork),
    allow_read: changed(({ allowRead = [] }) => allowRead),
    include_ignored: earlier.imported.base === launch.imported.base ? undefined : launch.imported.included,
    unprotect: changed(({ unprotect }) => unprotect),
    allow_failing: changed(({ allowFailing }) => allowFailing),
    exam: changed(({ exam }) => exam),
    agents: changed(({ agents = [] }) => agents.map(nameAgent)),
    best_of: changed(countAttempts),
  };
}

/** Once the log has a tree for the run's workspace, the next visit starts from that and not from the base. */
export async function followBase(
  objects: Objects,
  { trees }: RunState,
  earlier: DoLaunch,
  launch: DoLaunch,
): Promise<RunEvent[]> {
  const recorded = trees.get(CHECKOUT_NAMESPACE);
  if (recorded === undefined || earlier.imported.base === launch.imported.base) return [];
  const added = diffTrees(await objects.loadTree(earlier.imported.base), await objects.loadTree(launch.imported.base));
  const before = await objects.loadTree(recorded);
  const tree = applyChanges(before, added);
  await objects.saveTree(tree, before);
  return [{ kind: 'workspace_adopted', namespace: CHECKOUT_NAMESPACE, tree: tree.hash, changed: 0, paths: [] }];
}

/** Hosts given to a run that had the whole network narrow it, as the flag promises. */
function addHosts(earlier: Network, given: Network = earlier): Network {
  return typeof earlier === 'boolean' || typeof given === 'boolean' ? given : union(earlier, given);
}

function union(earlier: readonly string[] = [], given: readonly string[] = []): string[] {
  return [...earlier, ...new Set(given.filter((each) => !earlier.includes(each)))];
}
