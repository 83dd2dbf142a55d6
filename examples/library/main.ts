/** Runs a workflow with a plugin, stops it, resumes it, verifies the work and audits the record. The model is scripted. */
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { join } from 'node:path';
import { audit, HarnessieError, resume, runWorkflow, streamEvents, verify } from 'harnessie';
import { scriptedModel } from 'harnessie/testing';

// Plugins are looked for from the project upwards, so its copy stays beside node_modules.
const root = fs.mkdtempSync('dist/project-');
fs.cpSync('project', root, { recursive: true });
process.env.TICKETS_FILE = 'node_modules/harnessie-plugin-tickets/tickets.json';

const models = scriptedModel([
  { tool: 'accept_task' },
  { tool: 'tickets__show', args: { id: 1 } },
  { tool: 'write_file', args: { path: 'reply.md', content: 'Thank you. We are looking into it.\n' } },
  { tool: 'task_complete', args: { report: 'The reply is in reply.md.' } },
]);
const common = { root, models, plugins: ['tickets'] };

const stop = new AbortController();
const first = await runWorkflow({
  ...common,
  workflow: 'workflows/reply.yaml',
  goal: '1',
  signal: stop.signal,
  onStart: ({ runId, scripted }) => console.log(`Run ${runId}, on a ${scripted ? 'scripted' : 'real'} model`),
  onEvent(event): void {
    if (event.kind === 'tool_result' && event.tool === 'tickets__show') stop.abort();
  },
});
assert.equal(first.status, 'interrupted');

const { runId } = first;
const result = await resume({ ...common, runId });
assert.equal(result.status, 'passed');
console.log(`Stopped, resumed and passed: ${result.answer}`);

for await (const event of streamEvents({ root, runId })) {
  if (event.kind !== 'tool_result') continue;
  assert.equal(event.ok, true);
  console.log(`  ${event.seq} ${event.tool}`);
}

const claims = ['reply.md thanks the customer'];
const verdict = await verify({
  workspace: join(root, 'workspace'),
  claims,
  checks: ['grep -q Thank reply.md'],
  reportDir: join(root, 'report'),
  models: scriptedModel([
    { tool: 'submit_verdict', args: { claims: [{ claim: claims[0], status: 'met', evidence: 'Scripted.' }] } },
  ]),
});
assert.equal(verdict.status, 'verified');

const record = await audit({ root, runId });
assert.equal(record.status, 'intact');
console.log(`The work is ${verdict.status}, and the record of ${record.events} events is ${record.status}.`);

await assert.rejects(
  resume({ root, runId: 'no-such-run' }),
  (error) => error instanceof HarnessieError && error.code === 'run.unknown',
);
