/** Notices a server that drops part of a prompt and answers as if it had not, as Ollama does past its window. */
import type { Exchange, Prompt } from '../core/model.ts';

/** No tokenizer gives fewer tokens than this per word, number or run of marks. */
const TOKENS_PER_PIECE = 0.6;
const MOST_BYTES_PER_TOKEN = 6;
/** A smaller gap can be a server's way of counting. */
const LARGE_SHORTFALL = 1000;
/** A cut prompt is counted at a window's size, or half of it, give or take the few tokens that are always kept. */
const NEAR_WINDOW = 5;
/** Text nearly always takes this many times its fewest tokens. */
const LIKELY = 1.4;
const TOKENS_PER_IDEOGRAPH = 0.35;
/** A repeated character, or pair, counts once. */
const IDEOGRAPH = /([\u3040-\u30ff\u4e00-\u9fff\uac00-\ud7a3])(?:\1+|(.)(?:\1\2)+)?/g;
const PIECE = /[A-Za-z]+|\d{1,3}|[^\sA-Za-z\d]+/g;

const counts = new WeakMap<object, { readonly of?: readonly string[]; readonly tokens: number }>();

function countMatches(pattern: RegExp, text: string): number {
  let matches = 0;
  for (pattern.lastIndex = 0; pattern.test(text); ) matches++;
  return matches;
}

function fewestTokensIn(text: string): number {
  const spaced = Math.min(countMatches(PIECE, text) * TOKENS_PER_PIECE, text.length / MOST_BYTES_PER_TOKEN);
  return Math.max(spaced, countMatches(IDEOGRAPH, text) * TOKENS_PER_IDEOGRAPH);
}

function fewestInExchange(exchange: Exchange): number {
  const { turn, replies } = exchange;
  const texts = (): string[] => [
    turn.text,
    ...turn.calls.map(({ args }) => JSON.stringify(args)),
    ...replies.map(({ content }) => content),
  ];
  const tokens = counts.get(exchange)?.tokens ?? fewestTokensIn(texts().join(' '));
  counts.set(exchange, { tokens });
  return tokens;
}

/** Tools and reasoning are left out, because servers render or drop them as they please. */
export function fewestTokens({ system, task, tools, history }: Prompt): number {
  const known = counts.get(tools);
  const opening =
    known?.of?.[0] === system && known.of[1] === task ? known.tokens : fewestTokensIn(`${system} ${task}`);
  counts.set(tools, { of: [system, task], tokens: opening });
  return Math.floor(history.reduce((sum, exchange) => sum + fewestInExchange(exchange), opening));
}

interface Count {
  /** What the server reported. */
  readonly tokens: number;
  readonly fewest: number;
}

function isWindowSize(tokens: number): boolean {
  return tokens > LARGE_SHORTFALL && Math.abs(tokens - 2 ** Math.round(Math.log2(tokens))) <= NEAR_WINDOW;
}

/**
 * Far fewer tokens than the text must hold; fewer than it is likely to, and just a window's size; or no more than
 * last time although much was added.
 */
export function wasTruncated(now: Count, earlier: Count | undefined, toolBytes: number): boolean {
  if (isWindowSize(now.tokens) && now.tokens < now.fewest * LIKELY + toolBytes / MOST_BYTES_PER_TOKEN) return true;
  if (now.fewest - now.tokens >= LARGE_SHORTFALL) return true;
  return earlier !== undefined && now.fewest - earlier.fewest >= LARGE_SHORTFALL && now.tokens <= earlier.tokens;
}
