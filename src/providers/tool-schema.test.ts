import { Ajv2020 } from 'ajv/dist/2020.js';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { toPortable } from './tool-schema.ts';

const portable = (parameters) => toPortable({ name: 'tool', description: 'Does it.', parameters });
const object = (properties, required) => ({ type: 'object', properties, ...(required && { required }) });
const text = { type: 'string' };
const OPEN = { ...object({}), additionalProperties: true };

test.each([
  ['no properties', { type: 'object' }, OPEN],
  [
    'an inner object and list',
    object({ a: { type: 'object' }, b: { type: 'array' } }),
    object({ a: OPEN, b: { type: 'array', items: {} } }),
  ],
  [
    'nullable',
    object({ a: { ...text, nullable: true }, b: { ...text, nullable: false } }),
    object({ a: { type: ['string', 'null'] }, b: text }),
  ],
  [
    'a keyword as a name or in a value',
    object({ nullable: { default: { nullable: true } } }),
    object({ nullable: { default: { nullable: true } } }),
  ],
  [
    'a tuple',
    object({ a: { type: 'array', items: [text] } }),
    object({ a: { type: 'array', prefixItems: [text], items: {} } }),
  ],
  ['allOf', { allOf: [object({ a: text }, ['a']), object({ b: text })] }, object({ a: text, b: text }, ['a'])],
  [
    'a reference that leads back',
    { $ref: '#/$defs/a', $defs: { a: { ...object({ b: text }), $ref: '#' } } },
    { ...object({ b: text }), $defs: { a: { ...object({ b: text }), $ref: '#' } } },
  ],
])('a schema with %s', (_, given, expected) => {
  expect(portable(given).parameters).toEqual(expected);
});

test('choices at the root become one object, and the description names them', () => {
  const { description, parameters } = portable({
    anyOf: [
      object({ do: { const: 'get' }, id: text }, ['do', 'id']),
      object({ do: { const: 'find' }, near: { $ref: '#/anyOf/0/properties/id' } }, ['do']),
    ],
  });
  expect(description).toContain('do = "get", id; or do = "find", near (optional).');
  expect(parameters).toMatchObject({ type: 'object', required: ['do'] });
  const fits = new Ajv2020().compile(parameters);
  expect([fits({ do: 'find', near: 'a' }), fits({ do: 'find', near: 1 })]).toEqual([true, false]);
});

test('whatever the schema, its root is a plain object and the original is untouched', () => {
  const keyword = fc.constantFrom(
    'anyOf',
    'oneOf',
    'allOf',
    'not',
    'properties',
    'items',
    'type',
    '$ref',
    'required',
    'then',
  );
  const { schema } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 3 },
      fc.constantFrom('object', 'array', '#', true, null),
      tie('schema'),
      fc.array(tie('schema'), { maxLength: 2 }),
    ),
    schema: fc.dictionary(keyword, tie('value'), { maxKeys: 3 }),
  }));
  const property = fc.property(schema, (given) => {
    const before = JSON.stringify(given);
    const { anyOf, oneOf, allOf, not, type, properties } = portable(given).parameters;
    expect([anyOf ?? oneOf ?? allOf ?? not, type, typeof properties]).toEqual([undefined, 'object', 'object']);
    expect(JSON.stringify(given)).toBe(before);
  });
  fc.assert(property, { seed: 3, numRuns: 200 });
});
