/** Checks a value against a schema, and words each failure under its JSON Schema keyword. */
import type * as z from 'zod';
import { findClosest, quote, suggest } from './suggest.ts';
import { isMapping, type Path } from './yaml-tree.ts';

interface SchemaIssue {
  readonly path: Path;
  readonly keyword: string;
  readonly message: string;
  /** Set for a key that the schema lacks, with the key that was probably meant. */
  readonly unknownKey?: { readonly meant: string | undefined };
}

const TYPE_WORDS: Readonly<Record<string, string>> = {
  string: 'text',
  number: 'a number',
  boolean: 'true or false',
  array: 'a list',
  object: 'a mapping',
  record: 'a mapping',
  map: 'a mapping',
};

/** Between braces, the commas of 1,000,000 end the value and start new keys. */
const PLAIN_NUMBER = ' Write a number as plain digits, such as 1000000 or 2.5: no commas, currency, unit or quotes.';

export function valueAt(root: unknown, path: Path): unknown {
  let value = root;
  for (const key of path) {
    if (typeof value !== 'object' || value === null || !Object.hasOwn(value, key)) return undefined;
    value = Reflect.get(value, key);
  }
  return value;
}

/** Zod does not list an object's keys in the issue for an unknown one, so they travel as its message. */
function listKnownKeys(issue: z.core.$ZodRawIssue): string | undefined {
  const def = issue.inst?._zod.def;
  if (issue.code !== 'unrecognized_keys' || !def || !('shape' in def) || !isMapping(def.shape)) return undefined;
  return Object.keys(def.shape).join(' ');
}

export function checkSchema<T>(schema: z.ZodType<T>, raw: unknown): { value?: T; issues: SchemaIssue[] } {
  // A schema is used a few times in a process, which never repays compiling it.
  const result = schema.safeParse(raw, { error: listKnownKeys, jitless: true });
  if (result.success) return { value: result.data, issues: [] };
  return { issues: result.error.issues.flatMap((issue) => describe(issue, [], raw)) };
}

/** What is left of a faulty value without its faulty keys, so that its other problems can be found in the same pass. */
export function salvage<T>(schema: z.ZodType<T>, raw: unknown): T | undefined {
  let rest = raw;
  for (let round = 0; round < 8; round++) {
    const { value, issues } = checkSchema(schema, rest);
    if (issues.length === 0) return value;
    if (rest === raw) rest = structuredClone(raw);
    const unknown = issues.filter((issue) => issue.unknownKey);
    // A key is missing as long as it is misspelt, so spelling is mended first.
    if (unknown.length > 0) for (const { path, unknownKey } of unknown) dropKey(rest, path, unknownKey?.meant);
    else {
      const paths = issues.map(({ path }) => nearestKey(rest, path));
      for (const path of paths) dropKey(rest, path);
    }
  }
  return undefined;
}

function nearestKey(root: unknown, path: Path): Path {
  if (path.length === 0 || (typeof path.at(-1) === 'string' && valueAt(root, path) !== undefined)) return path;
  return nearestKey(root, path.slice(0, -1));
}

function dropKey(root: unknown, path: Path, renameTo?: string): void {
  const parent = valueAt(root, path.slice(0, -1));
  const key = path.at(-1);
  if (!isMapping(parent) || key === undefined || !Object.hasOwn(parent, key)) return;
  if (renameTo !== undefined) parent[renameTo] ??= parent[key];
  delete parent[key];
}

function describe(issue: z.core.$ZodIssue, prefix: Path, raw: unknown): SchemaIssue[] {
  const path = [...prefix, ...issue.path.map((key) => (typeof key === 'number' ? key : String(key)))];
  if (issue.code === 'unrecognized_keys') {
    const known = issue.message.split(' ');
    return issue.keys.map((key) => ({
      path: [...path, key],
      keyword: 'additionalProperties',
      message: `Unknown key ${quote(key)}.${/^\d{3}(?:\.\d+)?$/.test(key) ? PLAIN_NUMBER : suggest(key, known)}`,
      unknownKey: { meant: findClosest(key, known) },
    }));
  }
  if (issue.code === 'invalid_union') {
    // The branch that got past the type of the value is the one that the author meant.
    const meant = issue.errors.find((branch) => branch.every((inner) => inner.path.length > 0 || !isMismatch(inner)));
    if (meant) return meant.flatMap((inner) => describe(inner, path, raw));
  }
  const found = valueAt(raw, path);
  if (found === undefined) {
    return [{ path: path.slice(0, -1), keyword: 'required', message: `${quote(String(path.at(-1)))} is required.` }];
  }
  const [keyword, message] = explain(issue, found, path);
  return [{ path, keyword, message }];
}

function isMismatch(issue: z.core.$ZodIssue): boolean {
  return issue.code === 'invalid_type' || issue.code === 'invalid_value';
}

function explain(issue: z.core.$ZodIssue, found: unknown, path: Path): [keyword: string, message: string] {
  if (path.length === 1 && path[0] === 'schema_version') {
    return Number.isInteger(found)
      ? ['version_unsupported', `Version ${found} is not supported. Write schema_version: 1.`]
      : ['version_type', `Expected the number 1, found ${nameType(found)}.`];
  }
  switch (issue.code) {
    case 'invalid_type': {
      const hint = hintAtType(issue.expected, found);
      return ['type', `Expected ${TYPE_WORDS[issue.expected] ?? issue.expected}, found ${nameType(found)}.${hint}`];
    }
    case 'invalid_value': {
      const [shown, typed] = typeof found === 'string' ? [quote(found), found] : [nameType(found), ''];
      return ['enum', `This cannot be ${shown}.${suggest(typed, issue.values.map(String))}`];
    }
    case 'too_small':
      if (issue.origin === 'string') return ['minLength', 'This cannot be empty.'];
      if (issue.origin === 'array') return ['minItems', `This list needs ${issue.minimum} or more items.`];
      return issue.inclusive
        ? ['minimum', `This must be ${issue.minimum} or more.`]
        : ['exclusiveMinimum', `This must be more than ${issue.minimum}.`];
    case 'too_big':
      if (issue.origin === 'array') return ['maxItems', `This list takes at most ${issue.maximum} items.`];
      return ['maximum', `This must be ${issue.maximum} or less.`];
    case 'invalid_format':
      return ['pattern', issue.message];
    case 'custom':
      return [String(issue.params?.keyword ?? 'invalid'), issue.message];
    default:
      return ['type', issue.message];
  }
}

function hintAtType(expected: string, found: unknown): string {
  if (expected === 'string') return found === null || Array.isArray(found) ? '' : ' Put it in quotes.';
  if (typeof found !== 'string') return '';
  if (expected === 'array') return ' Start each item on a line of its own, with a dash and a space.';
  if (expected === 'boolean') return ' Write it in lower case, without quotes.';
  return expected === 'number' ? PLAIN_NUMBER : '';
}

/** Text is never repeated here: a key pasted in the wrong place must not reach a terminal or a CI log. */
function nameType(value: unknown): string {
  if (value === null) return 'nothing';
  if (typeof value === 'boolean' || typeof value === 'number') return `the ${typeof value} ${value}`;
  return TYPE_WORDS[Array.isArray(value) ? 'array' : typeof value] ?? typeof value;
}
