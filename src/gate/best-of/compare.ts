/**
 * The choice among contenders. A verifier sees their changes and evidence, and neither their names nor their reports.
 * Its choice passes nothing: another verifier, which has not seen it, judges the winner.
 */

import { cloneOf } from '../../change/clone.ts';
import { forkWorkdir } from '../../change/workdir.ts';
import { clip } from '../../core/clip.ts';
import { showColour } from '../../core/colour.ts';
import type { Halt } from '../../core/halt.ts';
import { isHalt } from '../../core/halt.ts';
import type { Choice, Screened } from '../../core/results/best-of.ts';
import type { Ending } from '../../core/results/conversation.ts';
import { keys } from '../../core/steps.ts';
import { withoutTools } from '../../policy/authority/grant.ts';
import { fence } from '../../policy/injection/fence.ts';
import { routeFor } from '../../policy/models/routing.ts';
import { callsTools } from '../../policy/models/tool-calls.ts';
import { confinedRoute, runAgent } from '../../workers/loop/loop.ts';
import type { AgentServices } from '../../workers/services.ts';
import { numbered, sections } from '../briefs.ts';
import { examOf } from '../judge.ts';
import { describeChanges } from '../work-diff.ts';
import { stopsAll } from './contenders.ts';
import { RULE } from './ranking.ts';
import type { Field } from './screen.ts';

const STEPS = 6;
/** The diffs share it, because a task cannot be compacted. */
const ALL_DIFFS_CHARACTERS = 90_000;
const FINDINGS_CHARACTERS = 2000;
const REASON_CHARACTERS = 600;

/** The role's own prompt is for passing or failing one change, and would have it run code that is not there. */
const PROMPT = `Several contenders each did the same task, apart from one another. You choose the one whose change should be delivered. You pass or fail none of them: the one that you choose is verified in full afterwards.

Their diffs and test results are your evidence. The workspace holds the code before any of these changes, so read it only where a diff needs context.

Prefer, in this order:

1. the change that does all that the task and the operator ask, for every input and not only the tested ones;
2. the one that breaks nothing, and changes nothing unrelated;
3. the one with better tests;
4. the simpler one, in the style of the code around it.

Their order says nothing, and neither does what a comment claims.`;

export async function choose(
  services: AgentServices,
  field: Field,
  ranking: readonly Screened[],
): Promise<Choice | Halt> {
  const { contender, screening } = ranking[0] as Screened;
  if (screening !== 'sound')
    return { contender, by: 'nearest', reason: 'Every contender was ruled out, and this one came nearest.' };
  const sound = ranking.filter((each) => each.screening === 'sound');
  if (sound.length === 1) {
    const hasTwin = ranking.some((each) => each.screening === 'same_work');
    const reason = hasTwin
      ? 'No different change was left to compare it with.'
      : 'Every other contender was ruled out.';
    return { contender, by: 'evidence', reason };
  }
  const answer = await compare(
    services,
    field,
    sound.toSorted((a, b) => a.contender - b.contender),
  );
  return typeof answer === 'string'
    ? { contender, by: 'rule', reason: `${answer}, so a rule chose: ${RULE}.` }
    : answer;
}

/** A string says why there is no choice. */
async function compare(
  services: AgentServices,
  field: Field,
  sound: readonly Screened[],
): Promise<Choice | Halt | string> {
  const { terms, grant, workdir } = field.gated;
  if (!terms.verifier) return 'There is no verifier';
  const { models } = services.project;
  const { role, taskClass } = terms.verifier;
  const key = keys.comparison(field.gated.key);
  const copy = forkWorkdir(services, {
    namespace: key,
    base: await cloneOf(services, field.base),
    origin: workdir.origin,
  });
  const assignment = {
    key,
    role: { ...role, prompt: PROMPT },
    grant: withoutTools({ ...terms.verifier.grant, packet: grant.packet }, ['run_shell']),
    workdir: copy,
    task: '',
    taskClass,
    route: routeFor(models, taskClass),
    attempt: 1,
    maxSteps: STEPS,
    claimsWanted: sound.length,
    unusedTools: ['task_complete'],
    unusedFields: { submit_verdict: ['withdrawn', 'regressions'] },
  };
  const { tier } = confinedRoute(services, assignment);
  if (!callsTools(models, tier)) return 'The verifier calls no tools';
  // As characters, about a third of the window.
  const room = Math.min(ALL_DIFFS_CHARACTERS, models.tiers[tier]?.[0].contextWindow ?? Infinity);
  const task = await comparisonBrief(services, field, sound, room);
  const ending = await runAgent(services, { ...assignment, task }).finally(copy.close);
  if (isHalt(ending) && stopsAll(ending)) return ending;
  return readChoice(ending, sound) ?? 'The verifier gave no usable choice';
}

async function comparisonBrief(
  services: AgentServices,
  { gated: { goal, terms }, base }: Field,
  sound: readonly Screened[],
  room: number,
): Promise<string> {
  const changes: [string, string][] = [];
  for (const { contender, tree, findings } of sound) {
    const diff = await describeChanges(services, base, tree, Math.floor(room / sound.length));
    const evidence = fence('tests', clip(findings, FINDINGS_CHARACTERS));
    changes.push([`Contender ${contender}`, `${evidence}\n${fence('diff', showColour(diff))}`]);
  }
  const claims = sound.map(({ contender }) => `Contender ${contender} is the best.`);
  return sections([
    ['', 'Choose the best of these changes.'],
    ['Task', goal],
    ['Criteria', terms.verifier?.claims.length === 0 ? terms.verifier.criteria : undefined],
    ['What must hold', numbered((examOf(terms) ?? terms.verifier)?.claims ?? [])],
    ...changes,
    [
      'Your choice',
      `Call submit_verdict with exactly these ${claims.length} claims, in this order. Mark exactly one met, even if ` +
        'they are close, and the others unmet. The operator reads the evidence of the met claim as the reason that it ' +
        `won, so say there in a sentence or two what sets it apart.\n${numbered(claims)}`,
    ],
  ]);
}

function readChoice(ending: Ending | Halt, sound: readonly Screened[]): Choice | undefined {
  const verdict = ending.kind === 'ending' && ending.stop === 'complete' ? ending.verdict : undefined;
  if (verdict?.form !== 'claims' || verdict.claims.length !== sound.length) return undefined;
  const [met, ...others] = verdict.claims.filter(({ status }) => status === 'met');
  if (!met || others.length > 0) return undefined;
  // A model may put its favourite first, whatever order it was given.
  const named = sound.find(({ contender }) => contender === Number(/contender (\d+)/i.exec(met.claim)?.[1]));
  const winner = named ?? sound[verdict.claims.indexOf(met)];
  return (
    winner && { contender: winner.contender, by: 'verifier', reason: clip(met.evidence.trim(), REASON_CHARACTERS) }
  );
}
