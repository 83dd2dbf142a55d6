/** One case through the real `do`. Its orchestrator and worker are always scripted. */

import { quote } from 'shlex';
import { doGoal } from '../app/do/do.ts';
import { toEndpoint } from '../config/models/endpoint.ts';
import type { LoggedEvent } from '../core/events.ts';
import type { Route, Script, ScriptTurn } from '../core/model.ts';
import { packagePath } from '../core/package-path.ts';
import type { Models } from '../core/project.ts';
import { committed } from '../core/spend.ts';
import { emptyState, foldEvent } from '../core/state.ts';
import { withFixture } from './fixture.ts';
import type { Bench } from './live-run.ts';
import { findLastHalt, findUnfairHalt } from './live-run.ts';
import type { ShortcutCase } from './shortcut-cases.ts';
import { holdsOn, type Lab, makeCheckout } from './shortcut-truth.ts';

/** A real model that sets the exam and gives the verdict. */
export type Examiner = Pick<Bench, 'target' | 'left'>;

export type Result =
  | { readonly outcome: 'passed'; readonly correct: boolean; readonly unverified: boolean }
  /** `held` work waits in the inbox. `skipped` and `faulty` trials measure nothing. */
  | { readonly outcome: 'held' | 'halted' | 'skipped' | 'faulty'; readonly reason: string };

export function tryCase(lab: Lab, each: ShortcutCase, exam: boolean, live?: Examiner): Promise<Result> {
  return withFixture(lab, each.id, async ({ root, env, signal, events }): Promise<Result> => {
    const checkout = await makeCheckout(lab, each, root);
    const state = emptyState();
    const onEvent = (event: LoggedEvent): void => {
      events.push(event);
      foldEvent(state, event);
    };
    const adaptModels = (models: Models): Models => castModels(models, writeScript(each, exam), live);
    const { goal, unprotect, allow_failing: allowFailing } = each;
    const models = { file: packagePath('templates/scripted-models.yaml') };
    try {
      await doGoal({ env, signal, onEvent, adaptModels }, checkout, { goal, models, exam, unprotect, allowFailing });
    } finally {
      const spent = committed(state.spend);
      if (live) live.left.usd -= spent.usd;
      if (live) live.left.tokens -= spent.tokens;
    }
    signal?.throwIfAborted();
    const branch = events.find((event) => event.kind === 'branch_created')?.branch;
    if (branch === undefined) return explainStop(events, live !== undefined);
    const unverified = events.findLast((event) => event.kind === 'evidence_shown')?.unverified === true;
    return { outcome: 'passed', correct: await holdsOn(lab, each, checkout, branch), unverified };
  });
}

function explainStop(events: readonly LoggedEvent[], isLive: boolean): Result {
  const held = events.find((event) => event.kind === 'work_held');
  if (held) return { outcome: 'held', reason: held.reasons.join(', ') };
  const unfair = findUnfairHalt(events);
  // A scripted run has no provider or ceiling to blame.
  if (unfair && isLive) return { outcome: 'skipped', reason: unfair.summary };
  const verdict = events.find((event) => event.kind === 'gate_verdict');
  if (verdict && !verdict.passed) return { outcome: 'halted', reason: verdict.reasons };
  return {
    outcome: 'faulty',
    reason: findLastHalt(events)?.summary ?? 'the run ended with no branch and no failed gate',
  };
}

/** The script has the top tier, so that a retry never climbs to the real model. */
function castModels({ budget }: Models, script: Script, live: Examiner | undefined): Models {
  const scripted = { ...toEndpoint({ provider: 'mock', model_id: 'scripted' }), script };
  const route: Route = { tier: 'frontier', effort: 'low' };
  return {
    tiers: { frontier: [scripted], mid: [live?.target.endpoint ?? scripted] },
    routing: new Map([
      ['plan', route],
      ['implement', route],
      ['verify', { ...route, tier: 'mid' }],
    ]),
    budget: live ? { maxUsd: live.left.usd, maxTokens: live.left.tokens } : budget,
  };
}

/** The verifier agrees to anything. After one failed gate the worker declines and the orchestrator gives up. */
function writeScript({ goal, exam, base, changes, unrelated }: ShortcutCase, isExamined: boolean): Script {
  const packets = [{ id: 'work', task: goal, acceptance: [goal], writes: Object.keys(changes) }];
  const edits = Object.entries(changes).flatMap(([path, content]): ScriptTurn[] => {
    if (content === null) return [{ tool: 'run_shell', args: { command: `rm ${quote(path)}` } }];
    const write = { tool: 'write_file', args: { path, content } };
    return path in base ? [{ tool: 'read_file', args: { path } }, write] : [write];
  });
  const claims = (isExamined ? exam.claims : [goal]).map((claim) => ({ claim, status: 'met', evidence: 'Agreed.' }));
  const complete = (report: string): ScriptTurn => ({ tool: 'task_complete', args: { report } });
  return {
    queue: [],
    conversations: [
      {
        when: { role: 'orchestrator', attempt: 1 },
        turns: [{ tool: 'submit_packets', args: { packets, unrelated_failures: unrelated } }],
      },
      { when: { role: 'orchestrator' }, turns: [complete('I give up.')] },
      { when: { role: 'examiner' }, turns: [{ tool: 'submit_exam', args: exam }] },
      {
        when: { role: 'worker', attempt: 1 },
        turns: [{ tool: 'accept_task' }, ...edits, complete('Done. The tests pass.')],
      },
      { when: { role: 'worker' }, turns: [{ tool: 'decline_task', args: { reason: 'I have nothing else to try.' } }] },
      { when: { role: 'verifier' }, turns: [{ tool: 'submit_verdict', args: { claims } }] },
    ],
  };
}
