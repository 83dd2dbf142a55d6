/** Notices a server that drops part of a prompt and answers as if it had not, as Ollama does past its window. */
import type { Exchange, Prompt } from '../../core/model.ts';
import { bytesOf } from '../../core/prompt-size.ts';

/** No tokenizer gives fewer tokens than this per word, number or run of marks. */
const TOKENS_PER_PIECE = 0.6;
const MOST_BYTES_PER_TOKEN = 6;
/** A smaller gap can be a server's way of counting. */
const LARGE_SHORTFALL = 1000;
/** Where a prompt should have grown past a window's size and did not, this gap is enough. */
const SMALL_SHORTFALL = 100;
const SMALLEST_WINDOW = 2048;
/** Few texts are denser than this. */
const FEWEST_BYTES_PER_TOKEN = 2;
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
  readonly bytes: number;
}

function isWindowSize(tokens: number): boolean {
  return tokens > LARGE_SHORTFALL && Math.abs(tokens - 2 ** Math.round(Math.log2(tokens))) <= NEAR_WINDOW;
}

/** Templates drop all earlier reasoning at a new user message, and some keep only the latest turn's. */
function droppableTokens(history: readonly Exchange[]): number {
  const counted = history.slice(history.at(-1)?.note ? 0 : -2, -1);
  return counted.reduce((sum, { turn }) => sum + (turn.opaque ? bytesOf(turn.opaque) : 0), 0) / FEWEST_BYTES_PER_TOKEN;
}

/** Ollama drops whole messages from the front, the task first, so the count stays a little under its window. */
function grewTooLittle(now: Count, earlier: Count, { history }: Prompt): boolean {
  const added = now.fewest - earlier.fewest;
  const shortfall = earlier.tokens + added - droppableTokens(history) - now.tokens;
  if (added >= LARGE_SHORTFALL && shortfall >= LARGE_SHORTFALL) return true;
  const window = Math.max(SMALLEST_WINDOW, 2 ** Math.ceil(Math.log2(earlier.tokens)));
  const mayHaveFilled = earlier.tokens + (now.bytes - earlier.bytes) / FEWEST_BYTES_PER_TOKEN > window;
  // A count that never changes is a proxy's placeholder.
  return mayHaveFilled && now.tokens <= window && now.tokens !== earlier.tokens && shortfall >= SMALL_SHORTFALL;
}

/**
 * Far fewer tokens than the text must hold; fewer than it is likely to, and just a window's size; or too few more
 * than `earlier`, the count of a prompt that this one starts with.
 */
export function wasTruncated(prompt: Prompt, now: Count, earlier: Count | undefined): boolean {
  const likely = now.fewest * LIKELY + bytesOf(prompt.tools) / MOST_BYTES_PER_TOKEN;
  if (isWindowSize(now.tokens) && now.tokens < likely) return true;
  if (now.fewest - now.tokens >= LARGE_SHORTFALL) return true;
  return earlier !== undefined && grewTooLittle(now, earlier, prompt);
}
