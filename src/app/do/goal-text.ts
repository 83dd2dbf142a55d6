/** Reads a goal from a file or a pipe, as people save it and as `gh` prints it. */

import { isUtf8 } from 'node:buffer';
import { errorCode, errorMessage, OperatorError } from '../../core/problem.ts';

/** Every request of every agent holds the whole goal. */
const MAX_KIB = 256;
const FAULTS: Readonly<Record<string, string>> = {
  ENOENT: 'it does not exist',
  EISDIR: 'it is a folder',
  EACCES: 'you may not read it',
};
/** No text has these. Tabs, line and page breaks and a pasted log's colour codes are not among them. */
// biome-ignore lint/suspicious/noControlCharactersInRegex: they are what it looks for
const BINARY = /[\0-\x06\x0e-\x19]/;
/** What `gh issue view` and `gh pr view` print into a pipe: fields, a line `--`, and the body. */
const GH_FIELDS = /^title:\t(.*)\n(?:[\w -]+:(?:\t.*| *)\n)+-- *(?:\n|$)/;

/** `name` says in an error where the bytes came from. */
export async function readGoal(source: AsyncIterable<Buffer>, name: string): Promise<string> {
  const refuse = (why: string): OperatorError =>
    new OperatorError('do.no_goal', `No goal can be read from ${name}: ${why}.`);
  const chunks: Buffer[] = [];
  let size = 0;
  try {
    for await (const chunk of source) {
      chunks.push(chunk);
      size += chunk.length;
      if (size > MAX_KIB * 1024) break;
    }
  } catch (error) {
    throw refuse(FAULTS[errorCode(error) ?? ''] ?? errorMessage(error));
  }
  if (size > MAX_KIB * 1024)
    throw refuse(`it is over ${MAX_KIB} KiB. Put long material in the repository, and name that file in the goal`);
  const text = decode(Buffer.concat(chunks));
  if (BINARY.test(text)) throw refuse('it is not text. Save it as UTF-8');
  const goal = dropGhFields(text.replace(/\r\n?/g, '\n').trim()).trim();
  if (goal === '') throw refuse('it is empty');
  return goal;
}

/** Keeps the title and the body. */
export function dropGhFields(text: string): string {
  return text.replace(GH_FIELDS, (_, title: string) => `${title.trim()}\n\n`);
}

/** Windows saves UTF-16 with a byte order mark, or its own code page. */
function decode(bytes: Buffer): string {
  const mark = bytes.toString('hex', 0, 2);
  if (mark === 'fffe') return new TextDecoder('utf-16le').decode(bytes);
  if (mark === 'feff') return new TextDecoder('utf-16be').decode(bytes);
  return new TextDecoder(isUtf8(bytes) ? 'utf-8' : 'windows-1252').decode(bytes);
}
