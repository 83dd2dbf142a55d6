/**
 * What the gateway knows of one protocol. A schema is the allowlist: a field that it does not name is left out of the
 * request, and a kind of block, item or tool that it does not name is refused.
 */

import type { IncomingHttpHeaders } from 'node:http';
import * as z from 'zod';
import type { Endpoint } from '../../core/model.ts';
import { asFields, asList, asText, type Fields } from '../../providers/json.ts';

/** An agent's own account of how a tool call went. */
export interface CallResult {
  readonly id: string;
  readonly ok: boolean;
  readonly output: unknown;
}

export interface WireError {
  readonly status: number;
  readonly message: string;
  readonly code: string;
}

export interface Fitting {
  readonly endpoint: Endpoint;
  readonly cap: number;
  /** The names of the mends to make. */
  readonly mends: ReadonlySet<string>;
}

export interface Wire {
  readonly schema: z.ZodType<Fields>;
  /** Each change that a 400 can ask for, with the complaint that asks for it. */
  readonly mends: readonly (readonly [name: string, complaint: RegExp])[];
  /** Gives the request its cap, the tier's `extra`, and whatever makes its cost known. */
  fit(body: Fields, fitting: Fitting): Fields;
  /** The few of the agent's headers that go on. */
  headers?(sent: IncomingHttpHeaders, endpoint: Endpoint): Record<string, string>;
  listResults(body: Fields): CallResult[];
  /** The event came only because `fit` asked for it. */
  isUnasked?(body: Fields, event: Fields): boolean;
  errorBody(error: WireError): Fields;
  /** Ends a stream that has begun. */
  errorEvent(error: WireError): string;
}

/** The base64 of a picture, whose tokens its bytes do not bound. */
export class InlineImage {
  readonly data: string;

  constructor(data: string) {
    this.data = data;
  }

  toJSON(): string {
    return this.data;
  }
}

/** Every cache breakpoint becomes this one, which has the short life that the reservation pays for. */
export const BREAKPOINT = Object.freeze({ type: 'ephemeral' });

export const FETCHES = 'would make the provider fetch or use something that is not in the request';
export const BILLS = 'could be billed past what is reserved';

export const scalar = z.union([z.string(), z.number(), z.boolean()]).nullish();
/** The agent's own data, such as a schema or a call's arguments, which a provider takes as text. */
export const data = z.unknown().optional();
export const breakpoint = z
  .object({})
  .transform(() => BREAKPOINT)
  .nullish();

export function scalars<Name extends string>(...names: Name[]): Record<Name, typeof scalar> {
  return Object.fromEntries(names.map((name) => [name, scalar])) as Record<Name, typeof scalar>;
}

/** An option that is refused unless it is off, or has one of the `harmless` values. */
export function refused(why: string, ...harmless: unknown[]): z.ZodType {
  const isOff = (value: unknown): boolean => value == null || value === false || JSON.stringify(value) === '[]';
  return z
    .unknown()
    .refine((value) => isOff(value) || harmless.includes(value), why)
    .transform((value) => (harmless.includes(value) ? value : undefined))
    .optional();
}

export function allRefused(why: string, ...names: string[]): Record<string, z.ZodType> {
  return Object.fromEntries(names.map((name) => [name, refused(why)]));
}

/** An object whose `type` is one of `types`, where undefined stands for none. */
export function typed(types: string | (string | null | undefined)[], shape: z.ZodRawShape = {}): z.ZodObject {
  const type = z.literal([types].flat());
  return z.object({ type: [types].flat().includes(undefined) ? type.optional() : type, ...shape });
}

export function oneOf(first: z.ZodObject, ...rest: z.ZodObject[]): z.ZodType {
  return z.discriminatedUnion('type', [first, ...rest], {
    error: 'is not a kind that the gateway passes, since the provider might run, fetch or bill for it',
  });
}

export function textOr(part: z.ZodType): z.ZodType {
  return z.union([z.string(), z.array(part)]);
}

/** Base64 that does not begin as a PDF does, whose pages nothing bounds. */
const PICTURE = '(?!JVBER)[A-Za-z0-9+/=\\s]*$';

function inlineImage(pattern: RegExp): z.ZodType {
  const why = `is not an inline image, and ${FETCHES}`;
  return z
    .string(why)
    .regex(pattern, why)
    .transform((text) => new InlineImage(text));
}

export const imageData = inlineImage(new RegExp(`^${PICTURE}`));
export const imageUrl = inlineImage(new RegExp(`^data:image/(?:png|jpe?g|gif|webp);base64,${PICTURE}`));

export function listObjects(value: unknown): Fields[] {
  return asList(value).map(asFields);
}

/** A result's text, in whichever of the protocols' shapes it came. */
export function showOutput(output: unknown): string {
  if (!Array.isArray(output)) return asText(output);
  const show = ({ text, type, stdout, stderr }: Fields): string =>
    asText(text) || asText(stdout) + asText(stderr) || `[${asText(type) || 'no output'}]`;
  return listObjects(output).map(show).join('\n');
}

export function eventText(event: Fields): string {
  return `${event.type ? `event: ${event.type}\n` : ''}data: ${JSON.stringify(event)}\n\n`;
}
