/** An attempt, step by step: the log's events, filled out from the results and proofs that it holds hashes of. */

import { posix } from 'node:path';
import { nameLegacyProof } from '../../compat/reports.ts';
import { clip } from '../../core/clip.ts';
import type { LoggedEvent } from '../../core/events.ts';
import { mapStrings } from '../../core/map-strings.ts';
import type { Turn } from '../../core/model.ts';
import { keys, type StepKey } from '../../core/steps.ts';
import { type Attempt, nameVerdict } from '../attempt-outcome.ts';
import { placeOfCheck, previewFailure, statusOfCheck } from '../checks.ts';
import { describeRow, listFields } from '../meanings.ts';
import { readProof } from '../proofs.ts';
import { asText } from '../wording.ts';
import type { Reading } from './reading.ts';
import { type Fields, STEPS_PER_PAGE, type StepBody, type StepPage } from './shapes.ts';
import type { Recall } from './tail.ts';

const SHOWN_CHARACTERS = 40_000;
const CONTROL_TOOLS = {
  consent_granted: 'accept_task',
  consent_declined: 'decline_task',
  task_complete: 'task_complete',
};
type CallEvent = LoggedEvent<'tool_result' | keyof typeof CONTROL_TOOLS>;

export async function readSteps(reading: Reading, attempt: Attempt, page: number): Promise<StepPage> {
  const { sift, blindness } = reading.screen;
  const stored = await reading.results();
  let isPartial = false;
  const recall: Recall = <T>(hash: string | undefined): T | undefined => {
    const value = blindness ? undefined : stored<T>(hash);
    isPartial ||= value === undefined && hash !== undefined;
    return value;
  };
  const steps = attempt.steps.slice(page * STEPS_PER_PAGE, (page + 1) * STEPS_PER_PAGE).map((at) => {
    const step = describeStep(reading, attempt, reading.index.events[at] as LoggedEvent, recall);
    // Clipped only after sifting, so that no cut hides a value from the sieve.
    return { ...mapStrings(step, (text) => clip(sift(text), SHOWN_CHARACTERS)), event: at + 1 };
  });
  const cause = blindness ?? "the run's stored results are missing or changed";
  return { steps, caution: isPartial ? `Some steps show only what the log holds, as ${cause}.` : null };
}

function describeStep(reading: Reading, attempt: Attempt, event: LoggedEvent, recall: Recall): StepBody {
  const resultOf = <T>(key: string | undefined): T | undefined => recall<T>(reading.index.state.steps.get(key ?? ''));
  switch (event.kind) {
    case 'role_start': {
      const { system, task } = resultOf<{ system: string; task: string }>(event.key) ?? {};
      const route = event.route?.tier ? `${event.route.tier} tier, ${event.route.effort} effort` : '';
      return { type: 'opening', agent: asText(event.agent), role: asText(event.role_kind), route, system, task };
    }
    case 'model_turn': {
      const text = resultOf<{ turn?: Turn }>(event.key)?.turn?.text ?? '';
      const [usd, tokens] = [Number(event.usd) || 0, Number(event.tokens) || 0];
      return { type: 'turn', agent: asText(event.agent ?? event.role), model: asText(event.model), text, usd, tokens };
    }
    case 'tool_result':
    case 'consent_granted':
    case 'consent_declined':
    case 'task_complete': {
      const turn = posix.dirname(event.key ?? '') as StepKey;
      const call = resultOf<{ turn?: Turn }>(turn)?.turn?.calls.find((_, at) => keys.call(turn, at + 1) === event.key);
      return describeCall(
        event,
        mapStrings(call, reading.screen.sift),
        recall<{ content?: string }>(event.result)?.content,
      );
    }
    case 'refusal': {
      const { tool, error, detail, why } = event;
      return { type: 'refusal', tool: asText(tool), error: asText(error), detail: asText(detail), why: asText(why) };
    }
    case 'check': {
      const [name, command, passed] = [asText(event.name), asText(event.command), event.passed === true];
      // A proof opens with the command and its result, which the step already shows.
      const heading = `$ ${command}\npassed=${passed ? 'True' : 'False'}\n`;
      const { folder } = reading.places;
      const proof =
        typeof event.proof === 'string'
          ? readProof(folder, event.proof, asText(event.proof_sha256))
          : readProof(folder, nameLegacyProof(event), undefined);
      const output = proof.startsWith(heading) ? proof.slice(heading.length).replace(/^\n+/, '') : proof;
      const [status, place] = [statusOfCheck(event, attempt.accepted), placeOfCheck(event)];
      const preview = passed ? undefined : previewFailure(reading.screen.sift(output));
      return { type: 'check', name, command, place, passed, status, exit: event.exit_code, output, preview };
    }
    case 'gate_verdict': {
      const claims = Array.isArray(event.claims) ? event.claims.filter(Boolean) : [];
      const [source, reasons] = [asText(event.source), asText(event.reasons)];
      return { type: 'verdict', status: nameVerdict(attempt, event), source, reasons, claims };
    }
    default:
      return { type: 'note', kind: event.kind, text: describeRow(reading.screen.siftAll(event)) };
  }
}

function describeCall(
  event: CallEvent,
  call: Turn['calls'][number] | undefined,
  content: string | undefined,
): StepBody {
  const args = call?.args;
  const isTool = event.kind === 'tool_result';
  const logged = isTool ? asText(event.arguments) : listFields(event);
  const show = (value: unknown): string => (typeof value === 'string' ? value : JSON.stringify(value, null, 2));
  const fromLog: Fields = logged ? [['logged', logged]] : [];
  return {
    type: 'call',
    tool: isTool ? asText(event.tool) : (call?.name ?? CONTROL_TOOLS[event.kind]),
    args: args ? Object.entries(args).map(([name, value]) => [name, show(value)]) : fromLog,
    ok: !isTool || event.ok !== false,
    content: content ?? (isTool ? asText(event.content) : ''),
  };
}
