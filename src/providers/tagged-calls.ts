/** The tags in which each family of models writes a call. A server with the wrong parser, or none, leaves them in the text. */

/** A call as it came off the wire. Undefined `args` could not be read. */
export interface SentCall {
  readonly id: string;
  readonly name: string;
  readonly args: unknown;
}

export interface Block {
  readonly calls: readonly SentCall[];
  /** Where the block ends; the end of the text if it never closes. */
  readonly end: number;
}

/** Each pattern is sticky, and its first group is what it reads. */
interface Dialect {
  readonly name: RegExp;
  /** All the arguments as one JSON object, through to the block's end. */
  readonly json?: RegExp;
  /** A value ends only at a closing tag that the next key or the block's end follows, so it may hold tags itself. */
  readonly pairs?: { readonly key: RegExp; readonly value: RegExp; readonly close: RegExp };
}

const DIALECTS: readonly Dialect[] = [
  // Qwen3-Coder, and Llama's JSON form.
  {
    name: /(?:<tool_call>\s*)?<function=([\w.-]+)>/y,
    json: /\s*(\{.*?\})\s*<\/function>/sy,
    pairs: {
      key: /\s*<parameter=([\w.-]+)>(?:\r?\n)?/y,
      value: /(.*?)(?:\r?\n)?<\/parameter>(?=\s*(?:<parameter=|<\/function>))/sy,
      close: /\s*<\/function>/y,
    },
  },
  // Claude, MiniMax and DeepSeek V3.2.
  {
    name: /<(?:｜DSML｜)?invoke name="([\w.-]+)">/y,
    pairs: {
      key: /\s*<(?:｜DSML｜)?parameter name="([\w.-]+)"(?: string="\w+")?>/y,
      value: /(.*?)<\/(?:｜DSML｜)?parameter>(?=\s*(?:<(?:｜DSML｜)?parameter name=|<\/(?:｜DSML｜)?invoke>))/sy,
      close: /\s*<\/(?:｜DSML｜)?invoke>/y,
    },
  },
  // GLM.
  {
    name: /<tool_call>([\w.-]+)(?=\s*(?:<arg_key>|<\/tool_call>))/y,
    pairs: {
      key: /\s*<arg_key>([\w.-]+)<\/arg_key>\s*<arg_value>/y,
      value: /(.*?)<\/arg_value>(?=\s*(?:<arg_key>|<\/tool_call>))/sy,
      close: /\s*<\/tool_call>/y,
    },
  },
  // Kimi.
  {
    name: /<\|tool_call_begin\|>\s*([\w.-]+):\d+\s*<\|tool_call_argument_begin\|>/y,
    json: /\s*(\{.*?\})\s*<\|tool_call_end\|>/sy,
  },
  // DeepSeek V3.1.
  { name: /<｜tool▁call▁begin｜>([\w.-]+)<｜tool▁sep｜>/y, json: /\s*(\{.*?\})\s*<｜tool▁call▁end｜>/sy },
  // Mistral, which has no closing tag.
  { name: /\[TOOL_CALLS\]([\w.-]+)\[ARGS\]/y, json: /\s*(\{.*?\})(?=\s*(?:\[TOOL_CALLS\]|$))/sy },
];

/** What some dialects put around a run of calls. */
const WRAPPER =
  /<\/?(?:(?:｜DSML｜)?(?:function|tool)_calls|minimax:tool_call)>|<\|tool_calls_section_(?:begin|end)\|>|<｜tool▁calls▁(?:begin|end)｜>/;
const FIRST_TAG =
  /<tool_call>|<function=|<(?:｜DSML｜)?invoke name=|<\|tool_call_begin\||<｜tool▁call▁begin|\[TOOL_CALLS\]/;
const START = new RegExp(`^[ \\t]*(?:${FIRST_TAG.source}|${WRAPPER.source})`, 'm');
const BETWEEN = new RegExp(`\\s*(?:(?:${WRAPPER.source}|</tool_call>)\\s*){0,3}`, 'y');

/** Where the first line that starts with a call's tag is, or -1. */
export function findTags(text: string): number {
  return text.search(START);
}

export function skipWrappers(text: string, at: number): number {
  return matchAt(BETWEEN, text, at)?.end ?? at;
}

export function matchAt(pattern: RegExp, text: string, at: number): { group: string; end: number } | undefined {
  pattern.lastIndex = at;
  const match = pattern.exec(text);
  return match ? { group: match[1] ?? '', end: pattern.lastIndex } : undefined;
}

export function readTaggedCall(text: string, at: number): Block | undefined {
  for (const dialect of DIALECTS) {
    const name = matchAt(dialect.name, text, at);
    if (!name) continue;
    const { args, end = text.length } = readBody(dialect, text, name.end) ?? {};
    return { calls: [{ id: '', name: name.group, args }], end };
  }
  return undefined;
}

function readBody({ json, pairs }: Dialect, text: string, at: number): { args: unknown; end: number } | undefined {
  const whole = json && matchAt(json, text, at);
  if (whole) return { args: whole.group, end: whole.end };
  if (!pairs) return undefined;
  const entries: [string, string][] = [];
  for (let next = at; ; ) {
    const close = matchAt(pairs.close, text, next);
    if (close) return { args: Object.fromEntries(entries), end: close.end };
    const key = matchAt(pairs.key, text, next);
    const value = key && matchAt(pairs.value, text, key.end);
    if (!key || !value) return undefined;
    entries.push([key.group, value.group]);
    next = value.end;
  }
}
