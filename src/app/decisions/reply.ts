/** The operator's reply to an orchestrator's question or to a worker's decline. No model can reach this module. */

import { quote } from 'shlex';
import type { RunEvent } from '../../core/events.ts';
import { type Decline, nameOfDecliner, type Question } from '../../core/inbox.ts';
import { OperatorError } from '../../core/problem.ts';
import type { RunState } from '../../core/state.ts';
import { fence } from '../../policy/injection/fence.ts';
import { findDeclines, findQuestion } from '../../reports/inbox-items.ts';
import type { RunAddress } from '../../run/record.ts';
import { withOpenRun } from './open-run.ts';
import { isUnfilled } from './ruling.ts';

export interface Reply extends RunAddress {
  /** A phase, or `phase/packet`. The phase alone will do while only one of its packets waits. */
  readonly to: string;
  /** Absent to accept a decline's counter-proposal. */
  readonly reply?: string;
}

/** It only adds words for the agents: checks, criteria and grants stay as they were. Gives a sentence on what it did. */
export function sendReply(answer: Reply): Promise<string> {
  return withOpenRun(answer, async (record) => {
    const question = findQuestion(record.state, answer.to);
    if (question) {
      await record.emit(answerQuestion(answer, question));
      return `Your reply will reach every later agent, with the question.`;
    }
    const decline = requireDecline(record.state, answer);
    await record.emit(answerDecline(answer, decline));
    const what = answer.reply === undefined ? 'The counter-proposal' : 'Your reply';
    return `${what} joins the task of ${nameOfDecliner(decline)}. Its gate is unchanged.`;
  });
}

function answerQuestion(answer: Reply, { asked: { phase, step, question } }: Question): RunEvent {
  const { reply } = answer;
  if (reply === undefined) throw noAnswer(answer, 'A question has no counter-proposal to accept');
  requireWords(answer, reply);
  const feedback = `The orchestrator asked:\n${fence('question', question)}\nThe operator replies:\n${reply}`;
  return { kind: 'question_answered', phase, step, reply, feedback };
}

function answerDecline(answer: Reply, { phase, packet, agent, reason, counter }: Decline): RunEvent {
  const { reply } = answer;
  if (reply !== undefined) requireWords(answer, reply);
  else if (counter === '') throw noAnswer(answer, `${agent} made no counter-proposal to accept`);
  const feedback = [
    `${agent} declined ${packet === undefined ? 'its task' : `packet ${packet}`}, saying:\n${fence('decline', String(reason))}`,
    counter && `It proposed instead:\n${fence('counter-proposal', counter)}`,
    reply === undefined ? 'The operator accepts that counter-proposal.' : `The operator replies:\n${reply}`,
    'The checks and the criteria are unchanged, and the work must still meet them.',
  ];
  const accepted = reply === undefined;
  return { kind: 'decline_answered', phase, packet, accepted, feedback: feedback.filter(Boolean).join('\n') };
}

function requireDecline(state: RunState, { runId, to }: Reply): Decline {
  const waiting = [...state.phases.keys()].flatMap((phase) => findDeclines(state, phase));
  const [decline, ...others] = waiting.filter((each) => [each.phase, nameOfDecliner(each)].includes(to));
  const next = `harnessie inbox ${quote(runId)}`;
  if (!decline)
    throw new OperatorError('decline.none', `No question or decline of "${to}" waits in run ${runId}.`, { next });
  if (others.length === 0) return decline;
  const names = [decline, ...others].map(nameOfDecliner).join(', ');
  const message = `Several packets of ${to} declined, and a reply goes to one. Name it in place of the phase: ${names}.`;
  throw new OperatorError('decline.ambiguous', message, { next });
}

function requireWords(answer: Reply, reply: string): void {
  if (reply.trim() === '' || isUnfilled(reply)) throw noAnswer(answer, 'Give a reply of your own');
}

function noAnswer({ runId, to }: Reply, fault: string): OperatorError {
  return new OperatorError('decline.no_answer', `${fault}.`, {
    next: `harnessie answer ${quote(runId)} ${quote(to)} --reply TEXT`,
  });
}
