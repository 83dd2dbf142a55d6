import { setImmediate as tick } from 'node:timers/promises';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { type Job, type JobRunner, runGraph } from './scheduler.ts';

const job = (id: string, ...needs: string[]): Job => ({ id, needs });

test('exactly the jobs whose needs passed run, once each, in order and within the limit', async () => {
  const shapes = fc.array(fc.record({ needs: fc.array(fc.nat(), { maxLength: 3 }), luck: fc.nat(5) }));
  const holds = fc.asyncProperty(shapes, fc.integer({ min: 1, max: 4 }), async (shape, limit) => {
    const jobs = shape.map(({ needs, luck }, at) => ({
      ...job(`${at}`, ...(at ? needs.map((n) => `${n % at}`) : [])),
      luck,
    }));
    const [started, passed] = [[] as string[], new Set<string>()];
    const isReady = ({ needs }: Job) => needs.every((need) => passed.has(need));
    let running = 0;
    const run: JobRunner<(typeof jobs)[number]> = async (next) => {
      expect([isReady(next), ++running <= limit]).toEqual([true, true]);
      started.push(next.id);
      for (let turn = 0; turn < next.luck; turn++) await tick();
      running--;
      if (next.luck > 0) passed.add(next.id);
      return { kind: next.luck > 0 ? 'passed' : 'halted' };
    };
    expect(await runGraph(jobs, run, limit)).toBe(passed.size === jobs.length);
    expect(started.sort()).toEqual(
      jobs
        .filter(isReady)
        .map(({ id }) => id)
        .sort(),
    );
  });
  await fc.assert(holds, { seed: 1 });
});

test('a split runs its jobs and then the next round', async () => {
  const order: string[] = [];
  const run: JobRunner<Job> = async ({ id }, round) => {
    order.push(`${id}${round}`);
    return id === 'a' && round === 0 ? { kind: 'split', jobs: [job('x')] } : { kind: 'passed' };
  };
  await runGraph([job('a'), job('b', 'a')], run, 1);
  expect(order).toEqual(['a0', 'x0', 'a1', 'b0']);
});

test('an exception waits for running jobs and starts no more', async () => {
  const ended: string[] = [];
  const run: JobRunner<Job> = async ({ id }) => {
    if (id === 'a') throw new Error('broken');
    await tick();
    ended.push(id);
    return { kind: 'passed' };
  };
  await expect(runGraph([job('a'), job('b'), job('c')], run, 2)).rejects.toThrow('broken');
  expect(ended).toEqual(['b']);
});

test('a cycle or an unknown need never passes', async () => {
  for (const need of ['a', 'absent']) {
    expect(await runGraph([job('a', need)], async () => ({ kind: 'passed' }), 1)).toBe(false);
  }
});
