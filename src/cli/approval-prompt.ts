/** `--approve-interactive`. The terminal stays in its line mode, so Ctrl-C is the same signal as at any other time. */
import { EventEmitter, once } from 'node:events';
import { openSync } from 'node:fs';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { isatty, ReadStream } from 'node:tty';
import pLimit from 'p-limit';
import type { ApprovalRequest, Approver } from '../tools/toolbox.ts';
import { block, holdForQuestion, type Line, printAside, toned } from './terminal.ts';

/** Long enough to read, and drop, what was typed before the question. */
const DRAIN_MS = 50;

/** Once standard input has given the goal, answers come from the terminal itself. */
function openKeyboard(): ReadStream | undefined {
  if (!process.stdin.readableEnded) return isatty(0) ? process.stdin : undefined;
  try {
    return new ReadStream(openSync('/dev/tty', 'r'));
  } catch {
    return undefined;
  }
}

export function openApprovalPrompt(): Approver['ask'] {
  const input = isatty(2) ? openKeyboard() : undefined;
  if (!input) {
    const notice =
      '--approve-interactive needs a terminal, and there is none. Calls that need approval go to the inbox.';
    printAside([toned('warn', `! ${notice}`)]);
    return undefined;
  }
  // Read all along: a line typed while no question is open must not answer the next one.
  const typed = new EventEmitter();
  let closed = false;
  const close = (): void => {
    closed = true;
    typed.emit('line');
  };
  createInterface({ input, terminal: false })
    .on('line', (line) => typed.emit('line', line))
    .on('error', close)
    .on('close', close);
  input.unref();
  const oneAtATime = pLimit(1);
  return (request, signal) =>
    oneAtATime(async () => {
      await sleep(DRAIN_MS, undefined, { signal });
      if (closed) return undefined;
      input.ref();
      const [line] = await holdForQuestion(
        describe(request),
        '  Allow it? [y/N] ',
        once(typed, 'line', { signal }),
      ).finally(() => input.unref());
      return line === undefined ? undefined : /^y(es)?$/i.test(line.trim());
    });
}

function describe({ agent, phase, packet, tool, args, reason }: ApprovalRequest): Line[] {
  return [
    toned('warn', `? ${agent}, in ${phase}${packet ? `/${packet}` : ''}, wants to call ${tool} with:`),
    ...block(revealUnseen(JSON.stringify(args, null, 2)), '    '),
    `  You are asked because ${reason}.`,
  ];
}

/** What is approved must be seen, so characters that draw nothing are shown as escapes. */
export function revealUnseen(text: string): string {
  return text.replace(
    /[\p{Cf}\p{Default_Ignorable_Code_Point}]/gu,
    (character) => `\\u{${character.codePointAt(0)?.toString(16)}}`,
  );
}
