/** A run whose scripted model makes one tool call each time it is told to. */
import { EventEmitter, on } from 'node:events';
import fs from 'node:fs';
import { join } from 'node:path';
import { OURS, type Program, startProgram } from './program.ts';
import {
  type Defer,
  type Files,
  listRuns,
  makeProject,
  type Request,
  RUN,
  serveModel,
  withCleanup,
} from './project.ts';

export interface Session {
  readonly root: string;
  /** The milliseconds in the run's log from the model's turn to the tool's result. Throws if the call failed. */
  call(tool: string, args: object): Promise<number>;
  /** The milliseconds from the model's reply to the end of the next request. */
  turn(tool: string, args: object): Promise<number>;
  peakMegabytes(): number;
}

type Start = (files: Files, program?: Program) => Promise<Session>;

/** Ends every run that `use` started, and removes its project. */
export function withSessions<T>(use: (start: Start) => Promise<T>): Promise<T> {
  return withCleanup((defer) => use((files, program = OURS) => startSession(files, program, defer)));
}

/** Distinct small files in the workspace, 100 to a folder. */
export function sourceFiles(count: number): Files {
  const path = (n: number): string => `workspace/src/part-${Math.floor(n / 100)}/file-${n}.txt`;
  return Object.fromEntries(Array.from({ length: count }, (_, n) => [path(n), `file ${n}\n`]));
}

async function startSession(files: Files, program: Program, defer: Defer): Promise<Session> {
  const model = new EventEmitter();
  const requests = on(model, 'request');
  const served = await serveModel((request) => model.emit('request', request), defer);
  const root = makeProject({ ...served, ...files }, defer);
  const { ended, kill, peakMegabytes } = startProgram([...program, ...RUN], root);
  defer(() => {
    kill();
    return ended;
  });

  async function nextRequest(): Promise<Request> {
    const next = await Promise.race([requests.next(), ended]);
    if ('errors' in next) throw new Error(`The run ended early, with ${next.code}.\n${next.errors}`);
    return next.value[0];
  }

  let waiting = await nextRequest();
  async function turn(tool: string, args: object): Promise<number> {
    const start = performance.now();
    waiting.call(tool, args);
    waiting = await nextRequest();
    return waiting.arrived - start;
  }
  await turn('accept_task', {});
  return {
    root,
    turn,
    peakMegabytes,
    call: (tool: string, args: object): Promise<number> => turn(tool, args).then(() => timeLastCall(root)),
  };
}

function timeLastCall(root: string): number {
  const [id = ''] = listRuns(root);
  const lines = fs
    .readFileSync(join(root, 'runs', id, 'events.jsonl'), 'utf8')
    .split('\n')
    .slice(0, -1);
  const last = (kind: string): { ts: number; ok?: boolean } =>
    JSON.parse(lines.findLast((line) => JSON.parse(line).kind === kind) ?? '{}');
  const result = last('tool_result');
  if (!result.ok) throw new Error(`A measured call failed: ${JSON.stringify(result)}`);
  return (result.ts - last('model_turn').ts) * 1000;
}
