/** The fields that schemas share. Each refinement names the JSON Schema keyword that it stands for. */
import * as z from 'zod';
import { entriesInOrder, isMapping } from './yaml-tree.ts';

export const schemaVersion = z.literal(1).optional();
export const text = z.string().min(1);
/** At most a day, which is also well within what a timer can hold. */
export const seconds = z.number().max(86_400);

/** Unlike `z.int()`, this takes whole numbers above 2^53, as the v1 schemas do. */
export function integer(minimum: number): z.ZodNumber {
  return z
    .number()
    .min(minimum)
    .refine(Number.isInteger, { error: 'Expected a whole number.', params: { keyword: 'type' } })
    .meta({ type: 'integer' });
}

export function uniqueList<T extends z.ZodType<string>>(item: T): z.ZodArray<T> {
  return z
    .array(item)
    .superRefine((items, context) => {
      const seen = new Set<string>();
      for (const [index, entry] of items.entries()) {
        const params = { keyword: 'uniqueItems' };
        if (seen.has(entry))
          context.addIssue({ code: 'custom', path: [index], message: 'This is listed twice.', params });
        seen.add(entry);
      }
    })
    .meta({ uniqueItems: true });
}

export function nonEmpty<T extends z.ZodObject>(mapping: T): T {
  const error = `Set at least one of ${Object.keys(mapping.shape).join(', ')}.`;
  return mapping
    .refine((value) => Object.keys(value).length > 0, {
      error,
      params: { keyword: 'minProperties' },
      when: ({ issues }) => issues.length === 0,
    })
    .meta({ minProperties: 1 });
}

/** A mapping whose keys the user chooses. A Map keeps their order, and takes `__proto__` like any other. */
export function mapOf<T>(value: z.ZodType<T>, key: z.ZodString = z.string()): z.ZodType<Map<string, T>> {
  return z.preprocess((raw) => (isMapping(raw) ? new Map(entriesInOrder(raw)) : raw), z.map(key, value));
}
