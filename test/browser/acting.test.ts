/** Starting and steering runs on the page. The model is scripted. */
import { pathToFileURL } from 'node:url';
import { expect, test } from 'vitest';
import { setUpGoals } from '../support/acting.ts';
import { HANG, MAKES_A } from '../support/mcp-roots.ts';
import { exits, makeFolder } from '../support/project.ts';
import { follow, hasStatus, look, openPage, openViewer, press, sees, useChromium } from './browser.ts';

useChromium();

test('a goal is started, told, stopped, resumed, stopped again, dismissed, finished and followed up', async () => {
  let isStuck = true;
  const { folder, model } = await setUpGoals({ worker: () => (isStuck ? HANG : MAKES_A) });
  const { page } = await openViewer(folder);
  await page.keyboard.press('n');
  await sees(page, 'Write the goal first.');
  await page.getByLabel('What do you want done?').fill('Add a <b>file</b>');
  await follow(page, 'Runs');
  await follow(page, 'New goal');
  await sees(page, 'per million tokens');
  await look(page, 'new-goal');
  await page.getByRole('button', { name: 'Start the run' }).dblclick();
  await hasStatus(page, 'Running');
  expect(await page.locator('h1').textContent()).toBe('Add a <b>file</b>');

  await page.getByText('Send the agents a message').click();
  await page.getByLabel('Your message').fill('Keep it SHORT');
  await look(page, 'message');
  await press(page, 'Send the message');
  await sees(page, 'The agents hear it at their next turn');
  await press(page, 'Stop');
  await sees(page, 'The run has stopped.');
  await look(page, 'stopped');
  await press(page, 'Resume');
  await press(page, 'Stop');
  await hasStatus(page, 'Interrupted');
  await press(page, 'Dismiss the run');
  await hasStatus(page, 'Dismissed');
  isStuck = false;
  await press(page, 'Resume');
  await hasStatus(page, 'Passed');
  expect(JSON.stringify(model.requests.at(-1))).toContain('Keep it SHORT');
  expect(JSON.parse((await folder.cli('runs', '--json')).stdout).runs).toHaveLength(1);
  await look(page, 'can-follow-up');

  await follow(page, 'Follow up');
  await sees(page, 'It extends harnessie/');
  await page.getByLabel('What should change next?').fill('Now the docs');
  await look(page, 'follow-up');
  await press(page, 'Start the run');
  await page.locator('h1', { hasText: 'Now the docs' }).waitFor();
});

test('a resume into the same ceiling says so, a raised one passes, and a report offers neither', async () => {
  const { folder } = await setUpGoals();
  exits(await folder.cli('do', 'Add a', '--max-usd', '0.0001'), 2);
  exits(await folder.cli('report', 'last', '--html', `${folder.home}/run.html`), 0);
  const saved = await openPage(`${pathToFileURL(`${folder.home}/run.html`).href}`);
  await saved.evaluate("location.hash = '#/new'");
  await hasStatus(saved, 'Needs you');
  expect(await saved.locator('textarea, .controls, .form, a[href^="#/new"]').count()).toBe(0);

  const { page } = await openViewer(folder);
  await page.locator('.run-row').click();
  await press(page, 'Resume');
  await page.locator('.toast.warn', { hasText: 'The run halted again' }).waitFor();
  await look(page, 'ceiling');
  await page.getByLabel('New ceiling').fill('2,5');
  await sees(page, 'Give a number above $0.0001.');
  await page.getByLabel('New ceiling').fill('$2.50');
  await follow(page, 'Inbox 1');
  await sees(page, 'for you');
  await look(page, 'ceiling-inbox');
  await press(page, 'Raise the ceiling and resume');
  await follow(page, 'Add a');
  await hasStatus(page, 'Passed');
  await sees(page, 'of $2.50');
});

test('outside a repository the form says why there is none', async () => {
  const { page } = await openViewer(makeFolder());
  await follow(page, 'New goal');
  await sees(page, 'is not in a git repository');
  expect(await page.locator('textarea').count()).toBe(0);
});
