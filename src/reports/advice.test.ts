import { expect, test } from 'vitest';
import { adviceSchema } from '../core/advice.ts';
import { haltSchema } from '../core/results/common.ts';
import { wordAdvice } from './advice.ts';

const halted = { runId: 'R1', phase: 'build it', tokens: 10, usd: 2 };
/** Stands for any field, be it a text or a list. */
const anyFields = (kind) => new Proxy({ kind }, { get: (advice, field) => advice[field] ?? ['x'] });
const everyAdvice = adviceSchema.options.flatMap(({ shape }) => [...shape.kind._zod.values]).map(anyFields);
/** A run of `do` has no panel, manifest, cascade or limits on its blast radius. Recorded words are not ours to choose. */
const PROJECT_ONLY = ['recorded', 'restore_policy', 'contain_ladder', 'cut_task', 'do_reserved', 'raise_blast_radius'];

test('a run of do is never sent to the settings of a project', () => {
  const remedies = everyAdvice
    .filter(({ kind }) => !PROJECT_ONLY.includes(kind))
    // It gives the flag, and names the setting that makes that last.
    .filter(({ kind }) => kind !== 'use_tool_model')
    .map((advice) => wordAdvice(advice, { ...halted, mode: 'do' }).remedy);
  expect(remedies.length).toBeGreaterThan(40);
  expect(remedies.filter((remedy) => /\.yaml|\btier\b|workflow|[a-z]_[a-z]/.test(remedy))).toEqual([]);
});

test.each([
  ['raise_tokens', 'do', 'harnessie resume R1 --max-tokens 1000010'],
  ['raise_usd', 'do', 'harnessie resume R1 --max-usd 4'],
  ['raise_usd', 'project', 'harnessie resume R1'],
  ['review_plan', 'project', "harnessie approve-plan R1 'build it'"],
])('%s in a run of %s ends in %s', (kind, mode, next) => {
  expect(wordAdvice({ kind }, { ...halted, mode }).next).toBe(next);
});

test('a stored halt of format 1 keeps its words', () => {
  const stored = { kind: 'halt', stop: 'declined', status: 'needs_human', summary: 's', final: true };
  const { advice } = haltSchema.parse({ ...stored, remedy: 'See {run}', next: 'harnessie inbox {run}' });
  expect(wordAdvice(advice, { ...halted, mode: 'do' })).toEqual({ remedy: 'See R1', next: 'harnessie inbox R1' });
});
