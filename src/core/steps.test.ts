import fs from 'node:fs';
import { expect, test } from 'vitest';
import * as z from 'zod';
import { sha256 } from './hash.ts';
import { keys, REPLAY_VERSION } from './steps.ts';

/** What each replay version names its steps, and stores for them. A released line is never edited. */
const SHAPES: Record<number, string> = {
  2: 'caac69e8fd823d97',
};

const spell = (build: (...parts: unknown[]) => string) =>
  build(...Array.from({ length: build.length }, (_, at) => [`<${at}>`]));

test('a change to a step key or to a stored result needs a new replay version', async () => {
  const folder = new URL('results/', import.meta.url);
  const modules = await Promise.all(
    fs
      .readdirSync(folder)
      .sort()
      .map((name) => import(new URL(name, folder).pathname)),
  );
  const schemas = modules
    .flatMap((module) => Object.values(module))
    .filter((value) => value instanceof z.ZodType)
    .map((schema) => JSON.stringify(z.toJSONSchema(schema, { unrepresentable: 'any' })));
  const shape = sha256([...Object.values(keys).map(spell), ...schemas].sort().join('\n')).slice(0, 16);
  expect(shape, 'Raise REPLAY_VERSION, and add its line above').toBe(SHAPES[REPLAY_VERSION]);
});

test('the steps that outlive a visit keep the names that the first release gave them', () => {
  const { launch, branch, proposedCall, approvedCall, firstTree, stagedWork, stagedProposal } = keys;
  expect([launch, branch, proposedCall, approvedCall, firstTree, stagedWork, stagedProposal].map(spell)).toEqual([
    '(launch)',
    '(branch)',
    '(proposal)/<0>',
    '(approved)/<0>',
    '<0>/series-<1>/<2>/first',
    '<0>/verified',
    '<0>/proposal',
  ]);
});
