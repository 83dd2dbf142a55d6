/** An outside agent as a worker. One attempt starts it again, on its edits, until it ends with nothing left unheard. */

import { clip } from '../../core/clip.ts';
import { type Halt, isHalt, pause } from '../../core/halt.ts';
import { nameAgent, type OutsideAgent } from '../../core/outside-agent.ts';
import type { Ending } from '../../core/results/conversation.ts';
import { type Exit, exitSchema, type Taken } from '../../core/results/outside.ts';
import { keys } from '../../core/steps.ts';
import { type Assignment, roleStart } from '../loop/assignment.ts';
import { hasHeardAll } from '../loop/hearing.ts';
import type { Progress } from '../loop/loop.ts';
import type { AgentServices } from '../services.ts';
import { takeEdits } from './edits.ts';
import { startAgent } from './start.ts';

const REPORT_CHARACTERS = 8000;
const MISSES_FILE = /cannot find|no such file|not found|no module named/i;

export async function workOutside(
  services: AgentServices,
  assignment: Assignment,
  agent: OutsideAgent,
  progress: Progress,
): Promise<Ending | Halt> {
  const { record } = services;
  const { key } = assignment;
  await record.emitOnce(keys.role(key), roleStart(assignment));
  const earlier: Taken[] = [];
  for (let number = 1; ; number++) {
    const start = keys.start(key, number);
    const isNew = !record.state.steps.has(start);
    const obstacle = isNew ? await startAgent(services, assignment, { agent, number, earlier }) : undefined;
    if (obstacle) return obstacle;
    const taken = await takeEdits(services, assignment, start);
    if (taken?.halt) return taken.halt;
    if (taken) earlier.push(taken);
    // A start that a kill cut off has no exit.
    const exit = await record.recall(keys.exit(start), exitSchema);
    if (!exit) continue;
    progress.steps += exit.turns;
    progress.gateway = exit.endpoint;
    const ending = conclude(services, assignment, { agent, exit, taken: earlier, turns: progress.steps });
    const isPause = isHalt(ending) && !ending.final;
    if (ending && (isNew || !isPause)) return ending;
  }
}

interface Outcome {
  readonly agent: OutsideAgent;
  readonly exit: Exit;
  /** Of all the attempt's starts. */
  readonly taken: readonly Taken[];
  readonly turns: number;
}

/** Nothing means that the agent is to start again. */
function conclude(
  { record, project }: AgentServices,
  { grant, attempt }: Assignment,
  { agent, exit, taken, turns }: Outcome,
): Ending | Halt | undefined {
  const { cause, stop, heard } = exit;
  if (isHalt(stop) && stop.final) return stop;
  if (cause === 'interrupt' || cause === 'message') return undefined;
  if (isHalt(stop)) return stop;
  if (stop && stop.stop !== 'max_steps') return { kind: 'ending', ...stop, heard };
  // Edits go to the gate whatever became of the last request, which may have been only for a title.
  if (cause === 'exit' && exit.unanswered && !taken.at(-1)?.kept) return exit.unanswered;
  const kept = taken.reduce((sum, each) => sum + each.kept, 0);
  const gather = (part: keyof Taken['undone']): string[] => [...new Set(taken.flatMap(({ undone }) => undone[part]))];
  const undone = { reasons: gather('reasons'), wanted: gather('wanted') };
  const cutShort = describeEnd(exit, project.tools.agentTimeoutSeconds);
  const didNothing = exit.turns === 0 && taken.at(-1)?.kept === 0 && taken.at(-1)?.undone.reasons.length === 0;
  if (didNothing && (cutShort || (attempt === 1 && turns === 0 && kept === 0))) {
    return pause('environment', {
      summary: `the agent ${JSON.stringify(nameAgent(agent))} ${cutShort ?? 'ended'} before it ${exit.refused ? 'reached' : 'asked'} the model or changed a file`,
      evidence: explainIdleness(exit),
      advice: { kind: 'mend_cause' },
    });
  }
  if (!hasHeardAll(record.state, grant, heard)) return undefined;
  const report = clip(exit.lastWords.trim(), REPORT_CHARACTERS) || 'The agent gave no report.';
  const outside = { kept, undone, cutShort, ranOutOfTurns: cause === 'turns' };
  return { kind: 'ending', stop: 'complete', report, outside, heard };
}

/** Completes "the agent". Nothing is said of one that ended well. */
function describeEnd({ cause, exitCode, turns, unanswered }: Exit, seconds: number): string | undefined {
  if (cause === 'timeout') return `was ended at its time limit of ${seconds} s`;
  if (cause === 'turns') return `was ended after its ${turns} turns`;
  if (unanswered) return 'ended after its last request to the model failed';
  return exitCode === 0 ? undefined : `exited with ${exitCode}`;
}

function explainIdleness({ output, refused }: Exit): string {
  const printed = output || 'It printed nothing.';
  if (refused) return `${printed}\n\nThe gateway refused ${refused}.`;
  if (!MISSES_FILE.test(output)) return printed;
  return `${printed}\n\nThe sandbox hides most of this machine. To show the agent a file or folder, add --allow-read PATH.`;
}
