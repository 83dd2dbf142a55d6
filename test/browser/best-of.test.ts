/** What the page says of a packet's contenders, with a scripted model. */
import { expect, test } from 'vitest';
import { contending, isComparison, preferring } from '../support/contenders.ts';
import { delegating, packet, plan } from '../support/delegation.ts';
import { call, done, serveModel, verdict, write } from '../support/model-server.ts';
import { exits } from '../support/project.ts';
import { look, openViewer, sees, useChromium } from './browser.ts';

useChromium();

test("the overview says why a contender won, and leads to a loser's diff", async () => {
  const model = await serveModel({
    orchestrator: plan(packet('a', { checks: ['test -s a'] })),
    worker: contending(
      [write('a', 'BETTER\n'), done()],
      [write('a', 'WORSE\n'), done()],
      [call('decline_task', { reason: '<b>No.</b>' })],
    ),
    verifier: (request) => (isComparison(request) ? preferring('BETTER', request) : verdict()),
  });
  const project = delegating(model, { best_of: 3, verify: { verifier: 'judge' } });
  exits(await project.run(), 0);
  const { page, url } = await openViewer(project);
  await page.goto(new URL(`#/overview?run=${project.runId()}`, url).href);
  const card = page.getByLabel('Contenders');
  expect(await card.innerText()).toMatch(/it declined: <b>No.<\/b>[\s\S]*The verifier chose contender \d/);
  await look(page, 'contenders');
  await card.locator('li', { hasText: 'lost the comparison' }).getByRole('link').click();
  await sees(page, 'WORSE');
  expect(await page.locator('.outline').innerText()).toContain('Comparison');
  await look(page, 'loser');
});
