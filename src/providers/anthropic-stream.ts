import type { Failure, Usage } from '../core/model.ts';
import { classifyEvent, fail } from './failure.ts';
import { asCount, asFields, asList, asText, type Fields } from './json.ts';
import type { Draft } from './reply.ts';
import type { Line } from './transport.ts';

const STOPS = new Map<string, Draft['stop']>([
  ['end_turn', 'end_turn'],
  ['stop_sequence', 'end_turn'],
  ['tool_use', 'end_turn'],
  ['max_tokens', 'max_tokens'],
  ['pause_turn', 'pause_turn'],
  ['refusal', 'refusal'],
]);

const STREAMED_FIELDS = ['text', 'thinking', 'signature', 'partial_json'];

/** Reads raw events: the SDK's stream helper completes a tool input that was cut off, so that it looks whole. */
export async function readEvents(events: AsyncIterable<unknown>, line: Line): Promise<Draft | Failure> {
  const blocks = new Map<unknown, Record<string, unknown>>();
  const counts = new Map<string, number>();
  let reason = '';
  let details: Fields = {};
  for await (const sent of events) {
    const event = asFields(sent);
    const delta = asFields(event.delta);
    if (opensContent(event) || STREAMED_FIELDS.some((field) => delta[field])) line.progress();
    // Counts are running totals: a later one replaces an earlier one. Proxies repeat a known count as zero.
    for (const [name, value] of Object.entries(asFields(event.usage ?? asFields(event.message).usage))) {
      const count = asCount(value);
      if (count) counts.set(name, count);
    }
    // The opening output count is a placeholder.
    if (event.type === 'message_start') counts.delete('output_tokens');
    line.usage = readUsage(counts, false);
    reason = asText(delta.stop_reason ?? event.stop_reason) || reason;
    details = asFields(delta.stop_details ?? event.stop_details ?? details);
    if (event.error) return classifyEvent(event);
    if (event.type === 'content_block_start') blocks.set(event.index, { ...asFields(event.content_block) });
    if (event.type === 'content_block_delta') extendBlock(blocks.get(event.index) ?? {}, delta);
    if (event.type === 'message_stop') return toDraft([...blocks.values()], reason, details, counts);
    if (event.type === 'message') return toDraft(asList(event.content).map(asFields), reason, details, counts);
  }
  return fail('outage', 'the reply stream ended before the reply did', 'all');
}

/** An empty text block holds nothing yet. Any other may hide what was generated, as omitted thinking does. */
function opensContent({ content_block: block }: Fields): boolean {
  const { type, text } = asFields(block);
  return type === 'text' ? Boolean(text) : Boolean(block);
}

function extendBlock(block: Record<string, unknown>, delta: Fields): void {
  for (const field of STREAMED_FIELDS) if (field in delta) block[field] = asText(block[field]) + asText(delta[field]);
}

function toDraft(
  blocks: readonly Fields[],
  reason: string,
  details: Fields,
  counts: ReadonlyMap<string, number>,
): Draft | Failure {
  if (reason === 'model_context_window_exceeded') {
    return fail('overflow', "the reply ran into the end of the model's context window", 'all');
  }
  const stop = STOPS.get(reason) ?? 'error';
  const layout = blocks.flatMap(slotOf);
  const said = blocks.map((block) => (block.type === 'text' ? asText(block.text) : '')).join('');
  return {
    kind: 'draft',
    text: (stop === 'refusal' && explainRefusal(details)) || said,
    calls: blocks
      .filter((block) => block.type === 'tool_use')
      .map((block) => ({
        id: asText(block.id),
        name: asText(block.name),
        args: block.partial_json || (block.input ?? {}),
      })),
    stop,
    usage: readUsage(counts, blocks.length > 0),
    opaque: layout.some((slot) => slot.signature ?? slot.data) ? layout : undefined,
    seal: 'prefix',
    repairs: stop === 'error' ? [`unknown_stop_reason:${reason.replace(/\W/g, '').slice(0, 40)}`] : [],
  };
}

function explainRefusal({ explanation, category }: Fields): string {
  return [asText(explanation), asText(category) && `(category: ${category})`].filter(Boolean).join(' ');
}

/** Signed thinking is kept whole. Text and calls, which the turn already holds, leave only their place. */
function slotOf(block: Fields): Fields[] {
  if (block.type === 'text') return [{ type: 'text', length: asText(block.text).length }];
  if (block.type === 'tool_use') return [{ type: 'tool_use' }];
  const sealed = block.type === 'thinking' ? block.signature : block.type === 'redacted_thinking' && block.data;
  return sealed ? [block] : [];
}

function readUsage(counts: ReadonlyMap<string, number>, said: boolean): Usage | undefined {
  const usage = {
    input: counts.get('input_tokens') ?? 0,
    output: counts.get('output_tokens') ?? 0,
    cacheRead: counts.get('cache_read_input_tokens') ?? 0,
    cacheWrite: counts.get('cache_creation_input_tokens') ?? 0,
  };
  return usage.input + usage.cacheRead + usage.cacheWrite > 0 && (usage.output > 0 || !said) ? usage : undefined;
}
