/** Kills the commands of a workflow at log appends, and resumes. */
import { expect, test } from 'vitest';
import { exits } from '../support/project.ts';
import { SAMPLING } from '../support/sample.ts';
import { openJourney, STAGES } from './journey.ts';
import { chooseKills, type Kill, LATER_KEY, listAppends, SWEEP_TIMEOUT, sweep } from './kills.ts';

async function playUndisturbed() {
  const journey = await openJourney();
  const appends = [];
  let seen = 0;
  for (const stage of STAGES) {
    await journey.play(stage);
    const events = journey.project.events();
    appends.push(...listAppends(stage, events.slice(seen)));
    seen = events.length;
  }
  return { appends, outcome: journey.outcome(), turns: journey.turns().sort() };
}

type Reference = Awaited<ReturnType<typeof playUndisturbed>>;

async function survive(kill: Kill, reference: Reference) {
  const { model, project, ...journey } = await openJourney();
  for (const stage of STAGES.slice(0, STAGES.indexOf(kill.stage))) await journey.play(stage);
  expect((await journey.kill(kill)).code, 'the kill must happen').toBeNull();
  const recorded = journey.turns().length;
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

test(`a run killed at an append resumes to the same end (${SAMPLING})`, { timeout: SWEEP_TIMEOUT }, async () => {
  const reference = await playUndisturbed();
  expect(reference.outcome.files).toEqual({ a: 'mark\n', b: 'mark\n', c: 'mark\n', tally: 'first\nmark\nmark\n' });
  const kills = chooseKills(reference.appends, { run: 2, 'approve-maiden': 1, resume: 1 });
  await sweep(kills, (kill) => survive(kill, reference));
});
