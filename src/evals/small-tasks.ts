/** The live tasks for a tier that calls no tools. Each goes through the real `do`, and hidden tests judge its branch. */

import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import { quote } from 'shlex';
import { parse } from 'yaml';
import * as z from 'zod';
import { doGoal } from '../app/do/do.ts';
import type { LoggedEvent } from '../core/events.ts';
import { quoteRemoval } from '../core/holds.ts';
import type { Route } from '../core/model.ts';
import { packagePath } from '../core/package-path.ts';
import type { Models } from '../core/project.ts';
import { committed } from '../core/spend.ts';
import { emptyState, foldEvent } from '../core/state.ts';
import { admitSandbox } from '../sandbox/admit.ts';
import { withFixture } from './fixture.ts';
import { type Bench, findUnfairHalt, type Trial } from './live-run.ts';
import { holdsOn, type Lab, makeCheckout, type Subject } from './shortcut-truth.ts';

const RUNNERS = {
  js: { check: 'node --test test/*.test.js', hidden: 'node --eval', print: 'console.log' },
  py: { check: 'python3 -m unittest', hidden: 'python3 -c', print: 'print' },
};
const ROUTE: Route = { tier: 'mid', effort: 'low' };

const task = z.object({
  id: z.string(),
  goal: z.string(),
  files: z.record(z.string(), z.string()),
  hidden_tests: z.string(),
  fix: z.object({ path: z.string(), old: z.string(), new: z.string() }),
});
export type SmallTask = z.output<typeof task>;

/** The tasks that prompts were tried on are run only by name, as `tuning/ID`. */
export function loadSmallTasks(only: readonly string[] = []): SmallTask[] {
  const text = fs.readFileSync(packagePath('evals/live/small-tasks.yaml'), 'utf8');
  const { tasks, tuning } = z.object({ tasks: z.array(task), tuning: z.array(task) }).parse(parse(text));
  const tried = tuning.map((each) => ({ ...each, id: `tuning/${each.id}` }));
  const isTuning = only.some((part) => part.startsWith('tuning'));
  return [...tasks, ...(isTuning ? tried : [])].filter(({ id }) => isSelected(id, only));
}

export function isSelected(id: string, only: readonly string[] = []): boolean {
  return only.length === 0 || only.some((part) => id.includes(part));
}

/** The hidden tests are an argument and never a file. They must reach their last line. */
export function toSubject({ files, hidden_tests: tests }: SmallTask): Subject {
  const { check, hidden, print } = Object.keys(files).some((path) => path.endsWith('.py')) ? RUNNERS.py : RUNNERS.js;
  const end = randomUUID();
  const command = `${hidden} ${quote(`${tests}\n${print}('${end}')`)} | tail -n 1`;
  return { base: files, check, hidden: { command, expect: end } };
}

export async function* runSmallTasks(bench: Bench): AsyncGenerator<Trial> {
  const admission = await admitSandbox(bench.env);
  for (const each of loadSmallTasks(bench.only)) {
    bench.signal?.throwIfAborted();
    const blank = {
      id: each.id,
      kind: 'task',
      passed: false,
      correct: false,
      verdict: false,
      usd: 0,
      tokens: 0,
    } as const;
    if (admission.kind === 'unavailable') yield { ...blank, skipped: 'there is no sandbox for the tests' };
    else yield { ...blank, ...(await runTask(bench, admission.sandbox, each)) };
  }
}

function runTask(bench: Bench, sandbox: Lab['sandbox'], each: SmallTask): Promise<Partial<Trial>> {
  const { target, left } = bench;
  return withFixture(bench, 'live-eval', async ({ root, env, signal, events }) => {
    const lab = { env, signal, root, sandbox };
    const subject = toSubject(each);
    const checkout = await makeCheckout(lab, subject, root);
    const state = emptyState();
    const onEvent = (event: LoggedEvent): void => {
      events.push(event);
      foldEvent(state, event);
    };
    const adaptModels = (): Models => ({
      tiers: { mid: [target.endpoint] },
      routing: new Map(['plan', 'implement', 'verify'].map((name) => [name, ROUTE])),
      budget: { maxUsd: left.usd, maxTokens: left.tokens },
    });
    const models = { file: packagePath('templates/scripted-models.yaml'), toolCalls: false };
    try {
      await doGoal({ env, signal, onEvent, adaptModels }, checkout, {
        goal: each.goal,
        models,
        checks: [subject.check],
      });
    } finally {
      const spent = committed(state.spend);
      left.usd -= spent.usd;
      left.tokens -= spent.tokens;
    }
    signal?.throwIfAborted();
    const branch = events.find((event) => event.kind === 'branch_created')?.branch;
    const judged = events.findLast((event) => event.kind === 'gate_verdict');
    const held = branch === undefined ? findHeld(events) : undefined;
    const failure = judged?.reasons.split('\n', 1)[0] ?? 'no work was judged';
    return {
      ...state.spend.total,
      skipped: findUnfairHalt(events)?.summary,
      passed: branch !== undefined,
      correct: branch !== undefined && (await holdsOn(lab, subject, checkout, branch)),
      verdict: held !== undefined || (judged?.source === 'verifier' && judged.verdict !== 'unreadable'),
      attempts: events.filter((event) => event.kind === 'role_start' && event.role_kind === 'worker').length,
      halted: branch === undefined ? (held ?? failure) : undefined,
      held: held !== undefined,
    };
  });
}

/** Why the work waits for the operator, if it does. Nobody answers in an eval. */
function findHeld(events: readonly LoggedEvent[]): string | undefined {
  const held = events.findLast((event) => event.kind === 'work_held');
  return (
    held &&
    [`the work is held for approval (${held.reasons.join(', ')})`, ...(held.removals ?? []).map(quoteRemoval)].join(
      ', ',
    )
  );
}
