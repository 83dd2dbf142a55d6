import type { Failure } from '../core/model.ts';
import { classifyEvent, fail } from './failure.ts';
import { asFields, asList, asText, type Fields } from './json.ts';
import { readUsage } from './openai-usage.ts';
import type { Draft } from './reply.ts';
import type { Line } from './transport.ts';

const CLOSING = /^response\.(completed|incomplete|failed|done)$/;
const INCOMPLETE = new Map<string, Draft['stop']>([
  ['max_output_tokens', 'max_tokens'],
  ['max_tokens', 'max_tokens'],
  ['content_filter', 'refusal'],
]);

/** Only finished items count, and only once the closing event has come: a cut stream ends as silently as a whole one. */
export async function readResponse(events: AsyncIterable<unknown>, line: Line): Promise<Draft | Failure> {
  const finished: unknown[] = [];
  for await (const sent of events) {
    const event = asFields(sent);
    const type = asText(event.type);
    // An item that has only begun may be reasoning, which is billed and not shown.
    if (event.delta || event.item) line.progress();
    if (type === 'error') return classifyEvent(event);
    if (type === 'response.output_item.done') finished.push(event.item);
    // A server that ignores `stream` sends the response by itself.
    const response = event.object === 'response' ? event : asFields(event.response);
    line.usage = readUsage(asFields(response.usage)) ?? line.usage;
    if (response !== event && !CLOSING.test(type)) continue;
    const status = asText(response.status) || type.replace('response.', '');
    if (response.error || status === 'failed') return classifyEvent(response.error ?? { message: 'the reply failed' });
    // Some servers leave the output out of the closing event.
    const items = asList(response.output).length > 0 ? asList(response.output) : finished;
    return toDraft(items.map(asFields), asText(asFields(response.incomplete_details).reason) || status, line);
  }
  return fail('outage', 'the reply stream ended before the reply did', 'all');
}

function partsOf(item: Fields, field: 'text' | 'refusal'): string {
  const parts = item.type === 'message' ? asList(item.content) : [];
  return parts.map((part) => asText(asFields(part)[field])).join('');
}

function findStop(items: readonly Fields[], ending: string): Draft['stop'] {
  if (items.some((item) => partsOf(item, 'refusal'))) return 'refusal';
  if (ending !== 'completed') return INCOMPLETE.get(ending) ?? 'error';
  return items.some(({ status }) => status === 'incomplete') ? 'max_tokens' : 'end_turn';
}

function toDraft(items: readonly Fields[], ending: string, { usage }: Line): Draft {
  const join = (field: 'text' | 'refusal'): string => items.map((item) => partsOf(item, field)).join('');
  const stop = findStop(items, ending);
  const layout = items.flatMap(slotOf);
  return {
    kind: 'draft',
    text: join('refusal') || join('text'),
    calls: items
      .filter((item) => item.type === 'function_call')
      .map((item) => ({ id: asText(item.call_id), name: asText(item.name), args: item.arguments })),
    stop,
    // A reply that holds anything took at least one token.
    usage: usage?.output === 0 && items.length > 0 ? undefined : usage,
    opaque: layout.some((slot) => slot.type === 'reasoning' || slot.phase) ? layout : undefined,
    seal: layout.some((slot) => slot.encrypted_content) ? 'turn' : undefined,
    repairs: stop === 'error' ? [`unknown_stop_reason:${ending.replace(/\W/g, '').slice(0, 40)}`] : [],
  };
}

/** Reasoning is kept whole. Text and calls, which the turn already holds, leave only their place and their marks. */
function slotOf(item: Fields): Fields[] {
  const { type, content, encrypted_content: sealed } = item;
  const marks = Object.fromEntries(['id', 'phase'].flatMap((name) => (item[name] ? [[name, item[name]]] : [])));
  if (type === 'message') return [{ type, ...marks, length: partsOf(item, 'text').length }];
  if (type === 'function_call') return [{ type, ...marks }];
  if (type !== 'reasoning') return [];
  const kept = { type, ...marks, summary: asList(item.summary) };
  if (sealed) return [{ ...kept, encrypted_content: sealed }];
  // With neither form, the item is only a reference to what the server was told not to keep.
  return asList(content).length > 0 ? [{ ...kept, content }] : [];
}
