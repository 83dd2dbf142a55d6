/**
 * A tool's schema in the part of JSON Schema that every provider takes, since one refused tool fails each request.
 * It may allow more than the tool's own, against which dispatch still checks the arguments.
 */
import type { ToolSpec } from '../core/model.ts';
import { asFields, asList, asText, type Fields, isFields } from './json.ts';

/** llama.cpp unrolls a bound into its grammar, and past 2,000 uses no grammar at all. */
const LARGEST_BOUND = 500;
const HOLDS_NAMED = /^(properties|patternProperties|dependentSchemas|\$defs|definitions)$/;
const HOLDS_SCHEMAS =
  /^((any|one|all)Of|not|if|then|else|contains|propertyNames|(additional|unevaluated)(Properties|Items)|items|prefixItems)$/;
const COMBINERS = ['anyOf', 'oneOf', 'allOf'];
const REFUSED_AT_ROOT = new Set([...COMBINERS, '$ref', 'not', 'if', 'then', 'else', 'enum', 'const']);
const INTO_BRANCH = /"\$ref":"#\/((?:any|one|all)Of)\/(\d+)/g;

/** What a schema and its branches say about one object. */
interface Shape {
  readonly properties: readonly (readonly [string, unknown])[];
  readonly required: readonly unknown[];
}

export function toPortable({ name, description, parameters }: ToolSpec): ToolSpec {
  const root = asFields(mend(parameters));
  const kept = Object.entries(root).filter(([keyword]) => !REFUSED_AT_ROOT.has(keyword));
  const { properties, required } = shapeOf(root, root, new Set());
  const flat: Record<string, unknown> = { ...Object.fromEntries(kept), type: 'object', properties: unite(properties) };
  if (required.length > 0) flat.required = required;
  const choices = listChoices(root).map((branch) => describeChoice(shapeOf(branch, root, new Set())));
  const rule = choices.length > 1 ? `\n\nGive the arguments in one of these forms: ${choices.join('; or ')}.` : '';
  return { name, description: description + rule, parameters: keepReferences(flat, root) };
}

function mapValues(fields: Fields, change: (value: unknown) => unknown): Fields {
  return Object.fromEntries(Object.entries(fields).map(([name, value]) => [name, change(value)]));
}

/** Only keywords are read as keywords: an argument may itself be named `nullable`. */
function mend(schema: unknown): unknown {
  if (Array.isArray(schema)) return schema.map(mend);
  if (!isFields(schema)) return schema;
  const entries = Object.entries(schema).flatMap(([keyword, value]) => {
    if (keyword === 'nullable' || (/^max(Length|Items)$/.test(keyword) && Number(value) > LARGEST_BOUND)) return [];
    if (HOLDS_NAMED.test(keyword)) return [[keyword, mapValues(asFields(value), mend)]];
    return [[keyword, HOLDS_SCHEMAS.test(keyword) ? mend(value) : value]];
  });
  const mended: Record<string, unknown> = Object.fromEntries(entries);
  const types: unknown[] = [schema.type ?? []].flat();
  if (schema.nullable === true && types.length > 0) mended.type = [...new Set([...types, 'null'])];
  // To a grammar, an empty list of properties would mean that none is allowed.
  if (types.includes('object') && !mended.properties) {
    mended.properties = {};
    mended.additionalProperties ??= true;
  }
  if (Array.isArray(mended.items)) {
    const { items, additionalItems = {}, ...rest } = mended;
    return { ...rest, prefixItems: items, items: additionalItems };
  }
  if (types.includes('array')) mended.items ??= {};
  return mended;
}

function follow(reference: string, root: Fields): unknown {
  const [start, ...path] = reference.split('/').map((part) => part.replaceAll('~1', '/').replaceAll('~0', '~'));
  const step = (at: unknown, part: string): unknown => (Array.isArray(at) ? at[Number(part)] : asFields(at)[part]);
  return start === '#' ? path.reduce(step, root) : undefined;
}

function listChoices({ anyOf, oneOf }: Fields): unknown[] {
  return [...asList(anyOf), ...asList(oneOf)];
}

/** `within` holds the schemas that led here, since a reference can lead back to one. */
function shapeOf(schema: unknown, root: Fields, within: ReadonlySet<unknown>): Shape {
  if (!isFields(schema) || within.has(schema)) return { properties: [], required: [] };
  const inner = (branch: unknown): Shape => shapeOf(branch, root, new Set([...within, schema]));
  const own = { properties: Object.entries(asFields(schema.properties)), required: asList(schema.required) };
  const always = [own, ...[follow(asText(schema.$ref), root), ...asList(schema.allOf)].map(inner)];
  const choices = listChoices(schema).map(inner);
  const shared = choices[0]?.required.filter((name) => choices.every(({ required }) => required.includes(name)));
  const sometimes = [...choices, inner(schema.then), inner(schema.else)];
  return {
    properties: [...always, ...sometimes].flatMap(({ properties }) => properties),
    required: [...new Set([...always.flatMap(({ required }) => required), ...(shared ?? [])])],
  };
}

/** An argument that branches describe differently may take any of their forms. */
function unite(properties: Shape['properties']): Fields {
  const forms = new Map<string, Map<string, unknown>>();
  for (const [name, form] of properties)
    forms.set(name, (forms.get(name) ?? new Map()).set(JSON.stringify(form), form));
  return Object.fromEntries(
    [...forms].map(([name, known]) => [name, known.size > 1 ? { anyOf: [...known.values()] } : [...known.values()][0]]),
  );
}

function describeChoice({ properties, required }: Shape): string {
  const forms = new Map(properties);
  const words = [...new Set([...required.map(String), ...forms.keys()])].map((name) => {
    const { const: fixed, enum: listed = fixed === undefined ? [] : [fixed] } = asFields(forms.get(name));
    const value = asList(listed).length === 1 ? ` = ${JSON.stringify(asList(listed)[0])}` : '';
    return `${name}${value}${required.includes(name) ? '' : ' (optional)'}`;
  });
  return words.join(', ') || 'no arguments';
}

/** Where anything refers into a branch of the root, the branches move to `$defs`. */
function keepReferences(flat: Fields, root: Fields): Fields {
  const move = (schema: Fields): string => JSON.stringify(schema).replace(INTO_BRANCH, '"$ref":"#/$defs/$1-$2');
  if (move(flat) === JSON.stringify(flat)) return flat;
  const branches = COMBINERS.flatMap((kind) => asList(root[kind]).map((branch, at) => [`${kind}-${at}`, branch]));
  return JSON.parse(move({ ...flat, $defs: { ...asFields(flat.$defs), ...Object.fromEntries(branches) } }));
}
