/** The routes by which the page acts on runs. Each goes through the use case that its command uses. */
import type { Context, Hono } from 'hono';
import * as z from 'zod';
import { dismissRun } from '../app/decisions/dismiss.ts';
import { tellRun } from '../app/decisions/tell.ts';
import { OperatorError } from '../core/problem.ts';
import { stopRun } from '../library/stop.ts';
import type { Done } from '../reports/viewer/acts.ts';
import type { ShownRun } from '../reports/viewer/shapes.ts';
import type { Viewer } from '../reports/viewer/viewer.ts';
import { findRunHome } from '../run/homes.ts';
import type { RunAddress } from '../run/record.ts';
import { answerItem } from './answer.ts';
import { raiseAndResume, startGoal, startResume } from './launch.ts';
import { makeOffer } from './offer.ts';
import type { Site } from './site.ts';

const NOTHING = z.strictObject({});
const GOAL = z.strictObject({ goal: z.string(), ticket: z.string() });
const MESSAGE = z.strictObject({ text: z.string() });
const CEILING = z.discriminatedUnion('unit', [
  z.strictObject({ unit: z.literal('usd'), to: z.number().positive().max(999_999_999) }),
  z.strictObject({ unit: z.literal('tokens'), to: z.int().positive().max(999_999_999_999_999) }),
]);
const REPLY = z.strictObject({
  ticket: z.string(),
  action: z.enum(['approve', 'deny', 'accept', 'reply', 'decide', 'rerun', 'skip', 'dismiss']),
  text: z.string(),
});

export function routeActs(app: Hono, site: Site, viewer: Viewer): void {
  const addressOf = ({ id }: ShownRun): RunAddress => ({ root: findRunHome(site.root, id), runId: id, env: site.env });
  const say = (c: Context, done: Done): Response => c.json({ ...done, next: done.next && site.pasteable(done.next) });
  function onRun<T>(name: string, shape: z.ZodType<T>, act: (run: ShownRun, body: T) => Promise<Done>): void {
    app.post(`/api/runs/:id/${name}`, async (c) => {
      const body = await readBody(c, shape);
      return say(c, await act(await viewer.readRun(c.req.param('id')), body));
    });
  }

  app.get('/api/start', async (c) => c.json(await makeOffer(site)));
  app.post('/api/start', async (c) => say(c, await startGoal(site, await readBody(c, GOAL))));
  app.get('/api/runs/:id/start', async (c) =>
    c.json(await makeOffer(site, (await viewer.readRun(c.req.param('id'))).id)),
  );
  onRun('start', GOAL, ({ id }, body) => startGoal(site, { ...body, from: id }));
  onRun('resume', NOTHING, (run) => startResume(site, run));
  onRun('raise', CEILING, (run, { unit, to }) => raiseAndResume(site, run, unit, to));
  onRun('answer', REPLY, async (run, reply) => {
    const done = await answerItem(site, run, reply);
    return typeof done === 'string' ? { message: done } : done;
  });
  onRun('audit', NOTHING, async ({ id }) => {
    const [fault] = (await viewer.readRun(id, true)).faults;
    if (fault) throw new OperatorError('run.broken_chain', fault);
    return { message: 'Checked again: no fault was found.' };
  });
  onRun('tell', MESSAGE, async (run, { text }) => {
    const { status, running } = await tellRun(addressOf(run), text);
    const kept = status === 'recorded' ? 'is recorded' : "waits in the run's mailbox";
    return { message: `The message ${kept}. The agents hear it ${running ? 'at their next turn' : 'on resume'}.` };
  });
  onRun('stop', NOTHING, async (run) => {
    const { status } = await stopRun(addressOf(run));
    if (status === 'interrupted') return { message: 'The run has stopped. Its finished steps are kept.' };
    if (status === 'broken') return { message: 'The run has stopped. Its log is still broken.', stopped: true };
    return { message: `The run ended before it could be stopped. Its status is ${status}.`, stopped: true };
  });
  onRun('dismiss', NOTHING, async (run) => {
    await dismissRun(addressOf(run));
    return { message: 'The run is dismissed. Its work is kept.' };
  });
}

/** A field that is not listed is refused, not ignored. */
async function readBody<T>(c: Context, shape: z.ZodType<T>): Promise<T> {
  const body = shape.safeParse(await c.req.json().catch(() => undefined));
  if (body.success) return body.data;
  throw new OperatorError(
    'ui.bad_request',
    `This is not the JSON that the action takes.\n${z.prettifyError(body.error)}`,
  );
}
