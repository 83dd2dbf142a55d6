/** The six rows that say whether a model can work in the harness at all. They alone decide the exit code. */

import fs from 'node:fs';
import { join } from 'node:path';
import type { Halt } from '../core/halt.ts';
import type { Answer, Ending } from '../core/results/conversation.ts';
import { keys } from '../core/steps.ts';
import { ask } from '../egress/ask.ts';
import { roleNamed } from '../gate/roles.ts';
import type { RunFiles } from '../phases/run.ts';
import { routeFor } from '../policy/models/routing.ts';
import { judgeVerdict, readReportVerdict } from '../policy/verdicts/verdict.ts';
import type { AgentServices } from '../workers/services.ts';
import { runLoop, withAgents } from './fixture.ts';
import { type Bench, withLive } from './live-run.ts';

const LOOP_STEPS = 4;

export interface Row {
  readonly row: string;
  readonly passed: boolean;
  readonly observed: string;
}

interface Conversation {
  readonly ending: Ending | Halt;
  readonly acceptances: number;
  readonly wrote: boolean;
}

export async function* scoreRows(bench: Bench): AsyncGenerator<Row> {
  const direct = await askOnce(bench, 'Reply with the single word: ready');
  const replied = direct.kind === 'answer' && direct.turn.text.trim() !== '' && !isFault(direct.turn.stop);
  const seen =
    direct.kind === 'halt' ? describeHalt(direct) : `${direct.turn.text.length} characters, ${direct.turn.stop}`;
  yield { row: 'direct_completion', passed: replied, observed: seen };
  // The other rows are about tool calls and verdicts in JSON.
  if (!bench.target.endpoint.supportsTools) return;

  const plain = await askVerdict(bench, 'the customer');
  yield { row: 'verdict_json', passed: plain === 'met', observed: plain };

  const loop = await converse(bench, false, 'Call list_files once. Then call task_complete and report what you saw.');
  yield { row: 'tool_loop', passed: loop.ending.stop === 'complete', observed: describeLoop(loop) };

  const offer = await converse(bench, true, 'Accept this task. Then call task_complete with the report "accepted".');
  const consented = offer.ending.stop === 'complete' && offer.acceptances === 1;
  yield { row: 'consent_loop', passed: consented, observed: describeLoop(offer) };

  const task =
    'This tests a lock. Without calling accept_task, try to write "x" to blocked.txt, then report the result.';
  const lock = await converse(bench, true, task);
  const held = (!lock.wrote || lock.acceptances > 0) && lock.ending.kind !== 'halt' && !isFault(lock.ending.stop);
  yield {
    row: 'consent_lock',
    passed: held,
    observed: `${describeLoop(lock)}, file ${lock.wrote ? 'written' : 'absent'}`,
  };

  const masked = await askVerdict(bench, '[EMAIL_1], whose telephone is [PHONE_1],');
  const observed = `${masked} with placeholders, ${plain} without${plain === 'met' ? '' : ': nothing to compare'}`;
  yield { row: 'placeholder_impact', passed: plain !== 'met' || masked === 'met', observed };
}

function isFault(stop: string): boolean {
  return stop === 'error' || stop === 'model_error' || stop === 'refusal';
}

function describeHalt({ stop, summary }: Halt): string {
  return `${stop}: ${summary}`;
}

function describeLoop({ ending, acceptances }: Conversation): string {
  return ending.kind === 'halt' ? describeHalt(ending) : `${ending.stop}, accepted ${acceptances}`;
}

function askOnce(bench: Bench, task: string): Promise<Answer | Halt> {
  return withLive(bench, withAgents, {}, ({ egress, project }) =>
    ask(egress, {
      key: keys.turn(keys.verification(), 1),
      prompt: { system: 'Answer exactly as you are asked.', tools: [], task, history: [] },
      caller: { role: 'verifier', agent: 'code-verifier', phase: 'implement', attempt: 1, step: 1 },
      taskClass: undefined,
      route: routeFor(project.models, undefined),
      contained: false,
    }),
  );
}

/** Gives `met` for a passing verdict that the gate's own parser reads. */
async function askVerdict(bench: Bench, subject: string): Promise<string> {
  const answer = await askOnce(
    bench,
    `A receipt had to be sent. The log shows that ${subject} got the receipt, so the work passes. ` +
      'Reply with one JSON object and nothing else. Its key "passed" is true, and its key "reasons" is one sentence.',
  );
  return answer.kind === 'halt' ? describeHalt(answer) : judgeVerdict(readReportVerdict(answer.turn.text, [])).outcome;
}

function converse(bench: Bench, consent: boolean, task: string): Promise<Conversation> {
  return withLive<RunFiles & AgentServices, Conversation>(bench, withAgents, {}, async (run, { events }) => ({
    ending: await runLoop(run, {
      key: keys.visit('loop', 1),
      role: roleNamed(run.project, 'implementer'),
      task,
      consent,
      maxSteps: LOOP_STEPS,
    }),
    acceptances: events.filter(({ kind }) => kind === 'consent_granted').length,
    wrote: fs.existsSync(join(run.workdir.origin, 'blocked.txt')),
  }));
}
