/**
 * The most tokens that a request's prompt can be counted as. A token is at least one byte, so only the parts that the
 * server has already counted can be taken for less, and only what a few bytes can stand for must be taken for more.
 */

import { randomUUID } from 'node:crypto';
import { asFields, type Fields } from '../../providers/json.ts';
import { SERVER_OVERHEAD_TOKENS } from '../size.ts';
import type { Screen } from './screen.ts';
import { BREAKPOINT, InlineImage } from './wire.ts';

/** The dearest models count up to 48,169 tokens for one. */
const IMAGE_TOKENS = 50_000;
/** The provider describes a tool of its own design to the model. */
const BUILT_IN_TOOL_TOKENS = 3000;
const BUILT_IN_TOOL = /^((bash|text_editor|memory)_\d+|local_shell|shell|apply_patch|tool_search)$/;
/** A server counts reasoning in one request and not in the next, and it may be far longer than its seal. */
const REASONING = new Set([
  'signature',
  'thought_signature',
  'encrypted_content',
  'data',
  'reasoning',
  'reasoning_content',
  'reasoning_opaque',
]);
/** Enough for an agent, its helpers and its side questions. */
const REMEMBERED_PROMPTS = 8;

const REMEMBERED_CHARACTERS = 64 * 1024 * 1024;
const LONG_TEXT = 100;

/** Stands for a long text, so that a history is not encoded and compared anew at each turn. No agent can guess it. */
interface Alias {
  readonly name: string;
  /** By which the text is longer than its name, as JSON. */
  readonly bytes: number;
}

/** A field, or one entry of a list such as the messages, as JSON. */
interface Part {
  readonly text: string;
  readonly tokens: number;
}

export interface Weight {
  readonly bytes: number;
  readonly mostTokens: number;
  /** Takes the server's own count of this prompt. */
  learn(tokens: number): void;
}

interface Counted {
  readonly alt: number;
  readonly tokens: number;
  /** How often each part was in it. */
  readonly parts: ReadonlyMap<string, number>;
}

/** `alt` says which of the tier's endpoints will count. */
export type Scales = (body: Fields, alt: number) => Weight;

export function openScales(screen: Screen): Scales {
  const counted: Counted[] = [];
  const aliases = new Map<string, Alias>();
  let remembered = 0;
  function aliasOf(text: string): Alias {
    const known = aliases.get(text);
    if (known) return known;
    const name = randomUUID();
    const alias = { name, bytes: Buffer.byteLength(JSON.stringify(text)) - JSON.stringify(name).length };
    aliases.set(text, alias);
    remembered += text.length;
    return alias;
  }
  return (body, alt) => {
    if (remembered > REMEMBERED_CHARACTERS) {
      aliases.clear();
      remembered = 0;
    }
    const { parts, hidden, isSteady } = takeApart(body, screen, aliasOf);
    const whole = parts.reduce((sum, part) => sum + part.tokens, 0);
    let most = whole;
    for (const earlier of counted.filter((each) => each.alt === alt)) {
      const beyond = weighBeyond(parts, earlier);
      most = Math.min(most, earlier.tokens + beyond);
      // The latest is nearly always the one that it continues.
      if (beyond < whole / 10) break;
    }
    return {
      bytes: whole,
      mostTokens: most + hidden + SERVER_OVERHEAD_TOKENS,
      learn(tokens): void {
        if (!isSteady) return;
        const times = new Map<string, number>();
        for (const { text } of parts) times.set(text, (times.get(text) ?? 0) + 1);
        counted.unshift({ alt, tokens, parts: times });
        counted.splice(REMEMBERED_PROMPTS);
      },
    };
  };
}

function weighBeyond(parts: readonly Part[], earlier: Counted): number {
  const left = new Map(earlier.parts);
  let tokens = 0;
  for (const part of parts) {
    const times = left.get(part.text) ?? 0;
    if (times > 0) left.set(part.text, times - 1);
    else tokens += part.tokens;
  }
  return tokens;
}

interface Contents {
  readonly parts: readonly Part[];
  /** Tokens that no earlier count vouches for. */
  readonly hidden: number;
  /** False if the server may leave part of the prompt out of its count. */
  readonly isSteady: boolean;
}

function takeApart(body: Fields, { tokensBehind }: Screen, aliasOf: (text: string) => Alias): Contents {
  let [hidden, references, beyondBytes, largestTool] = [0, 0, 0, 0];
  // Tools that may not be called may be left out.
  let isSteady = (asFields(body.tool_choice).type ?? body.tool_choice) !== 'none';
  function notice(this: Fields, name: string, value: unknown): unknown {
    // Breakpoints move with every turn, and are no tokens.
    if (value === BREAKPOINT) return undefined;
    if (typeof value !== 'string') return value;
    if (this[name] instanceof InlineImage) {
      beyondBytes += IMAGE_TOKENS - value.length;
    } else if (value && (REASONING.has(name) || (name === 'thinking' && !this.signature))) {
      hidden += tokensBehind(value) ?? Buffer.byteLength(value);
    } else if (name === 'type') {
      if (BUILT_IN_TOOL.test(value)) beyondBytes += BUILT_IN_TOOL_TOKENS;
      if (value === 'tool_reference') references++;
      isSteady &&= !value.startsWith('clear_tool_uses');
    }
    isSteady &&= name !== 'clear_at' && !(name === 'truncation' && value === 'auto');
    if (value.length < LONG_TEXT) return value;
    const alias = aliasOf(value);
    beyondBytes += alias.bytes;
    return alias.name;
  }
  const parts = Object.entries(body).flatMap(([name, value]) =>
    (value === undefined ? [] : [value].flat()).map((entry): Part => {
      beyondBytes = 0;
      const text = JSON.stringify({ [name]: entry }, notice);
      const tokens = Buffer.byteLength(text) + beyondBytes;
      if (name === 'tools' || text.includes('"tool_definition"')) largestTool = Math.max(largestTool, tokens);
      return { text, tokens };
    }),
  );
  // The server puts a tool's whole definition in place of each reference to it.
  return { parts, hidden: hidden + references * largestTool, isSteady };
}
