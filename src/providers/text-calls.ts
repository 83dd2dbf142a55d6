import { asFields, parseJson } from './json.ts';
import { type Block, findTags, matchAt, readTaggedCall, type SentCall, skipWrappers } from './tagged-calls.ts';

interface Recovered {
  /** What the model said before its calls. */
  readonly text: string;
  readonly calls: readonly SentCall[];
}

const CALL_KEYS = new Set(['name', 'tool', 'arguments', 'parameters', 'args', 'input', 'id', 'type']);
/** What Llama and Mistral models put before their calls. */
const MARKER = /^(<\|python_tag\|>|\[TOOL_CALLS\])/;
const FENCE = /^```(?:json|tool_call)?|```$/gim;

/**
 * Finds calls that a server's parser left in the text: JSON that is the whole reply, or tagged blocks that start a
 * line and run to its end. A call quoted in prose or in a code block is only text.
 */
export function recoverCalls(reply: string): Recovered | undefined {
  const text = reply.trim();
  const fenced = text.startsWith('```') && text.endsWith('```');
  const whole = readJsonCalls(fenced ? text.replace(FENCE, '') : text.replace(MARKER, ''));
  if (whole) return { text: '', calls: whole };
  const start = findTags(text);
  const before = text.slice(0, start);
  if (start < 0 || before.split('```').length % 2 === 0) return undefined;
  const calls: SentCall[] = [];
  for (let at = skipWrappers(text, start); at < text.length; ) {
    const block = readTaggedCall(text, at) ?? readTaggedJson(text, at);
    if (!block) return undefined;
    for (const call of block.calls) calls.push(call);
    at = skipWrappers(text, block.end);
  }
  return calls.length ? { text: before.trim(), calls } : undefined;
}

function readJsonCalls(text: string): SentCall[] | undefined {
  const calls: SentCall[] = [];
  // A JSON string holds no line break, so this split never falls inside one.
  const documents = parseJson(text) ?? text.split(/(?<=\})[ \t\r]*\n\s*(?=\{)/).map(parseJson);
  for (const item of [asFields(documents).tool_calls ?? documents].flat()) {
    const call = asFields(asFields(item).function ?? item);
    const args = call.arguments ?? call.parameters ?? call.args ?? call.input;
    const name = call.name ?? call.tool;
    if (typeof name !== 'string' || args === undefined) return undefined;
    if (!Object.keys(call).every((key) => CALL_KEYS.has(key))) return undefined;
    calls.push({ id: '', name, args });
  }
  return calls.length ? calls : undefined;
}

function readTaggedJson(text: string, at: number): Block | undefined {
  const open = matchAt(/<tool_call>\s*(?=[{[])/y, text, at);
  if (!open) return undefined;
  const close = text.indexOf('</tool_call>', open.end);
  const end = close < 0 ? text.length : close;
  const body = text.slice(open.end, end);
  const name = /"name"\s*:\s*"([\w.-]+)"/.exec(body)?.[1] ?? '';
  return { calls: (close >= 0 && readJsonCalls(body)) || [{ id: '', name, args: undefined }], end };
}
