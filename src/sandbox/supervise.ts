import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { Server } from 'node:net';
import type { Duplex } from 'node:stream';
import { dropColour } from '../core/colour.ts';
import { errorMessage } from '../core/problem.ts';
import { boundOutput } from './bounded-output.ts';
import { listDescriptors } from './descriptors.ts';
import { listAssignments } from './environment.ts';
import type { Command, Finished, NotStarted } from './sandbox.ts';

/** The descriptor over which an outlet's socket comes out of the sandbox. */
export const CHANNEL = 5;

export interface Handover {
  /** Runs inside, in front of the command. It sends one listening socket over the channel, and waits for an answer. */
  readonly prefix: readonly string[];
  serve(listener: Server): void;
}

export interface Launch {
  /** The backend's command line, up to the program that it should confine. */
  readonly argv: readonly string[];
  /** For the backend's own program. The command's environment is part of `argv`. */
  readonly env?: NodeJS.ProcessEnv;
  readonly cwd?: string;
  /** A shell line, run outside, that ends a command which killing the backend's process would leave running. */
  readonly stop?: string;
  /** The backend writes `"child-pid"` to descriptor 4: the process whose death ends all the others. */
  readonly reportsInit?: boolean;
  /** Background processes can survive the command and hold its output open. */
  readonly leavesStragglers?: boolean;
  readonly handover?: Handover;
}

/**
 * Runs outside the sandbox. Descriptor 3 closes when the harness dies in any way, and the watcher then kills the group.
 * `cat` gives the command a real pipe: Node's are sockets, on which opening `/dev/stderr` fails.
 */
function writeSupervisor({ stop = ':', reportsInit }: Launch, { maxStdoutBytes }: Command): string {
  const start = `{ "$@" 3<&- ${reportsInit ? '' : '4>&-'}; echo $? >&3; }`;
  const piped = maxStdoutBytes === undefined ? start : `{ ${start} 2>&1 >&9 9>&- | command -p cat >&2 9>&-; } 9>&1`;
  return `{ read -r _ <&3; ${stop}; kill -9 0; } >/dev/null 2>&1 4>&- &
${piped} | command -p cat
kill -9 $!; wait 2>/dev/null`;
}

const STARTED = '\u0001confined\u0001';

/**
 * Runs inside. The mark comes before anything that the command can print, so it proves that confinement was set up.
 * Waiting for the answer means that nothing starts if the harness died or gave up meanwhile.
 */
function wrapCommand({ run, talk, input, env, maxStdoutBytes }: Command): string[] {
  const start = 'argv' in run ? 'exec "$@"' : 'command -v bash >/dev/null && exec bash -c "$1"; exec sh -c "$1"';
  const source = input === undefined ? 'exec </dev/null; ' : '';
  const streams = talk ? '' : source + (maxStdoutBytes === undefined ? 'exec 2>&1; ' : '');
  const feed = input === undefined ? '' : 'command -p cat 2>/dev/null | ';
  const script = `printf '${STARTED}'; read -r answer || exit; nl='\n'; ${feed}(eval "$answer"; ${streams}${start}); exit $?`;
  const variables = env ? ['/usr/bin/env', ...listAssignments(env)] : [];
  return [...variables, '/bin/sh', '-c', script, 'sh', ...('argv' in run ? run.argv : [run.shell])];
}

/** The harness's hooks come by these, so the operator's value is added to theirs. */
const SEPARATORS = new Map([
  ['NODE_OPTIONS', ' '],
  ['PYTHONPATH', ':'],
]);

/** The answer: one line for the shell inside, in which `$nl` stands for a line break. */
function writeExports({ variables = {}, env = {} }: Command): string {
  const exports = Object.entries(variables).map(([name, given]) => {
    const value = SEPARATORS.has(name) && env[name] ? env[name] + SEPARATORS.get(name) + given : given;
    return `export ${name}='${value.replaceAll("'", `'\\''`).replaceAll('\n', () => `'"$nl"'`)}';`;
  });
  return exports.join(' ');
}

const MAX_TIMER_MS = 2 ** 31 - 1;
const SETUP_LIMIT_MS = 60_000;
const STRAGGLER_GRACE_MS = 500;
const KILLED = 137;

export async function supervise(launch: Launch, command: Command, signal: AbortSignal): Promise<Finished | NotStarted> {
  signal.throwIfAborted();
  const { handover } = launch;
  const argv = [...launch.argv, ...(handover?.prefix ?? []), ...wrapCommand(command)];
  const stdio = listDescriptors(CHANNEL);
  let child: ChildProcess;
  try {
    child = spawn('/bin/sh', ['-c', writeSupervisor(launch, command), 'sh', ...argv], {
      cwd: launch.cwd ?? '/',
      env: launch.env ?? {},
      // A session of its own has no controlling terminal.
      detached: true,
      stdio: handover ? [...stdio.slice(0, CHANNEL), 'ipc', ...stdio.slice(CHANNEL + 1)] : stdio,
    });
    child.once('message', (_, listener) => {
      if (listener instanceof Server) {
        handover?.serve(listener);
        child.once('close', () => listener.close());
      }
      // If the sandbox has gone meanwhile, its status tells why.
      child.send('served', () => {});
    });
    await once(child, 'spawn');
  } catch (error) {
    return { kind: 'not_started', detail: `the command could not be launched: ${errorMessage(error)}` };
  }
  const result = await watch(child, launch, command, signal);
  signal.throwIfAborted();
  return result;
}

async function watch(
  child: ChildProcess,
  launch: Launch,
  command: Command,
  signal: AbortSignal,
): Promise<Finished | NotStarted> {
  const [answer, stdout, stderr, lifeline, info] = child.stdio as unknown as [Duplex, Duplex, Duplex, Duplex, Duplex];
  const output = boundOutput(command.maxOutputBytes);
  const alone = command.maxStdoutBytes === undefined ? undefined : boundOutput(command.maxStdoutBytes);
  const complaints = boundOutput(2000);
  let opening = '';
  let status = '';
  let report = '';
  let started = false;
  let stopped = false;

  const stop = (): void => {
    if (status === '') stopped = true;
    const init = Number(/"child-pid":\s*(\d+)\D/.exec(report)?.[1]);
    // The backend waits for its init, and the kernel lets an init finish dying only after all its processes.
    if (!(started && status === '' && init > 1 && kill(init))) lifeline.end();
  };
  let timer = setTimeout(stop, SETUP_LIMIT_MS);
  let ended = false;
  const stopAfter = (milliseconds: number): void => {
    if (ended) return;
    clearTimeout(timer);
    timer = setTimeout(stop, Math.min(milliseconds, MAX_TIMER_MS));
  };

  stdout.on('data', (chunk: Buffer) => {
    if (started) alone?.add(chunk);
    if (started) return command.talk ? undefined : output.add(chunk);
    opening = (opening + chunk.toString()).slice(-2000);
    if (stopped || !opening.endsWith(STARTED)) return;
    started = true;
    answer.write(`${writeExports(command)}\n`);
    stopAfter(command.timeoutSeconds * 1000);
    if (command.talk || alone) stderr.on('data', output.add);
    if (!command.talk) return void answer.end(command.input);
    command.talk({ input: answer, output: stdout, stopAfter });
  });
  stderr.on('data', complaints.add);
  info.on('data', (chunk: Buffer) => {
    report += chunk.toString();
  });
  lifeline.on('data', (chunk: Buffer) => {
    status += chunk.toString();
    if (launch.leavesStragglers) stopAfter(STRAGGLER_GRACE_MS);
  });
  // Writing to a backend that has just exited is not a fault: its status tells what happened.
  for (const stream of [answer, lifeline]) stream.on('error', () => {});
  const endings = command.until ? [signal, command.until] : [signal];
  for (const ending of endings) ending.addEventListener('abort', stop);
  if (endings.some(({ aborted }) => aborted)) stop();

  await once(child, 'close');
  ended = true;
  clearTimeout(timer);
  for (const ending of endings) ending.removeEventListener('abort', stop);
  if (launch.leavesStragglers && child.pid !== undefined) kill(-child.pid);

  if (!started) {
    const silence = stopped ? 'the sandbox took too long to start' : `the sandbox exited with ${status.trim()}`;
    return { kind: 'not_started', detail: complaints.read().trim() || silence };
  }
  const exitCode = stopped || status === '' ? KILLED : Number(status);
  return { kind: 'finished', exitCode, output: dropColour(output.read()), stdout: alone?.read(), timedOut: stopped };
}

function kill(pid: number): boolean {
  try {
    return process.kill(pid, 'SIGKILL');
  } catch {
    return false;
  }
}
