import fc from 'fast-check';
import { expect, test } from 'vitest';
import { endpointWith } from '../../../test/fixtures/endpoint.ts';
import { type Endpoint, TIERS } from '../../core/model.ts';
import type { Models } from '../../core/project.ts';
import type { Phase } from '../../core/workflow.ts';
import { confine, containedPolicy, findBinding, isUnexposed } from './containment.ts';

const at = (baseUrl: string, modelId = 'own') => endpointWith({ provider: 'openai-compat', baseUrl, modelId });
const PRIVATE = containedPolicy({ policies: new Map(), reserved: [] }, 'private');
const cascade = { policies: new Map([['private', PRIVATE]]), reserved: [] };

test.each([
  endpointWith({ provider: 'anthropic', baseUrl: '' }),
  at('https://API.OpenAI.com./v1'),
  at('https://openrouter.ai:443/api/v1'),
  at('http://localhost:11434/v1', 'gpt-oss:120b-cloud'),
])('$baseUrl $modelId is exposed even in the local slot', (endpoint) => {
  const models: Models = { tiers: { local: [endpoint] }, routing: new Map() };
  expect(confine(models, PRIVATE, { tier: 'local', effort: 'low' })).toBeUndefined();
});

test.each<[Endpoint, boolean]>([
  [at('http://gateway.test/own/v1/', 'spare'), true],
  [at('http://gateway.test/own', 'spare'), true],
  [at('http://gateway.test/relay/v1', 'spare'), false],
  [at('http://gateway.test/own/v1', 'hosted'), false],
  [at('http://elsewhere.test/own/v1'), false],
])('a fallback is judged by its address and model: %#', (fallback, expected) => {
  const tiers = {
    local: [at('http://gateway.test/own/v1'), fallback],
    mid: [at('http://gateway.test/v1', 'hosted')],
  } as const;
  expect(isUnexposed({ tiers, routing: new Map() }, 'local', fallback)).toBe(expected);
});

test('whatever the route, a confined one is on the ladder and has an endpoint that is not public', () => {
  const [own, hosted] = [at('http://own.test'), at('https://api.openai.com/v1')];
  const tiers = fc.dictionary(fc.constantFrom(...TIERS), fc.constantFrom([own], [hosted], [hosted, own]));
  const property = fc.property(tiers, fc.constantFrom(...TIERS), (configured, tier) => {
    const route = confine(
      { tiers: configured, routing: new Map() },
      { ...PRIVATE, ladder: ['local', 'sovereign'] },
      { tier, effort: 'low' },
    );
    const serving = ['local', 'sovereign'].some((name) => configured[name]?.[0] === own);
    expect(route !== undefined).toBe(serving);
    if (!route) return;
    expect(['local', 'sovereign']).toContain(route.tier);
    expect(configured[route.tier]).toContain(own);
  });
  fc.assert(property, { seed: 5 });
});

test('exactly the phases that a contained report can reach are bound, whether or not the log recorded it', () => {
  const shape = fc.record({ contained: fc.boolean(), quotes: fc.array(fc.nat(7), { maxLength: 2 }) });
  const property = fc.property(fc.array(shape, { maxLength: 8 }), fc.boolean(), (shapes, logged) => {
    const phases = shapes.map(({ contained, quotes }, index) => ({
      name: `p${index}`,
      task: quotes.map((other) => (other < index ? `{p${other}}` : '')).join(' '),
      cascade: contained ? 'private' : undefined,
      denyTools: ['read_file', 'list_files', 'search_files'],
      gate: {},
    })) as unknown as Phase[];
    const reached = (index: number): boolean =>
      shapes[index]?.contained === true ||
      (shapes[index]?.quotes ?? []).some((other) => other < index && reached(other));
    const recorded = { policies: new Map<string, string>(), touchedFiles: new Set<string>() };
    for (const [index, phase] of phases.entries()) {
      const course = {
        phases,
        cascade,
        works: () => false,
        hasStarted: (other: Phase) => phases.indexOf(other) <= index,
      };
      const binding = findBinding(recorded, course, phase);
      expect(binding !== undefined).toBe(reached(index));
      if (binding && logged) recorded.policies.set(phase.name, binding.policy);
    }
  });
  fc.assert(property, { seed: 5 });
});
