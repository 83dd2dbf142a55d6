/**
 * What of a long conversation is sent. It changes in batches, so that between two of them each request starts with
 * the one before it and the server's cache holds. The task is never touched. Where a model signs or encrypts its
 * reasoning, nothing changes until the window is full, because a change would void that reasoning.
 */

import { clip } from '../../core/clip.ts';
import type { Exchange, ToolReply } from '../../core/model.ts';
import { bytesOf } from '../../core/prompt-size.ts';
import type { HistoryView } from '../../core/results/conversation.ts';

/** Old results are masked once they pass this, whatever the window: each is paid for again on every turn. */
const MASK_AT_TOKENS = 40_000;
/** The latest exchanges stay whole up to this, or a quarter of the room. */
const RECENT_TOKENS = 10_000;
/** A batch must leave this much of the room free, or the next would follow at once. */
const FREE_SHARE = 0.3;
/** A result this short costs about what its mask would. */
const KEPT_CHARACTERS = 160;
const SHORTEST_CLIP = 400;

/** Positions count exchanges from the start of the conversation. */
export const WHOLE: HistoryView = { start: 0, masked: 0 };

export interface Room {
  /** What the history and the summary may take. */
  readonly bytes: number;
  readonly bytesPerToken: number;
}

const masks = new WeakMap<Exchange, Exchange>();

function maskReply(reply: ToolReply): ToolReply {
  const { ok, content } = reply;
  if (content.length <= KEPT_CHARACTERS) return reply;
  const exit = /^exit=\d+\n/.exec(content)?.[0] ?? '';
  return { ok, content: `${exit}[old result removed (${content.length} characters); call again if needed]` };
}

function mask(exchange: Exchange): Exchange {
  const masked = masks.get(exchange) ?? { ...exchange, replies: exchange.replies.map(maskReply) };
  masks.set(exchange, masked);
  return masked;
}

/** A server refuses such reasoning once anything before it has changed. */
function unsign(exchange: Exchange): Exchange {
  const { opaque, ...turn } = exchange.turn;
  return opaque?.seal === 'prefix' ? { ...exchange, turn } : exchange;
}

export function applyView(
  history: readonly Exchange[],
  { start, masked, clipped, unsigned = 0 }: HistoryView,
): Exchange[] {
  return history.slice(start).map((whole, offset) => {
    const at = start + offset;
    const exchange = at < unsigned ? unsign(whole) : whole;
    if (at < masked) return mask(exchange);
    if (!clipped || at >= clipped.until) return exchange;
    return {
      ...exchange,
      replies: exchange.replies.map(({ ok, content }) => ({ ok, content: clip(content, clipped.characters) })),
    };
  });
}

function total(exchanges: readonly Exchange[]): number {
  return exchanges.reduce((sum, exchange) => sum + bytesOf(exchange), 0);
}

/** Where the recent exchanges begin. The last is always among them: the model has not yet seen its results. */
function findRecent(history: readonly Exchange[], from: number, bytes: number): number {
  let at = history.length - 1;
  for (let used = total(history.slice(-1)); at > from; at--) {
    used += total(history.slice(at - 1, at));
    if (used > bytes) break;
  }
  return Math.max(at, from);
}

/**
 * The next view, or nothing while this one will do. `shown` is the history as `view` gives it. The mildest step that
 * suffices is taken: mask old results; leave old exchanges out; clip the latest results; leave those out too.
 * Sealed history is not masked: it can afford few changes, so each frees all that it can.
 */
export function compact(
  history: readonly Exchange[],
  shown: readonly Exchange[],
  view: HistoryView,
  room: Room,
): HistoryView | undefined {
  const { start } = view;
  const summary = Buffer.byteLength(view.summary ?? '');
  const recent = findRecent(history, view.masked, Math.min(RECENT_TOKENS * room.bytesPerToken, room.bytes / 4));
  const old = history.slice(view.masked, recent);
  const freed = total(old) - total(old.map(mask));
  const fits = total(shown) + summary <= room.bytes;
  const isSealed = history.some(({ turn }) => turn.opaque?.seal);
  if (fits) return !isSealed && freed > MASK_AT_TOKENS * room.bytesPerToken ? { ...view, masked: recent } : undefined;
  if (start === history.length) return undefined;

  const target = room.bytes * (1 - FREE_SHARE);
  const size = (candidate: HistoryView): number => total(applyView(history, candidate));
  const masked = { ...view, masked: recent, unsigned: history.length };
  const older = size(masked) - total(history.slice(recent));
  if (!isSealed && size(masked) + summary <= target) return masked;
  // When the latest results are what is too large, older turns are cheap to keep.
  const kept = !isSealed && older + summary <= target / 2 ? masked : { ...masked, start: recent };
  const spare = target - (kept === masked ? summary : room.bytes * SUMMARY_SHARE);
  if (size(kept) <= spare) return kept;
  for (let characters = Math.floor(spare); characters >= SHORTEST_CLIP; characters = Math.floor(characters * 0.7)) {
    const clipped = { ...kept, clipped: { until: history.length, characters } };
    if (size(clipped) <= spare) return clipped;
  }
  return { start: history.length, masked: history.length, summary: view.summary };
}

/** The part of the room that a summary may take. */
export const SUMMARY_SHARE = 0.2;
