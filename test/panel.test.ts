import { createHash } from 'node:crypto';
import fs from 'node:fs';
import { expect, test } from 'vitest';
import { listDecisions } from '../src/phases/panel/decisions.ts';
import { call, done, type Play, read, type SeenRequest, serveModel, write } from './support/model-server.ts';
import { exits, makeFolder, makeProject, modelsFor, type TestProject } from './support/project.ts';

const stand = (stance: string, fields: object = {}) =>
  done(JSON.stringify({ stance, summary: `I ${stance}`, ...fields }));
const objects = (...objections: string[]) => done(JSON.stringify({ objections }));
const isBob = ({ system }: SeenRequest) => system.includes('You are bob');
const isReview = ({ task }: SeenRequest) => task.includes('## Position of');
const agree: Play = (request) => (isReview(request) ? objects() : stand('recommend'));
const split: Play = (request) =>
  isBob(request) ? (isReview(request) ? objects('It loses data') : stand('oppose')) : agree;

const phases = (fields: object = {}) => [
  {
    name: 'decide',
    mode: 'adversarial',
    task: 'Decide: {goal}',
    positions: [{ agent: 'alice' }, { agent: 'bob' }],
    ...fields,
  },
  { name: 'wrap', task: 'Act on: {decide}' },
];

const isWrap = ({ task }: SeenRequest) => task.includes('Act on:');

/** The server tells roles by their tools, and a panellist has only an orchestrator's. */
async function servePanel(panellist: Play) {
  const { url, requests } = await serveModel({ orchestrator: (request) => (isWrap(request) ? done() : panellist) });
  return { url, panel: () => requests.filter((request) => !isWrap(request)), wrap: () => requests.find(isWrap)?.task };
}

function recordOf(project: TestProject) {
  const file = `runs/${project.runId()}/decisions/DR-decide.md`;
  return {
    file,
    edit: (change: (text: string) => string) => project.write({ [file]: change(project.read(file)) }),
    arbitrate: (decision: string) => project.cli('arbitrate', project.runId(), 'decide', '--decision', decision),
    audit: () => project.cli('audit', project.runId()),
  };
}

async function contest(worker: Play, code: number, fields: object = {}) {
  const model = await servePanel(worker);
  const project = makeProject(model, phases(fields));
  const { output } = exits(await project.run(), code);
  return { model, project, output, ...recordOf(project) };
}

test('positions run at once, apart and read-only, and convergence passes them on', async () => {
  const waiting: (() => void)[] = [];
  const together: Play = async (request) => {
    if (request.step === 0 && !isReview(request)) {
      await new Promise<void>((go) => waiting.push(go) === 2 && waiting.map((each) => each()));
    }
    return [write('made.txt', 'x'), read('missing.txt'), call('accept_task'), agree];
  };
  const positions = [{ agent: 'alice' }, { agent: 'judge' }];
  const { model, project } = await contest(together, 0, { positions, rebuttal_rounds: 3 });
  expect(project.has('workspace/made.txt')).toBe(false);
  for (const tool of ['write_file', 'run_shell', 'accept_task', 'decline_task', 'request_change', 'submit_verdict'])
    expect(model.panel().flatMap(({ tools }) => tools)).not.toContain(tool);
  const reviews = model.panel().filter((request) => isReview(request) && request.step === 0);
  expect(reviews).toHaveLength(2);
  expect(reviews[0]?.task).toContain('<untrusted-content source="position:judge"');
  expect(model.wrap()).toContain('judge (recommend): I recommend');
  expect(await listDecisions(project.root, project.runId())).toMatchObject([{ status: 'converged', claims: [] }]);
});

test.each<[string, Play, object, string]>([
  [
    'different options',
    (r) => (isReview(r) ? objects() : stand('recommend', { option: `${isBob(r)}` })),
    {},
    'options',
  ],
  ['an unfinished position', (r) => (isBob(r) && !isReview(r) ? read('a') : agree), { max_steps: 1 }, 'bob: abstain'],
  ['an early objection', (r) => (r.nth === 2 ? objects('no') : agree), { rebuttal_rounds: 2 }, 'objection stands'],
  ['arbitration: human', agree, { arbitration: 'human' }, 'for a person'],
])('%s waits for a person', async (_, worker, fields, why) => {
  const { output, project } = await contest(worker, 2, fields);
  expect(output).toContain(why);
  expect(project.events('phase_done').at(-1).status).toBe('needs_arbitration');
});

test('a half-filled record names its line, and a hand-written decision arrives whole', async () => {
  const { model, project, file, edit, arbitrate, audit } = await contest(split, 2);
  edit((text) => text.replace('- decision:', '- Decision: SQLite.\n\n## Limits\n- size\n  - 10 GB'));
  const line = project.read(file).split('\n').indexOf('- decided_by:') + 1;
  expect(exits(await project.resume(), 2).output).toContain(`DR-decide.md:${line}: decided_by is empty`);
  expect(exits(await arbitrate('Postgres'), 2).output).toContain('written by hand');
  edit((text) => {
    const filled = text
      .replace('status: open', 'status: Arbitrated\ndecided: 2026-01-02')
      .replace('- decided_by:\n- date:', '- decided_by: me\n- date: 2026-01-02');
    return `\uFEFF${filled.replaceAll('\n', ' \r\n')}`;
  });
  exits(await project.resume(), 0);
  exits(await audit(), 0);
  expect(model.panel()).toHaveLength(4);
  expect(model.wrap()).toContain('SQLite.\n\n## Limits\n- size\n  - 10 GB');
  expect(project.events('decision_arbitrated')).toMatchObject([{ claims: ['dissent-preserved', 'human-arbitrated'] }]);
  edit((text) => text.replace('SQLite', 'Postgres'));
  expect((await audit()).output).toContain('under Arbitration');
  expect(exits(await project.resume(), 2).output).toContain('under Arbitration');
});

test('dissent cannot be edited or deleted away, and the kept copy mends it', async () => {
  const { model, project, file, edit, arbitrate, audit } = await contest(split, 2);
  edit((text) => text.replace('stance: oppose', 'stance: recommend').replace(/### Objection.*It loses data/s, ''));
  for (const result of [await project.resume(), await arbitrate('go'), await audit()]) {
    expect(result.code).not.toBe(0);
    expect(result.output).toContain('under Positions and Objections');
  }
  fs.rmSync(project.path(file));
  expect(exits(await project.resume(), 2).output).toContain('proofs/decide/record-1.md');
  project.write({ [file]: project.read(`runs/${project.runId()}/proofs/decide/record-1.md`) });
  exits(await arbitrate(' '), 2);
  exits(await arbitrate('first'), 0);
  exits(await arbitrate('second\n- date: never'), 0);
  exits(await project.resume(), 0);
  expect(model.panel()).toHaveLength(4);
  expect(model.wrap()).toContain('second\n- date: never');
  expect(project.events('decision_arbitrated')).toHaveLength(2);
  expect(exits(await arbitrate('third'), 2).output).toContain('has passed');
});

test('a changed panel keeps the record, and a changed question supersedes it', async () => {
  const { model, project, arbitrate, audit } = await contest(split, 2);
  project.write({
    'workflow.yaml': {
      schema_version: 1,
      name: 'case',
      phases: phases({ positions: [{ agent: 'alice' }, { agent: 'alice' }] }),
    },
  });
  exits(await project.resume(), 2);
  expect(model.panel()).toHaveLength(4);
  exits(await arbitrate('OLD'), 0);
  project.write({ 'workflow.yaml': { schema_version: 1, name: 'case', phases: phases({ task: 'Another: {goal}' }) } });
  exits(await project.resume(), 2);
  expect(await listDecisions(project.root, project.runId())).toMatchObject([
    { status: 'superseded', question: 'Decide: the goal' },
    { status: 'open', question: 'Another: the goal' },
  ]);
  expect(project.read(`runs/${project.runId()}/decisions/DR-decide.superseded-1.md`)).toContain('OLD');
  exits(await audit(), 0);
});

test('an outage pauses the contest, and the record names the fallback that answered', async () => {
  const down = { status: 503 };
  const model = await servePanel((request) =>
    isBob(request) ? down : isReview(request) ? objects() : { delay: 100, ...stand('recommend') },
  );
  const spare = await servePanel(agree);
  const tier = { retry_seconds: 0 };
  const project = makeProject(model, phases(), {
    'config/models.yaml': modelsFor(model.url, tier),
  });
  exits(await project.run(), 2);
  expect(project.events('decision_assembled')).toEqual([]);
  const fallbacks = [{ provider: 'openai-compat', model_id: 'spare', base_url: spare.url }];
  project.write({ 'config/models.yaml': modelsFor(model.url, { ...tier, fallbacks }) });
  exits(await project.resume(), 0);
  expect(model.panel().filter((request) => !isBob(request) && !isReview(request))).toHaveLength(1);
  expect(project.events('position_recorded')[1]).toMatchObject({ model: 'spare', endpoint: new URL(spare.url).host });
  expect(project.events('decision_assembled')[0].claims).toEqual(['independent-positions']);
});

test('a record that the sieve changed is still intact', async () => {
  const model = await servePanel((r) => (isReview(r) ? objects() : stand('oppose', { summary: 'ask ann@corp.io' })));
  const project = makeProject(model, phases(), { 'config/boundary.yaml': { schema_version: 1, enabled: true } });
  exits(await project.cli('run', 'workflow.yaml', '--goal', 'mail bo@corp.io'), 2);
  const { file, arbitrate, audit } = recordOf(project);
  exits(await arbitrate('tell cy@corp.io'), 0);
  exits(await project.resume(), 0);
  exits(await audit(), 0);
  expect(project.read(file)).toContain('stance: oppose');
  expect(project.read(file) + project.read(project.logPath())).not.toContain('@corp.io');
});

test("a record in Harnessie 1.1's form is checked against what its log holds", async () => {
  const model = await servePanel(agree);
  const project = makeProject(model, phases());
  const phase = 'decide';
  let prev = 'genesis';
  const log = [
    { kind: 'workflow_start', name: 'case', run_id: 'old', goal: 'the goal', workflow: 'workflow.yaml' },
    { kind: 'phase_start', phase },
    { kind: 'position_recorded', phase, label: 'bob', model: 'm', stance: 'oppose' },
    { kind: 'objection_recorded', phase, by: 'bob', text: 'Too slow.' },
    { kind: 'decision_assembled', phase, record: '/elsewhere', claims: [], errors: [] },
    { kind: 'phase_done', phase, status: 'needs_arbitration' },
  ].map((event, at) => {
    const line = JSON.stringify({ ts: 1, seq: at + 1, prev, ...event });
    prev = createHash('sha256').update(line).digest('hex');
    return `${line}\n`;
  });
  project.write({ 'runs/old/events.jsonl': log.join('') });
  const { file, arbitrate } = recordOf(project);
  const record = `---\nid: DR-decide\ntitle: t\nstatus: open\ndate: 2026-01-01\narbiter: "operator"\n---\n## Context\n## Question\nDecide: the goal\n## Positions\n### Position: bob\n- agent: bob\n- model: m\n- provider: mock\n- stance: oppose\n- summary: No.\n\n---\n## Objections\n### Objection: bob to the record\nToo slow.\n## Arbitration\n## Evidence\n`;
  for (const edited of [record.replace('oppose', 'recommend'), record.replace('Too slow.', 'Fine.')]) {
    project.write({ [file]: edited });
    expect(exits(await arbitrate('go'), 2).output).toContain('was changed');
  }
  project.write({ [file]: record });
  exits(await arbitrate('go'), 0);
  exits(await project.resume('workflow.yaml', '--goal', 'the goal'), 0);
  expect(model.panel()).toEqual([]);
});

test('the shipped workflow plays a shared mock script in declared order', async () => {
  const project = makeFolder();
  exits(await project.cli('init'), 0);
  const reports = [{ stance: 'recommend' }, { stance: 'oppose' }, { objections: [] }, { objections: ['cost'] }];
  const turns = reports.flatMap((report) => [
    { tool: 'list_files', args: {} },
    { tool: 'task_complete', args: { report: JSON.stringify(report) } },
  ]);
  project.write({ 'config/mock-script.yaml': turns });
  exits(await project.cli('run', 'workflows/contested-decision.yaml', '--goal', 'Which?'), 2);
  expect(project.events('position_recorded').map(({ stance }) => stance)).toEqual(['recommend', 'oppose']);
  expect(project.events('objection_recorded')).toMatchObject([{ by: 'implementer-2', text: 'cost' }]);
});
