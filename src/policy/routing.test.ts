import { expect, test } from 'vitest';
import { endpointWith } from '../../test/fixtures/endpoint.ts';
import type { Route } from '../core/model.ts';
import type { Models } from '../core/project.ts';
import { climb, firstRung, routeFor } from './routing.ts';

const dial = [endpointWith()] as const;
const models: Models = {
  tiers: { local: [endpointWith({ supportsEffort: false })], frontier: dial, sovereign: dial },
  routing: new Map([['default', { tier: 'local', effort: 'low' }]]),
};

test.each<[Route, string]>([
  [{ tier: 'local', effort: 'low' }, 'local/low frontier/medium frontier/high frontier/high'],
  [{ tier: 'frontier', effort: 'max' }, 'frontier/max frontier/max frontier/max frontier/max'],
  [{ tier: 'sovereign', effort: 'low' }, 'sovereign/low sovereign/medium sovereign/medium sovereign/medium'],
])('the retries from %o', (route, expected) => {
  let rung = firstRung(route);
  const routes = Array.from({ length: 4 }, () => {
    rung = climb(models, rung);
    return `${rung.route.tier}/${rung.route.effort}`;
  });
  expect(routes.join(' ')).toBe(expected);
});

test('no class takes the default row, and a class without a row takes mid', () => {
  expect(routeFor(models, undefined)).toEqual({ tier: 'local', effort: 'low' });
  expect(routeFor(models, 'unlisted')).toEqual({ tier: 'mid', effort: 'medium' });
});
