/** The viewer's server and the HTML report, without a browser. The pages are tested in test/browser/. */
import fs from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { writeHtmlReport } from '../src/web/html-report.ts';
import { accept, call, done, read, serveModel, shell } from './support/model-server.ts';
import { oldRunLog } from './support/old-log.ts';
import { exits, gate, makeFolder, makeProject, type TestProject, work } from './support/project.ts';
import { boundaryOn, EMAIL, SECRET } from './support/sensitive.ts';
import { serve } from './support/viewer.ts';
import { stageVoyage } from './support/voyage.ts';

const CARD = '4111111111111111';

async function htmlOf(project: TestProject, id = project.runId()) {
  exits(await project.cli('report', id, '--html', 'out.html'), 0);
  return project.read('out.html');
}

test('an answer needs the token, the host, the origin and the ticket of what waits', async () => {
  const { project, id } = await stageVoyage();
  const { url, send, get } = await serve(project);
  expect(new URL(url).hostname).toBe('127.0.0.1');
  const [{ ticket }] = (await get(`/${id}`)).waiting;
  const [path, reply] = [`/api/runs/${id}/answer`, { ticket, action: 'approve', text: '' }];
  const earlier = new URL((await serve(project)).url).hash.slice('#token='.length);
  for (const [headers, status] of [
    [{ authorization: undefined }, 401],
    [{ authorization: `Bearer ${earlier}` }, 401],
    [{ host: 'other.example', origin: 'http://other.example' }, 403],
    [{ origin: 'http://other.example' }, 403],
    [{ origin: 'null' }, 403],
  ] as const) {
    expect((await send(path, reply, headers)).status).toBe(status);
    expect((await send('/api/runs', undefined, headers)).status).toBe(status);
  }
  expect((await send(path, reply, { origin: undefined })).status).toBe(403);
  expect((await send(path, { ticket })).status).toBe(400);
  expect((await send(path, { ...reply, action: 'decide' })).status).toBe(409);
  expect((await send('/api/runs/..%2F..')).status).toBe(404);

  // The same phase is staged again, so the page's question is an old one.
  expect((await send(path, { ...reply, action: 'deny', text: 'Again' })).status).toBe(200);
  exits(await project.resume(), 2);
  expect((await send(path, reply)).status).toBe(409);
  expect(project.has('workspace/made.txt')).toBe(false);
  expect((await send(path, { ...reply, ticket: (await get(`/${id}`)).waiting[0].ticket })).status).toBe(200);
  expect(project.has('workspace/made.txt')).toBe(true);
  expect((await send(`/api/runs/${id}/resume`, {})).status).toBe(409);
});

test('the page holds no data and may load nothing, and a taken port or a missing folder is named', async () => {
  const project = makeFolder();
  const { url, send } = await serve(project);
  const page = await send('/', undefined, { authorization: undefined });
  expect(page.headers['content-security-policy']).toMatch(
    /^default-src 'none'; script-src 'sha256-.*frame-ancestors 'none'$/,
  );
  expect(page.headers['content-security-policy']).not.toContain('unsafe');
  expect(page.text).not.toContain(new URL(url).hash.slice('#token='.length));
  await expect(serve(project, Number(new URL(url).port))).rejects.toThrow('Cannot listen on port');
  await expect(serve({ ...project, root: project.path('typo') })).rejects.toThrow('There is no folder');
});

test('what the boundary withholds from runs/ is withheld from the private store too', async () => {
  const model = await serveModel({
    worker: [{ ...accept, text: `I made up ${CARD}` }, read('people.txt'), shell('echo more >> people.txt'), done()],
  });
  const files = {
    ...boundaryOn(),
    'workspace/people.txt': `${EMAIL}\n`,
    'agents/workers/alice.md': `Write to ${EMAIL}\n`,
  };
  const project = makeProject(model, [work({ verify: gate('cat people.txt') })], files);
  exits(await project.run(), 0);
  const id = project.runId();
  expect(project.read(`.harnessie/runs/${id}/results`)).toContain(CARD);
  const shown = await (await serve(project)).everything(id);
  expect(shown).toContain(String.raw` [EMAIL_1]\n+more`);
  expect(shown).toContain('I made up [CREDIT_CARD_1]');
  for (const value of [EMAIL, CARD]) expect(shown + (await htmlOf(project))).not.toContain(value);

  fs.rmSync(project.path('.boundary'), { recursive: true });
  const withoutMap = await (await serve(project)).everything(id);
  expect(withoutMap).toContain('placeholder map is lost');
  expect(withoutMap).not.toMatch(/I made up|\+more/);
});

test('with the boundary off secrets are withheld, and a report withholds personal data too', async () => {
  // Only the heading gives these away, and the hunk does not reach it.
  const table = `name,phone
${Array.from(
  { length: 9 },
  (_, at) => `Pat,415555013${at}
`,
).join('')}`;
  const model = await serveModel({
    worker: [
      accept,
      call('write_file', { path: `${EMAIL}/card.txt`, content: `card\n${CARD}\n` }),

      shell('echo more >> settings; echo Al, >> people.csv'),
      done(`Ask ${EMAIL}`),
    ],
  });
  const files = { 'workspace/settings': `${SECRET}\nmade-up-key-for-tests\n`, 'workspace/people.csv': table };
  const project = makeProject(model, [work({ verify: gate('cat ./*/card.txt') })], files);
  await project.cli('run', 'workflow.yaml', '--goal', `Write to ${EMAIL} from ${project.home}/notes`);
  const [shown, html] = [await (await serve(project)).everything(project.runId()), await htmlOf(project)];
  for (const value of [EMAIL, '4155550138']) expect(shown).toContain(value);
  expect(html).toContain(String.raw` [REDACTED-SECRET]\n+more`);
  for (const value of [SECRET, 'made-up-key-for-tests']) expect(shown + html).not.toContain(value);
  for (const value of [EMAIL, CARD, '415555013', project.home]) expect(html).not.toContain(value);
});

test("a report withholds an MCP server's secret and the home folder, and no text ends its data", async () => {
  const model = await serveModel({ worker: [accept, shell('echo more >> settings'), done('</script><!--')] });
  const project = makeProject(model, [work()]);
  project.env.TRACKER = 'Basic made-up-login-value';
  project.write({ 'workspace/settings': `made-up-login-value\nHOME=${project.home} ${project.home}2\n` });
  exits(await project.run(), 0);
  const web = { url: model.url, header_env: { 'X-Login': 'TRACKER' } };
  project.write({ 'config/tools.yaml': { mcp_servers: { web } } });
  const [, data = ''] = /id="embedded">(.*?)<\/script>/.exec(await htmlOf(project)) ?? [];
  const { answers } = JSON.parse(data);
  expect(answers['/diff'][0].files[0].patch).toContain(` [REDACTED-SECRET]\n HOME=~ ${project.home}2`);
  expect(answers[''].answer).toBe('</script><!--');
});

test('work that nothing judged gets no passing verdict', async () => {
  const model = await serveModel({ worker: [accept, done()] });
  const project = makeProject(model, [work(), work({ name: 'checked', verify: gate('echo SEEN') })]);
  exits(await project.run(), 0);
  const { get } = await serve(project);
  const stepsOf = async (attempt: number) => (await get(`/${project.runId()}/steps/${attempt}/0`)).steps;
  expect(await stepsOf(0)).toContainEqual(expect.objectContaining({ type: 'verdict', status: 'unverified' }));
  expect((await stepsOf(1)).slice(-2)).toMatchObject([{ output: 'SEEN\n' }, { type: 'verdict', status: 'passed' }]);
});

test('a report of a run that goes on says so', async () => {
  const model = await serveModel({ worker: [accept, { raw: () => {} }] });
  const project = makeProject(model, [work()]);
  void project.run();
  await expect.poll(() => model.requests.length, { timeout: 60_000 }).toBe(2);
  await project.cli('report', project.runId(), '--html', 'out.html');
  const [, data = ''] = /id="embedded">(.*?)<\/script>/.exec(project.read('out.html')) ?? [];
  expect(JSON.parse(data).answers['']).toMatchObject({ status: 'running', faults: [], nodes: [{ status: 'running' }] });
});

test("Harnessie 1.1's runs are listed and read, with their attempts, positions and staged work", async () => {
  const project = makeFolder();
  fs.cpSync(join(import.meta.dirname, 'fixtures/harnessie-1.1/project'), project.root, { recursive: true });
  const { get, everything } = await serve(project);
  const rows = await get();
  const { runs } = JSON.parse((await project.cli('runs', '--json')).stdout);
  expect(rows.map(({ id, status }) => [id, status]).reverse()).toEqual(
    runs.map(({ run_id, status }) => [run_id, status]),
  );
  const waiting = rows.flatMap((row) => row.waiting);
  const { items } = JSON.parse((await project.cli('inbox', '--json')).stdout);
  expect(waiting.map(({ item }) => item.kind).sort()).toEqual(items.map(({ kind }) => kind).sort());
  expect(waiting.find(({ decision }) => decision).decision.positions).toHaveLength(2);
  const staged = waiting.find(({ item }) => item.kind === 'maiden_voyage').item.run_id;
  expect((await get(`/${staged}/diff`))[0].files).not.toEqual([]);
  const shown = (await Promise.all(rows.map(({ id }) => everything(id)))).join();
  expect(shown).toContain('as it is now. The log holds no hash of it.');
});

test('a changed log is shown as broken, beside runs that are whole', async () => {
  const project = makeFolder();
  const log = oldRunLog('Read', [`${SECRET} one`, 'two']);
  project.write({
    'runs/whole/events.jsonl': log,
    'runs/changed/events.jsonl': log.replace('two', 'TWO'),
    'runs/junk/events.jsonl': '[]\n7\n{',
  });
  const { get, everything } = await serve(project);
  const statuses = Object.fromEntries((await get()).map(({ id, status }) => [id, status]));
  expect(statuses).toEqual({ whole: 'passed', changed: 'broken', junk: 'broken' });
  expect(await get('/changed')).toMatchObject({
    resumable: false,
    nodes: [{ status: 'untrusted' }],
    attempts: [{ outcome: 'untrusted' }],
  });
  expect(await everything('whole')).not.toContain(SECRET);
});

test('--html overwrites only an earlier report', async () => {
  const project = makeFolder();
  project.write({ 'runs/old/events.jsonl': oldRunLog('Read', []), 'workflow.yaml': 'kept' });
  expect(exits(await project.cli('report', 'old', '--html', 'workflow.yaml'), 2).stderr).toContain('ends in .html');
  expect(project.read('workflow.yaml')).toBe('kept');
  const { html } = JSON.parse(exits(await project.cli('report', 'old', '--html', '--json'), 0).stdout);
  expect(html).toMatchObject({ file: project.path('old.html'), whole: true });

  const earlier = project.read('old.html');
  const index = '<!doctype html>\n<title>Harnessie</title>\n';
  project.write({
    'index.html': index,
    'folder.html/kept': '',
    'saved.html': `\uFEFF${earlier.replaceAll('\n', '\r\n')}`,
  });
  fs.symlinkSync('old.html', project.path('link.html'));
  fs.symlinkSync('nowhere', project.path('dangling.html'));
  for (const name of ['folder.html', 'link.html', 'dangling.html']) {
    await expect(writeHtmlReport(project.root, 'old', project.path(name))).rejects.toThrow(/is a (link|folder)/);
  }
  const { stderr } = exits(await project.cli('report', 'old', '--html', 'index.html'), 2);
  expect(stderr).toMatch(/not an earlier report.*report old --html old-2\.html/s);
  expect(project.read('index.html')).toBe(index);
  await writeHtmlReport(project.root, 'old', project.path('saved.html'));
  expect(project.read('saved.html')).toMatch(/^<!doctype html>\n/);
});
