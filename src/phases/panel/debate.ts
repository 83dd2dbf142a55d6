/** The conversations of a panel: positions formed apart, then rounds of objections. */

import * as z from 'zod';
import { allEnded } from '../../core/all-ended.ts';
import { clip } from '../../core/clip.ts';
import { type Halt, isHalt } from '../../core/halt.ts';
import type { Route } from '../../core/model.ts';
import type { Ending } from '../../core/results/conversation.ts';
import type { StepKey } from '../../core/steps.ts';
import { keys } from '../../core/steps.ts';
import type { Panel, Phase, Position } from '../../core/workflow.ts';
import { sections } from '../../gate/briefs.ts';
import { roleNamed } from '../../gate/roles.ts';
import { grantFor, readerGrant, withoutTools } from '../../policy/authority/grant.ts';
import { fence } from '../../policy/injection/fence.ts';
import { confine } from '../../policy/models/containment.ts';
import { routeFor } from '../../policy/models/routing.ts';
import { runAgent } from '../../workers/loop/loop.ts';
import type { Run } from '../run.ts';
import { policyOf } from '../terms.ts';
import { abstention, readObjections, readStand } from './answers.ts';
import type { Debate, Objection, RecordedPosition } from './record.ts';

const MAX_PROSE_CHARACTERS = 20_000;
/** A panellist is offered no task to accept, and has nothing to change. */
const NOT_FOR_PANELLISTS = ['accept_task', 'decline_task', 'request_change'];

const POSITION = `You sit on a panel. The others answer the same question and you cannot see their answers. You can read the workspace and change nothing. Form your own view from what you find there, and say what would change it. Agreement has no value in itself: where the panel is split, a person decides.

Finish with task_complete. In the report give your reasons and evidence, then end with exactly one JSON object:
{"stance": "...", "summary": "your position in one sentence"}
The stance is one of four words: recommend (go ahead), oppose (do not), alternative (do something else, which you describe) or abstain (the evidence does not decide it). Only if the question offers several options, add "option" with the one you recommend, spelt as the question spells it.`;

const OBJECTIONS = `The panel's positions are below. Check them against the workspace, which you can read and not change. Object to a false claim, a missed risk or a conclusion that does not follow, and not to wording. An objection cannot be withdrawn and sends the question to a person. Do not repeat one that already stands.

Finish with task_complete, and end the report with exactly one JSON object. Each objection is one string of at most 500 characters, and the list is empty if you have none:
{"objections": []}`;

export interface Sitting {
  readonly key: StepKey;
  readonly phase: Phase;
  readonly panel: Panel;
  readonly question: string;
}

interface Seat extends Position {
  readonly label: string;
  readonly route: Route;
}

export async function holdDebate(run: Run, sitting: Sitting): Promise<Debate | Halt> {
  const { key, phase, panel, question } = sitting;
  const seats = seatPanel(run, sitting);
  const opening = sections([
    ['', POSITION],
    ['Question', question],
  ]);
  const stated = await askAll(run, sitting, seats, 0, () => opening);
  if (isHalt(stated)) return stated;
  const positions = stated.map(([seat, ending]) => toPosition(run, seat, ending));
  await run.record.once(keys.positions(key), z.void(), (step) => {
    for (const { label, model, provider, endpoint, stance, option } of positions)
      step.emit({ kind: 'position_recorded', phase: phase.name, label, model, provider, endpoint, stance, option });
  });
  const objections: Objection[] = [];
  for (let round = 1; round <= panel.rebuttalRounds; round++) {
    const brief = ({ label }: Seat): string => objectionBrief(question, label, { positions, objections });
    const answered = await askAll(run, sitting, seats, round, brief);
    if (isHalt(answered)) return answered;
    const raised = answered.flatMap(([seat, ending]) => toObjections(run, seat, ending));
    if (raised.length === 0) break;
    await run.record.once(keys.objections(key, round), z.void(), (step) => {
      for (const objection of raised) step.emit({ kind: 'objection_recorded', phase: phase.name, ...objection });
    });
    objections.push(...raised);
  }
  return { positions, objections };
}

function seatPanel(run: Run, { phase, panel }: Sitting): Seat[] {
  const taken = new Set<string>();
  return panel.positions.map((position) => {
    let label = position.agent;
    for (let repeat = 2; taken.has(label); repeat++) label = `${position.agent}-${repeat}`;
    taken.add(label);
    return { ...position, label, route: routeFor(run.project.models, position.taskClass, policyOf(run, phase)) };
  });
}

/** Every conversation has settled before a halt or an error leaves here, so none writes to a closed record. */
async function askAll(
  run: Run,
  sitting: Sitting,
  seats: readonly Seat[],
  round: number,
  brief: (seat: Seat) => string,
): Promise<[Seat, Ending][] | Halt> {
  const inOrder = seats.some((seat) => isScripted(run, sitting.phase, seat));
  const asked: Promise<[Seat, Ending | Halt]>[] = [];
  for (const seat of seats) {
    const answer = askSeat(run, sitting, seat, round, brief(seat));
    asked.push(answer.then((ending) => [seat, ending]));
    if (inOrder && isHalt((await asked.at(-1))?.[1])) break;
  }
  const answers = await allEnded(asked);
  const halts = answers.map(([, ending]) => ending).filter(isHalt);
  return halts.find(({ final }) => final) ?? halts[0] ?? (answers as [Seat, Ending][]);
}

/** A mock's script is one queue, which only a fixed order can share. */
function isScripted(run: Run, phase: Phase, { route }: Seat): boolean {
  const { models } = run.project;
  const policy = policyOf(run, phase);
  const { tier } = (policy?.contained && confine(models, policy, route)) || route;
  return (models.tiers[tier] ?? []).some(({ provider }) => provider === 'mock');
}

function askSeat(run: Run, { key, phase }: Sitting, seat: Seat, round: number, task: string): Promise<Ending | Halt> {
  const named = roleNamed(run.project, seat.agent);
  // A verifier's rules ask for a verdict, and a panellist gives a report.
  const role = named.kind === 'verifier' ? { ...named, kind: 'worker' as const } : named;
  const acting = [...run.tools.values()].filter(({ effect }) => effect !== 'read').map(({ name }) => name);
  const grant = withoutTools(readerGrant(grantFor(run, role, phase)), [...acting, ...NOT_FOR_PANELLISTS]);
  const { label, taskClass, route } = seat;
  return runAgent(run, {
    key: round === 0 ? keys.position(key, label) : keys.objection(key, round, label),
    turn: { seat: label, round },
    role,
    grant,
    workdir: run.workdir,
    task,
    taskClass,
    route,
    attempt: 1,
    maxSteps: phase.maxSteps,
  });
}

function toPosition(run: Run, { label, agent }: Seat, ending: Ending): RecordedPosition {
  const { model = '', provider = '', baseUrl = '' } = ending.answeredBy ?? {};
  const who = { label, agent, model, provider, endpoint: baseUrl && new URL(baseUrl).host };
  if (ending.stop !== 'complete')
    return { ...who, ...abstention(`it did not finish (${ending.stop})`), unfinished: ending.stop, prose: '' };
  const report = sift(run, ending.report);
  return { ...who, ...readStand(report), unfinished: '', prose: clip(report, MAX_PROSE_CHARACTERS) };
}

function toObjections(run: Run, { label: by }: Seat, ending: Ending): Objection[] {
  if (ending.stop !== 'complete')
    return [{ by, text: `It did not finish its review (${ending.stop}), which counts as an objection.` }];
  return [...new Set(readObjections(sift(run, ending.report)))].map((text) => ({ by, text }));
}

/** Text is sifted whole, before cutting or quoting can break up what the sieve looks for. */
export function sift({ record }: Pick<Run, 'record'>, text: string): string {
  return record.boundary.sieve.sift(text).text;
}

function objectionBrief(question: string, own: string, { positions, objections }: Debate): string {
  return sections([
    ['', OBJECTIONS],
    ['Question', question],
    ...positions.map(({ label, stance, summary, prose }): [string, string] => [
      `Position of ${label}${label === own ? ' (yours)' : ''}: ${stance}`,
      fence(`position:${label}`, prose || summary),
    ]),
    ['Objections that stand', objections.map(({ by, text }) => fence(`objection:${by}`, text)).join('\n')],
  ]);
}
