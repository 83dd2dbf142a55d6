/** Logs with damaged bytes, and logs whose fields hold values of the wrong type. */
import assert from 'node:assert/strict';
import fs from 'node:fs';
import fc from 'fast-check';
import { FORMAT_VERSION, type RunEvent } from '../../src/core/events.ts';
import { OperatorError } from '../../src/core/problem.ts';
import { chainEvents } from '../../src/store/chain.ts';
import { runPlaces } from '../../src/store/places.ts';
import { readRun } from '../../src/store/read-run.ts';
import { encodeSeal, GENESIS } from '../../src/store/seal.ts';
import { smallTexts } from './inputs.ts';

const KINDS = `workflow_start workflow_done model_turn budget_reserved check phase_start phase_done work_start work_landed
  packet_start packet_done plan_held operation_start operation_end blast_radius_usage maiden_rejected tool_result`;
const FIELDS = 'phase key proof usd tokens status visit paths phases feedback namespace packet external operation';

function seal(events: object[]) {
  const configured = { kind: 'run_configured', format_version: FORMAT_VERSION };
  const { head, text } = chainEvents(GENESIS, [configured, ...events] as RunEvent[]);
  return { text, seal: encodeSeal({ ...head, closed: true }) };
}

const SOUND = seal([
  { kind: 'model_turn', phase: 'a', usd: 1, tokens: 5 },
  { kind: 'phase_done', phase: 'a', visit: 1, status: 'failed' },
]);

/** Nothing when the log is refused with a message. */
async function read(home: string, log: typeof SOUND) {
  const places = runPlaces(home, 'run');
  fs.mkdirSync(places.folder, { recursive: true });
  fs.writeFileSync(places.log, log.text);
  fs.writeFileSync(places.seal, log.seal);
  const run = await readRun(home, 'run').catch((error) => assert(error instanceof OperatorError, error));
  return run && run.chain.faults.length === 0 ? run.state : undefined;
}

export function damagedLogs(home: string) {
  const pieces = ['{', '}', '[', 'null', 'passed', '"kind":', '{"kind":"x"}\n', '"more":true,', '1e999'];
  return fc.asyncProperty(smallTexts({ pieces, sample: SOUND.text }), async (text) => {
    const state = await read(home, { ...SOUND, text });
    if (text === SOUND.text) assert(state);
    if (state) assert.deepEqual([state.phases.get('a')?.status, state.spend.total.usd], ['failed', 1]);
  });
}

export function mistypedLogs(home: string) {
  const value = fc.constantFrom<unknown>(null, 1, 'x', true, [], [1], {}, { toString: 1 });
  const event = fc
    .tuple(fc.constantFrom(...KINDS.split(/\s+/)), fc.dictionary(fc.constantFrom(...FIELDS.split(' ')), value))
    .map(([kind, fields]) => ({ kind, ...fields }));
  return fc.asyncProperty(fc.array(event, { maxLength: 4 }), async (events) => {
    const state = await read(home, seal(events));
    // No ceiling stops a spend that is not a number.
    if (state) assert(Object.values(state.spend.total).every(Number.isFinite), 'the spend is not a number');
  });
}
