/** A conversation of one turn, with a model that calls no tools. The harness finds its files and makes its calls. */

import { clip } from '../../core/clip.ts';
import { dropColour } from '../../core/colour.ts';
import { type Halt, isHalt, pause } from '../../core/halt.ts';
import type { Turn } from '../../core/model.ts';
import { orHalt } from '../../core/results/common.ts';
import type { Ending, Stall } from '../../core/results/conversation.ts';
import { type TextPrompt, textPromptSchema } from '../../core/results/text.ts';
import { keys } from '../../core/steps.ts';
import { ask } from '../../egress/ask.ts';
import { BYTES_PER_TOKEN } from '../../egress/size.ts';
import { actorOf } from '../../policy/authority/grant.ts';
import { escapeOperatorTag } from '../../policy/injection/operator-tag.ts';
import { quarantine, quarantineFenced } from '../../policy/injection/quarantine.ts';
import type { Step } from '../../store/recorder.ts';
import { dispatch } from '../../tools/dispatch.ts';
import { type Assignment, roleStart } from '../loop/assignment.ts';
import { listSaidTo } from '../loop/hearing.ts';
import type { Progress } from '../loop/loop.ts';
import type { AgentServices } from '../services.ts';
import { applyBlocks, type Call } from './edits.ts';
import { gatherExhibits } from './exhibits.ts';
import { codeBlock, type PlainTask, type Quote, SYSTEM, wordTask } from './prompts.ts';
import { readReply, readVerdict } from './reply.ts';

/** In bytes. A small model reads slowly, and does no better for more. */
const MOST_SHOWN = 12_000;
/** For the words around the files and the operator's messages, in bytes. */
const WORDING = 900;
/** In tokens. */
const LEAST_OUTPUT = 256;
const SAID_CHARACTERS = 300;

export async function converseInText(
  services: AgentServices,
  assignment: Assignment,
  task: PlainTask,
  progress: Progress,
): Promise<Ending | Halt> {
  const { key, grant, route, taskClass, attempt } = assignment;
  const opening = await services.record.once(keys.opening(key), orHalt(textPromptSchema), (step) =>
    writePrompt(services, assignment, task, step),
  );
  if (isHalt(opening)) return opening;
  const { system, exhibits, maxOutput, flagged } = opening;
  if (task.kind === 'verdict' && !task.diff && exhibits.length === 0) {
    const lack = task.diff === undefined ? 'no file was found to show it' : 'there is no change to show it';
    return ended({ verdict: { form: 'unreadable', reasons: `The verifier calls no tools, and ${lack}.` } });
  }
  const words = [opening.task, await progress.hearing.before(1)].filter(Boolean).join('\n\n');
  const answer = await ask(services.egress, {
    key: keys.turn(key, 1),
    caller: { ...actorOf(grant), attempt, step: 1 },
    taskClass,
    route,
    contained: grant.contained !== undefined,
    policy: grant.contained ?? grant.cascade,
    maxOutput,
    prompt: { system, task: words, tools: [], history: [] },
  });
  if (answer.kind === 'halt') return answer;
  Object.assign(progress, { answer, steps: 1 });
  const { text } = answer.turn;
  const stall = findStall(answer.turn);
  if (stall) return { kind: 'ending', ...stall };
  if (task.kind === 'verdict') {
    const verdict = readVerdict(text);
    const event = { kind: 'plain_verdict', phase: grant.phase, packet: grant.packet, model: answer.model } as const;
    if (verdict.form === 'whole' && verdict.passed) await services.record.emitOnce(keys.verdict(key), event);
    return ended({ verdict });
  }
  if (task.kind === 'report') return ended({ report: text.trim() });

  let calls = 0;
  let consented = false;
  const call: Call = async (name, args) => {
    const conversation = { grant, workdir: assignment.workdir, step: 1, sightings: new Map(), consented, flagged };
    const result = await dispatch(services, conversation, keys.call(keys.turn(key, 1), ++calls), {
      id: '',
      name,
      args,
    });
    consented ||= result.kind === 'dispatched' && result.control?.kind === 'accept';
    return result;
  };
  const reply = readReply(text);
  if (reply.kind === 'unusable') return unusable(`${reply.problem}. It said: ${clip(text.trim(), SAID_CHARACTERS)}`);
  if (reply.kind === 'decline') {
    const declined = await call('decline_task', { reason: reply.reason });
    return isHalt(declined) ? declined : { kind: 'ending', stop: 'declined', reason: reply.reason, counter: '' };
  }
  // It was offered the choice, so to write edits is to accept.
  const accepted = grant.needsConsent ? await call('accept_task', {}) : undefined;
  if (isHalt(accepted)) return accepted;
  const goal = [task.goal, ...progress.hearing.heard.map((said) => said.text)].join('\n');
  const edited = await applyBlocks({ services, assignment, call, goal, exhibits }, reply.blocks);
  if (edited.kind === 'halt') return edited;
  if (edited.kind === 'unusable') return unusable(edited.problem);
  return ended({ report: edited.paths.length > 0 ? `Edited ${edited.paths.join(', ')}.` : 'No further edit.' });
}

function ended(result: Partial<Extract<Ending, { stop: 'complete' }>>): Ending {
  return { kind: 'ending', stop: 'complete', report: '', ...result };
}

function unusable(detail: string): Ending {
  return { kind: 'ending', stop: 'no_action', detail, advice: { kind: 'use_stronger_model' } };
}

function findStall({ stop, text }: Turn): Stall | undefined {
  if (stop === 'refusal') return { stop, detail: 'the provider refused to answer' };
  if (stop === 'error') return { stop: 'model_error', detail: 'the model failed' };
  if (stop === 'max_tokens' || stop === 'pause_turn')
    return {
      stop: 'no_action',
      detail: 'its reply was cut off, so none of it was used',
      advice: { kind: 'raise_output' },
    };
  return text.trim()
    ? undefined
    : { stop: 'no_action', detail: 'it wrote nothing', advice: { kind: 'use_stronger_model' } };
}

async function writePrompt(
  services: AgentServices,
  assignment: Assignment,
  task: PlainTask,
  step: Step,
): Promise<TextPrompt | Halt> {
  const { grant, route } = assignment;
  const endpoints = services.project.models.tiers[route.tier] ?? [];
  const window = Math.min(...endpoints.map(({ contextWindow }) => contextWindow));
  const said = listSaidTo(services.record.state, grant).map(({ text }) => text);
  const bare = wordTask(task, [], (_, text) => text);
  const free = window * BYTES_PER_TOKEN - WORDING - Buffer.byteLength([bare, ...said].join(''));
  if (free < LEAST_OUTPUT * BYTES_PER_TOKEN) {
    const summary = `the task does not fit the context window of tier ${route.tier}`;
    return pause('context_overflow', { summary, advice: { kind: 'raise_window' } });
  }
  // The reply may be as long as the files.
  const room = Math.min(MOST_SHOWN, free * 0.45);
  const failure = task.kind === 'edit' ? [task.failure?.text, task.checks].join('\n') : '';
  const goal = [task.goal, ...said].join('\n');
  const needsFiles = task.kind !== 'verdict' || task.diff === undefined;
  const exhibits = needsFiles ? await gatherExhibits(services, assignment, step, { goal, failure, room }) : [];
  if (isHalt(exhibits)) return exhibits;
  step.emit(roleStart(assignment));
  const own = quarantineFenced(task.goal);
  const found = [...own.flagged];
  const quote: Quote = (source, text, language) => {
    const { text: safe, flags } = quarantine(source, text);
    if (flags.length > 0) found.push({ source, flags });
    return flags.length > 0 ? safe : codeBlock(text, language);
  };
  const words = escapeOperatorTag(dropColour(wordTask({ ...task, goal: own.text }, exhibits, quote)));
  for (const { source, flags } of found) step.emit({ kind: 'injection_flag', ...actorOf(grant), source, flags });
  const shown = exhibits.reduce((sum, { text }) => sum + Buffer.byteLength(text), 0);
  const maxOutput = Math.floor((free - shown) / BYTES_PER_TOKEN);
  return { system: SYSTEM[task.kind], task: words, flagged: found.length > 0, exhibits, maxOutput };
}
