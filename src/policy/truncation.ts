/** Notices a server that drops part of a prompt and answers as if it had not, as Ollama does past its window. */
import type { Exchange, Prompt } from '../core/model.ts';

/** No tokenizer gives fewer tokens than this per word, number or run of marks. */
const TOKENS_PER_PIECE = 0.6;
const MOST_BYTES_PER_TOKEN = 6;
/** A smaller gap can be a server's way of counting. */
const LARGE_SHORTFALL = 1000;
const PIECE = /[A-Za-z]+|\d{1,3}|[^\sA-Za-z\d]+/g;

const counts = new WeakMap<object, { readonly of?: readonly string[]; readonly tokens: number }>();

function fewestTokensIn(text: string): number {
  let pieces = 0;
  for (PIECE.lastIndex = 0; PIECE.test(text); ) pieces++;
  return Math.min(pieces * TOKENS_PER_PIECE, text.length / MOST_BYTES_PER_TOKEN);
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

/** Far fewer tokens than the text must hold, or no more than last time although much was added. */
export function wasTruncated(now: Count, earlier: Count | undefined): boolean {
  if (now.fewest - now.tokens >= LARGE_SHORTFALL) return true;
  return earlier !== undefined && now.fewest - earlier.fewest >= LARGE_SHORTFALL && now.tokens <= earlier.tokens;
}
