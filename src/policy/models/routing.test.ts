import fc from 'fast-check';
import { expect, test } from 'vitest';
import { endpointWith } from '../../../test/fixtures/endpoint.ts';
import type { Route } from '../../core/model.ts';
import type { CascadePolicy, FailureReason, Models } from '../../core/project.ts';
import { climb, decideCascade, firstRung, routeFor } from './routing.ts';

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

test('a cascade climbs one tier at a time, within max_climb, and only for a listed reason', () => {
  const failures = fc.constantFrom<FailureReason[]>([], ['refusal'], ['gate_fail'], ['tool_contract', 'gate_fail']);
  const listed = fc.subarray<FailureReason>(['gate_fail', 'schema_fail', 'tool_contract']);
  const ladder = ['local', 'sovereign', 'frontier'] as const;
  const property = fc.property(
    listed,
    fc.nat(2),
    fc.array(failures, { size: 'medium' }),
    (escalateOn, maxClimb, history) => {
      const policy: CascadePolicy = {
        name: 'p',
        ladder,
        escalateOn,
        maxClimb,
        onExhaust: 'defer',
        dataClasses: [],
        contained: false,
      };
      let rung = firstRung(routeFor(models, undefined, policy));
      let climbs = 0;
      for (const reasons of history) {
        const move = decideCascade(models, policy, rung, reasons);
        if (!reasons.includes('gate_fail')) expect(move).toEqual({ action: 'hold', rung });
        if (move.action === 'climb') {
          climbs++;
          expect(reasons.some((reason) => escalateOn.includes(reason))).toBe(true);
        }
        rung = move.rung;
        expect(rung.route.tier).toBe(ladder[climbs]);
      }
      expect(climbs).toBeLessThanOrEqual(maxClimb);
    },
  );
  fc.assert(property, { seed: 5 });
});
