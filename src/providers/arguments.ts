import { asFields, asList, type Fields, isFields, parseJson } from './json.ts';

const MAX_DEPTH = 64;
const SPELT = new Map([
  ['true', true],
  ['false', false],
]);

/**
 * The object that a model meant, or undefined when there is none. Broken JSON is never completed: half a file must
 * not be written. Checking the result against the schema is left to dispatch.
 */
export function readArguments(sent: unknown, schema: unknown, repairs: Set<string>): Fields | undefined {
  let value = typeof sent === 'string' ? parseJson(sent.trim() || '{}') : sent;
  if (typeof value === 'string') {
    value = parseJson(value);
    repairs.add('arguments_encoded_twice');
  }
  if (value === null) return {};
  if (!isFields(value) || !isShallow(value, MAX_DEPTH)) return undefined;
  return asFields(coerce(value, schema, repairs));
}

function isShallow(value: unknown, depth: number): boolean {
  if (typeof value !== 'object' || value === null) return true;
  return depth > 0 && Object.values(value).every((field) => isShallow(field, depth - 1));
}

function branchesOf(schema: unknown): Fields[] {
  const own = asFields(schema);
  return [own, ...[...asList(own.anyOf), ...asList(own.oneOf)].flatMap(branchesOf)];
}

function typesOf(schema: unknown): unknown[] {
  return branchesOf(schema).flatMap((branch) => branch.type ?? []);
}

function coerce(sent: unknown, schema: unknown, repairs: Set<string>): unknown {
  const value = typeof sent === 'string' ? unquote(sent, typesOf(schema)) : sent;
  if (value !== sent) repairs.add('argument_retyped');
  const shapes = branchesOf(schema).filter((branch) => (Array.isArray(value) ? branch.items : branch.properties));
  const shape = shapes.length === 1 ? shapes[0] : undefined;
  if (shape && Array.isArray(value)) return value.map((item) => coerce(item, shape.items, repairs));
  if (!shape || !isFields(value)) return value;
  const entries = Object.entries(value).flatMap(([name, field]) => {
    const wanted = asFields(shape.properties)[name];
    const types = typesOf(wanted);
    const optional = !asList(shape.required).includes(name);
    if (field !== null || !optional || !types.length || types.includes('null')) {
      return [[name, coerce(field, wanted, repairs)]];
    }
    repairs.add('null_argument_dropped');
    return [];
  });
  return Object.fromEntries(entries);
}

/** A string stays one wherever the schema allows it, so that a JSON file can still be written. */
function unquote(text: string, types: readonly unknown[]): unknown {
  if (!types.length || types.includes('string')) return text;
  const value = SPELT.get(text.trim().toLowerCase()) ?? parseJson(text);
  const fits =
    (types.includes('boolean') && typeof value === 'boolean') ||
    (types.includes('integer') && Number.isSafeInteger(value)) ||
    (types.includes('number') && Number.isFinite(value)) ||
    (types.includes('array') && Array.isArray(value)) ||
    (types.includes('object') && isFields(value));
  return fits && isShallow(value, MAX_DEPTH) ? value : text;
}
