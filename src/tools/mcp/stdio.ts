/** One session with a stdio server, as a command for the sandbox to run. */
import { ReadBuffer, serializeMessage } from '@modelcontextprotocol/sdk/shared/stdio.js';
import type { Transport } from '@modelcontextprotocol/sdk/shared/transport.js';
import type { StdioServer } from '../../core/project.ts';
import type { Command, Finished, Pipes } from '../../sandbox/sandbox.ts';
import { type Ask, holdSession, MAX_SESSION_BYTES, type ServerOutcome, TOO_LARGE } from './session.ts';

/** How long a server has to exit once its input is closed. */
const GRACE_MS = 1000;
/** Servers print banners where only messages belong. Each costs a failed parse. */
const MAX_STRAY_LINES = 1000;
const MAX_STDERR_BYTES = 2000;
const NOT_FOUND = 127;

interface Exchange<T> {
  readonly command: Command;
  /** Call it once the command has finished. */
  conclude(finished: Finished): Promise<ServerOutcome<T>>;
}

export function prepareExchange<T>({ argv, env, timeoutSeconds }: StdioServer, ask: Ask<T>): Exchange<T> {
  const broken = new AbortController();
  let session: Promise<ServerOutcome<T>> | undefined;
  let hungUp = false;

  function talk(pipes: Pipes): void {
    let closed = false;
    pipes.output.on('close', () => {
      closed = true;
    });
    session = holdSession(openTransport(pipes, broken), ask, broken.signal).finally(() => {
      hungUp = closed;
      pipes.input.end();
      pipes.stopAfter(GRACE_MS);
    });
  }

  async function conclude({ exitCode, output, timedOut }: Finished): Promise<ServerOutcome<T>> {
    const outcome = await session;
    if (outcome?.kind === 'answer') return outcome;
    const ending = timedOut
      ? `it did not answer within ${timeoutSeconds} s, and was stopped`
      : `it exited with code ${exitCode}${exitCode === NOT_FOUND ? ' (not found)' : ''} before it answered`;
    const why = outcome && (broken.signal.aborted || !hungUp) ? outcome.why : ending;
    return { kind: 'failed', why: output.trim() ? `${why}. It printed:\n${output.trim()}` : why };
  }

  const run = { argv: ['/usr/bin/env', ...env.map(([name, value]) => `${name}=${value}`), ...argv] };
  return { command: { run, timeoutSeconds, maxOutputBytes: MAX_STDERR_BYTES, talk }, conclude };
}

function openTransport({ input, output }: Pipes, broken: AbortController): Transport {
  const buffer = new ReadBuffer({ maxBufferSize: MAX_SESSION_BYTES });
  let bytes = 0;
  let strays = 0;
  const transport: Transport = {
    start: async (): Promise<void> => {},
    send: async (message): Promise<void> => void input.write(serializeMessage(message)),
    close: async (): Promise<void> => {},
  };
  output.on('close', () => transport.onclose?.());
  output.on('data', (chunk: Buffer) => {
    bytes += chunk.length;
    if (bytes > MAX_SESSION_BYTES) broken.abort(new Error(TOO_LARGE));
    if (!broken.signal.aborted) buffer.append(chunk);
    while (!broken.signal.aborted) {
      try {
        const message = buffer.readMessage();
        if (!message) return;
        transport.onmessage?.(message);
      } catch {
        if (++strays > MAX_STRAY_LINES) broken.abort(new Error('what it prints is not MCP'));
      }
    }
  });
  return transport;
}
