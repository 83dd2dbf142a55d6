import { asFields, parseJson } from './json.ts';

/** A call as it came off the wire. Undefined `args` could not be read. */
export interface SentCall {
  readonly id: string;
  readonly name: string;
  readonly args: unknown;
}

interface Recovered {
  /** What the model said before its calls. */
  readonly text: string;
  readonly calls: readonly SentCall[];
}

interface Read {
  readonly calls: readonly SentCall[];
  /** Where the block ends; the end of the text if it never closes. */
  readonly end: number;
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
  const start = text.search(/^[ \t]*(<tool_call>|<function=)/m);
  const before = text.slice(0, start);
  if (start < 0 || before.split('```').length % 2 === 0) return undefined;
  const calls: SentCall[] = [];
  for (let at = start; at < text.length; ) {
    const block = readXmlCall(text, at) ?? readTaggedJson(text, at);
    if (!block) return undefined;
    for (const call of block.calls) calls.push(call);
    at = matchAt(/\s*(<\/tool_call>\s*)?/y, text, block.end)?.end ?? block.end;
  }
  return { text: before.trim(), calls };
}

function matchAt(pattern: RegExp, text: string, at: number): { group: string; end: number } | undefined {
  pattern.lastIndex = at;
  const match = pattern.exec(text);
  return match ? { group: match[1] ?? '', end: pattern.lastIndex } : undefined;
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

function readTaggedJson(text: string, at: number): Read | undefined {
  const open = matchAt(/\s*<tool_call>\s*(?=[{[])/y, text, at);
  if (!open) return undefined;
  const close = text.indexOf('</tool_call>', open.end);
  const end = close < 0 ? text.length : close;
  const body = text.slice(open.end, end);
  const name = /"name"\s*:\s*"([\w.-]+)"/.exec(body)?.[1] ?? '';
  return { calls: (close >= 0 && readJsonCalls(body)) || [{ id: '', name, args: undefined }], end };
}

function readXmlCall(text: string, at: number): Read | undefined {
  const open = matchAt(/\s*(?:<tool_call>\s*)?<function=([\w.-]+)>/y, text, at);
  if (!open) return undefined;
  const json = matchAt(/\s*(\{.*?\})\s*<\/function>/sy, text, open.end);
  if (json) return { calls: [{ id: '', name: open.group, args: json.group }], end: json.end };
  const entries: [string, string][] = [];
  for (let next = open.end; ; ) {
    const close = matchAt(/\s*<\/function>/y, text, next);
    if (close) return { calls: [{ id: '', name: open.group, args: Object.fromEntries(entries) }], end: close.end };
    const name = matchAt(/\s*<parameter=([\w.-]+)>(?:\r?\n)?/y, text, next);
    const value = name && matchAt(/(.*?)(?:\r?\n)?<\/parameter>(?=\s*(?:<parameter=|<\/function>))/sy, text, name.end);
    if (!name || !value) return { calls: [{ id: '', name: open.group, args: undefined }], end: text.length };
    entries.push([name.group, value.group]);
    next = value.end;
  }
}
