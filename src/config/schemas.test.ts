import { Ajv2020 } from 'ajv/dist/2020.js';
import { expect, test } from 'vitest';
import * as z from 'zod';
import { KINDS } from './kinds.ts';

function toEditorSchema(schema: z.ZodType): Record<string, unknown> {
  const { $schema, ...body } = z.toJSONSchema(schema, {
    io: 'input',
    unrepresentable: 'any',
    override({ zodSchema, jsonSchema }) {
      const { def } = zodSchema._zod;
      if (def.type !== 'map') return;
      Object.assign(jsonSchema, toEditorSchema(z.record(def.keyType as z.ZodString, def.valueType)));
    },
  });
  return body;
}

// After a change to a schema: npx vitest run src/config/schemas.test.ts --update
test.each([...KINDS])('schemas/%s.schema.json is current', async (name, { schema }) => {
  const $schema = 'https://json-schema.org/draft/2020-12/schema';
  const document = { $schema, title: `Harnessie ${name}`, ...toEditorSchema(schema) };
  await expect(`${JSON.stringify(document, null, 2)}\n`).toMatchFileSnapshot(`../../schemas/${name}.schema.json`);
});

const tiers = { mid: { provider: 'mock', model_id: 'm' } };
const flow = (phase: object) => ({ name: 'w', phases: [{ name: 'a', task: 't', ...phase }] });

test.each([
  ['models', { tiers, routing: { plan: { tier: 'mid', effort: 'low' } } }, true],
  ['models', { tiers, routing: { plan: { tier: 'mid' } } }, false],
  ['models', { tiers: {} }, false],
  ['models', { tiers, budget: { max_usd: 1, max_tokens: 1.5 } }, false],
  ['cascade', { policies: null }, true],
  ['cascade', { policies: { a: { ladder: ['mid', 'mid'] } } }, false],
  ['ownership', { files: { 'a/b': 'x' } }, true],
  ['ownership', { files: { 'a/../b': 'x' } }, false],
  ['workflow', flow({ verify: { criteria: ['a'] } }), true],
  ['workflow', flow({ mode: 'adversarial' }), false],
  ['workflow', flow({ mode: 'adversarial', positions: [{}, {}] }), true],
  ['workflow', flow({ mode: 'adversarial', positions: [{}, {}], verify: {} }), false],
  ['tools', { shell: { worker: 'any', verifier: ['ls'] } }, true],
  ['tools', { shell: { worker: 'all' } }, false],
])('the editor schema and the loader agree on %s %j', (name, document, valid) => {
  const { schema } = KINDS.get(name) ?? expect.unreachable();
  expect(new Ajv2020().validate(toEditorSchema(schema), document)).toBe(valid);
  expect(schema.safeParse(document).success).toBe(valid);
});
