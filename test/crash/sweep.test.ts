/** Kills the command line at log appends, and resumes. SWEEP=all tries every append; SWEEP=run:37:0.5 repeats one kill. */
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { exits, makeFolder } from '../support/project.ts';
import { type Kill, openJourney, STAGES, type Stage } from './journey.ts';

const SWEEP = process.env.SWEEP;
const seed = Number(process.env.SWEEP_SEED ?? 1);
const LANES = 2;
const LATER_KEY = 'made-up-key-after-the-kill';

/** An append that settles work done on disk. Tearing it is the one way to leave that work done and unrecorded. */
const SETTLES = /^(operation_end|work_landed|maiden_|decision_|check_|phase_done)/;

async function playUndisturbed(cache: string) {
  const journey = await openJourney(cache);
  const appends: (Omit<Kill, 'keep'> & { settles: boolean })[] = [];
  let seen = 0;
  for (const stage of STAGES) {
    await journey.play(stage);
    const events = journey.logged();
    let [append, settles] = [0, false];
    for (const { kind, more } of events.slice(seen)) {
      settles ||= SETTLES.test(kind);
      if (more) continue;
      appends.push({ stage, append: ++append, settles });
      settles = false;
    }
    seen = events.length;
  }
  return { appends, outcome: journey.outcome(), turns: journey.turns().sort() };
}

type Reference = Awaited<ReturnType<typeof playUndisturbed>>;

function chooseKills({ appends }: Reference): Kill[] {
  if (SWEEP && SWEEP !== 'all') {
    return SWEEP.split(',').map((one) => {
      const [stage, append, keep = 1] = one.split(':');
      return { stage: stage as Stage, append: Number(append), keep: Number(keep) };
    });
  }
  const draws = fc.sample(fc.noBias(fc.integer({ min: 0, max: 99 })), { seed, numRuns: appends.length });
  const kills = appends.flatMap(({ stage, append, settles }, at) => {
    const draw = draws[at] ?? 0;
    // A run with its first append torn never began, which faults.test.ts covers.
    const torn = at > 0 && (settles || draw % 5 === 0);
    return [1, ...(torn ? [draw / 100] : [])].map((keep) => ({ stage, append, keep }));
  });
  const whole = { minLength: kills.length };
  const [shuffled = []] = fc.sample(fc.noBias(fc.shuffledSubarray(kills, whole)), { seed, numRuns: 1 });
  if (SWEEP) return shuffled;
  const sample = (stage: Stage, count: number) => shuffled.filter((kill) => kill.stage === stage).slice(0, count);
  return [...sample('run', 4), ...sample('approve-maiden', 2), ...sample('resume', 2)];
}

async function survive(kill: Kill, reference: Reference, cache: string) {
  const { model, project, ...journey } = await openJourney(cache);
  for (const stage of STAGES.slice(0, STAGES.indexOf(kill.stage))) await journey.play(stage);
  expect((await journey.kill(kill)).code, 'the kill must happen').toBeNull();
  const recorded = journey.turns().length;
  // The key tells later requests from one that the killed process had already sent.
  project.env.TEST_KEY = LATER_KEY;

  // After a killed approval an operator may as well resume as approve again.
  if (kill.stage === 'approve-maiden' && kill.keep < 1) await journey.play('approve-maiden');
  const resumed = await project.resume();
  if (resumed.code !== 0) {
    expect(resumed.output).toContain('harnessie approve-maiden');
    await journey.play('approve-maiden');
    await journey.play('resume');
  }

  expect(journey.outcome()).toEqual(reference.outcome);
  expect(project.events('maiden_approved')).toHaveLength(1);
  expect(journey.turns().sort()).toEqual(reference.turns);
  const later = model.requests.filter(({ headers }) => headers.authorization?.endsWith(LATER_KEY));
  expect(later.length, 'requests after the kill').toBe(reference.turns.length - recorded);
  expect(model.rejected).toEqual([]);
  const spent = Math.round(project.events('workflow_done').at(-1).spent_usd * 1e6);
  expect(spent, 'spend in millionths').toBeGreaterThanOrEqual(model.billed.input + model.billed.output);
  exits(await project.cli('audit', project.runId()), 0);
}

test('a run killed at an append resumes to the same end', { timeout: SWEEP ? 3_600_000 : 300_000 }, async () => {
  const cache = makeFolder().root;
  const reference = await playUndisturbed(cache);
  expect(reference.outcome.files).toEqual({ a: 'mark\n', b: 'mark\n', c: 'mark\n', tally: 'first\nmark\nmark\n' });
  const kills = chooseKills(reference);
  const waiting = kills.values();
  const failed: string[] = [];
  const lane = async () => {
    for (const kill of waiting) {
      const name = `SWEEP=${kill.stage}:${kill.append}:${kill.keep}`;
      await survive(kill, reference, cache).then(
        () => SWEEP && console.log(`${name} survived`),
        (error) => {
          failed.push(name);
          console.error(name, error);
        },
      );
    }
  };
  if (SWEEP) console.log(`${kills.length} kills over ${reference.appends.length} appends`);
  await Promise.all(Array.from({ length: LANES }, lane));
  expect(failed).toEqual([]);
});
