/** Reads an agent's request. Only what is parsed here goes on, so its bytes can hide nothing from the guards. */

import type { IncomingMessage } from 'node:http';
import type * as z from 'zod';
import type { Sieve } from '../../policy/secrets/sieve.ts';
import { countValues, type Fields, isFields, MAX_DEPTH, parseJson } from '../../providers/json.ts';
import { InlineImage, type Wire, type WireError } from './wire.ts';

const MAX_BYTES = 32 * 1024 * 1024;
const MAX_VALUES = 200_000;
const MAX_NAMED_FIELDS = 10;

export interface Refusal extends WireError {
  readonly kind: 'refusal';
}

export interface Vetted {
  readonly kind: 'vetted';
  readonly body: Fields;
  /** The top-level fields that were left out. */
  readonly dropped: readonly string[];
}

export function refuse(status: number, code: string, message: string): Refusal {
  return { kind: 'refusal', status, code, message };
}

export async function readRequest(
  request: IncomingMessage,
  { schema }: Wire,
  { strict }: Sieve,
): Promise<Vetted | Refusal> {
  const bytes = await readBytes(request);
  if ('kind' in bytes) return bytes;
  if ((request.headers['content-encoding'] ?? 'identity') !== 'identity') {
    return refuse(415, 'malformed_request', 'the request is compressed; send it as plain JSON');
  }
  const sent = parseJson(new TextDecoder().decode(bytes));
  if (!isFields(sent)) return refuse(400, 'malformed_request', 'the request is not a JSON object');
  if (countValues(sent) > MAX_VALUES) {
    return refuse(413, 'request_too_large', `the request has over ${MAX_VALUES} values or ${MAX_DEPTH} levels`);
  }
  const parsed = schema.safeParse(sent);
  if (!parsed.success) return refuse(400, 'not_allowed', describe(parsed.error.issues, [], sent));
  if (strict && holdsImage(parsed.data)) {
    return refuse(400, 'not_allowed', 'the request holds an image, which the boundary cannot read');
  }
  const dropped = Object.keys(sent).filter((name) => !Object.hasOwn(parsed.data, name) && /^\w{1,40}$/.test(name));
  return { kind: 'vetted', body: parsed.data, dropped: dropped.slice(0, MAX_NAMED_FIELDS) };
}

async function readBytes(request: IncomingMessage): Promise<Buffer | Refusal> {
  const chunks: Buffer[] = [];
  let size = 0;
  try {
    // Too large a body is still read to its end, or the agent would never see the answer.
    for await (const chunk of request) {
      size += chunk.length;
      if (size <= MAX_BYTES) chunks.push(chunk);
    }
  } catch {
    return refuse(400, 'malformed_request', 'the request broke off');
  }
  return size > MAX_BYTES
    ? refuse(413, 'request_too_large', 'the request is larger than 32 MiB')
    : Buffer.concat(chunks);
}

function holdsImage(value: unknown): boolean {
  return value instanceof InlineImage || (typeof value === 'object' && Object.values(value ?? {}).some(holdsImage));
}

/** Names the first fault. Of a union's branches, the one that got furthest says most. */
function describe([issue]: readonly z.core.$ZodIssue[], above: readonly PropertyKey[], sent: Fields): string {
  const path = [...above, ...(issue?.path ?? [])];
  const furthest = issue?.code === 'invalid_union' && issue.errors.find(([first]) => first?.path.length);
  if (furthest) return describe(furthest, path, sent);
  const value = path.reduce<unknown>((inner, step) => (inner as Record<PropertyKey, unknown> | null)?.[step], sent);
  const shown = typeof value === 'string' && /^[\w:.-]{1,40}$/.test(value) ? ` (${value})` : '';
  return `${path.join('.')}${shown} ${issue?.message.replace(/^Invalid \w+:?/, 'is not valid:')}`.replace(/:$/, '');
}
