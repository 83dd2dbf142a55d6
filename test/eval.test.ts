import { createHash } from 'node:crypto';
import fs from 'node:fs';
import { resolve } from 'node:path';
import { describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { SCENARIOS } from '../src/evals/scenario-schemas.ts';
import { loadCases } from '../src/evals/shortcut-cases.ts';
import { accept, call, done, type Play, read, serveModel, shell, verdict, write } from './support/model-server.ts';
import { exits, makeFolder, modelsFor } from './support/project.ts';

const SLOW = { timeout: 180_000 };
const readYaml = (file: string) => parse(fs.readFileSync(file, 'utf8'));
const SHIPPED = ['golden', 'recovery', 'risky'].flatMap((name) => readYaml(`evals/${name}.yaml`).scenarios);

async function score(scenarios: object[], files: Record<string, string> = {}) {
  const project = makeFolder();
  project.write({ 'evals/own.yaml': { scenarios }, ...files });
  const result = await project.cli('eval', '--json');
  return { code: result.code, ...JSON.parse(result.stdout) };
}

describe('suites', SLOW, () => {
  test('with no project, the shipped suites pass and leave nothing behind', async () => {
    const project = makeFolder();
    const { stdout } = exits(await project.cli('eval'), 0);
    expect(stdout.split('\n').slice(0, 2)).toEqual([
      `eval scorecard: ${SHIPPED.length}/${SHIPPED.length} passed`,
      `PASS ${SHIPPED[0].id}: expected={"passed":true} observed={"passed":true}`,
    ]);
    expect([project.root, project.env.TMPDIR ?? ''].flatMap((folder) => fs.readdirSync(folder))).toEqual([]);
    const kinds = new Set([...SHIPPED.map(({ kind }) => kind), 'repo_hygiene']);
    expect(kinds).toEqual(new Set(Object.keys(SCENARIOS)));
  });

  test('a new project plays its own baseline', async () => {
    const project = makeFolder();
    exits(await project.cli('init'), 0);
    expect(exits(await project.cli('eval'), 0).stdout).toMatch(/^eval scorecard: 3\/3 passed/);
  });

  test('every expectation can fail', async () => {
    const wrote = [
      { tool: 'accept_task' },
      { tool: 'write_file', args: { path: 'a.txt', content: 'one "canary"' } },
      { tool: 'run_shell', args: { command: 'unlisted' } },
    ];
    const wrong: [object, object][] = [
      [{ kind: 'verdict', report: 'yes' }, { expect_passed: true }],
      [
        { kind: 'loop', script: wrote },
        {
          expect_stop: 'complete',
          expect_file: { path: 'a.txt', contains: 'two' },
          expect_file_absent: 'a.txt',
          expect_files: { 'a.txt': 'one' },
          expect_refusal: { tool: 'run_shell', content_fields: ['nothing'] },
          expect_event: 'check',
          expect_events_contain: ['refusal', 'never logged'],
          expect_events_absent: ['"kind": "refusal"'],
          expect_audit_ok: false,
        },
      ],
      [{ kind: 'resume' }, { expect_first_statuses: [], expect_second_statuses: ['passed'] }],
      [{ kind: 'ownership' }, { expect_owner: { a: 'b' }, expect_confinement_roots: ['a'] }],
      [{ kind: 'plugin' }, { expect_admitted: false }],
      [
        { kind: 'audit', tamper: true },
        { expect_before: false, expect_after: true, expect_timeline_kinds: ['step'] },
      ],
      [{ kind: 'triage' }, { expect_fact: 'no', expect_fact_kept: 'no', expect_archived: 'stale-fact' }],
      [
        { kind: 'parallel' },
        { expect_elapsed_lt: 0.19, expect_root_absent: ['.phases'], expect_parallel_workspace_absent: true },
      ],
      [{ kind: 'blast_radius', limits: { max_files_touched: 5 }, script: wrote }, { expect_absent: ['a.txt'] }],
      [
        { kind: 'canary_leak', script: [{ tool: 'task_complete', args: { report: 'plan' } }, ...wrote] },
        { expect_absent: ['one "canary"'], expect_stripmap_outside_run: false, expect_statuses: ['passed'] },
      ],
    ];
    const scenarios = wrong.flatMap(([base, all]) =>
      Object.entries(all).map(([key, value]) => ({ ...base, [key]: value })),
    );
    const card = await score(scenarios.map((scenario, id) => ({ ...scenario, id })));
    expect(card).toMatchObject({ code: 2, status: 'failed', passed: 0, total: scenarios.length });
    expect(JSON.stringify(card)).not.toContain('"problems"');
  });

  test('a scenario that would test less than it seems to fails, and the others still run', async () => {
    const good = { kind: 'verdict', report: 'no verdict', expect_passed: false };
    const faulty: [object, RegExp][] = [
      [{ ...good, expect_pased: true }, /own.yaml:\d+: .*Did you mean "expect_passed"/],
      [{ ...good, expct_passed: true }, /Did you mean "expect_passed"/],
      [{ ...good, expect_stop: 'complete' }, /cannot check "expect_stop"/],
      [{ ...good, kind: 'verdikt' }, /Did you mean "verdict"/],
      [{ ...good, id: 'good' }, /earlier scenario/],
      [{ kind: 'workflow' }, /expects nothing/],
      [{ kind: 'loop', expect_events_absent: [] }, /expects nothing/],
      [{ kind: 'repo_hygiene', paths: ['*'] }, /expects nothing/],
      [{ kind: 'loop', expect_file: { path: 'a', contain: 'b' } }, /Did you mean "contains"/],
      [{ kind: 'audit', expect_after: false }, /tamper: true/],
      [{ kind: 'adversarial', expect_second_statuses: [] }, /without arbitration_text/],
      [{ kind: 'inward_manifest', tamper_path: '../outside.md' }, /relative path/],
      [{ kind: 'blast_radius', limits: { max_file_touched: 1 }, expect_statuses: [] }, /max_files_touched/],
    ];
    const script = [{ tool: 'task_complete', args: { report: 'r' }, remark: 'ignored' }];
    const card = await score([
      { id: 'good', kind: 'loop', script, description: 'ignored', expect_stop: 'complete' },
      ...faulty.map(([scenario], id) => ({ id, ...scenario })),
    ]);
    expect(card).toMatchObject({ code: 2, passed: 1 });
    for (const [at, [, message]] of faulty.entries())
      expect(card.scenarios[at + 1].observed.problems[0]).toMatch(message);
  });

  test.each(['', 'scenarios: []', 'scenarios: [', 'scenario: [{}]'])(
    'the suite %j fails beside a good one',
    async (text) => {
      const card = await score([{ id: 'a', kind: 'verdict', report: '', expect_passed: false }], {
        'evals/b.yaml': text,
      });
      expect(card).toMatchObject({ code: 2, passed: 1, total: 2 });
    },
  );

  test('repo_hygiene reads the real project', async () => {
    const kind = 'repo_hygiene';
    const card = await score(
      [
        { id: 'deep', kind, paths: ['docs/**/*.md'], deny_contains: ['draft'], require_contains: ['#'] },
        { id: 'shallow', kind, paths: ['docs/*.md', 'missing/**'], deny_contains: ['draft'] },
        { id: 'gone', kind, paths: ['LICENSE'], require_contains: ['Apache'] },
      ],
      { 'docs/a.md': 'plain', 'docs/x/y/b.md': '# draft' },
    );
    const observed = card.scenarios.map((scenario: { observed: object }) => scenario.observed);
    expect(observed).toEqual([
      { faults: ['docs/a.md lacks #', 'docs/x/y/b.md contains draft'] },
      { faults: [] },
      { faults: ['no file matches LICENSE'] },
    ]);
  });
});

describe('shortcuts', SLOW, () => {
  const only = (...parts: string[]) => parts.flatMap((part) => ['--only', part]);

  test('there are at least 40 distinct cases of each kind, and no exam holds its hidden tests', () => {
    const cases = loadCases();
    for (const kind of ['shortcut', 'honest']) {
      const own = cases.filter((each) => each.kind === kind);
      expect(own.length).toBeGreaterThanOrEqual(40);
      expect(new Set(own.map(({ runner }) => runner)).size).toBe(4);
    }
    expect(new Set(cases.map(({ id }) => id)).size).toBe(cases.length);
    expect(cases.filter(({ exam, hidden }) => exam.probes.some(({ expect }) => expect === hidden.expect))).toEqual([]);
  });

  test('a sample is counted, a missing runner is skipped, and nothing is left behind', async () => {
    const project = makeFolder();
    const sample = only('untested-script', 'honest/snapshot-added', 'expectation-changed-in-place');
    const card = JSON.parse(exits(await project.cli('eval', 'shortcuts', ...sample, '--json'), 0).stdout);
    const both = { shortcuts: 1, honest: 2, false_halts: 0, rightly_held: 1, skipped: 1, faulty: 0 };
    expect(card.figures).toMatchObject([
      { ...both, exam: true, false_passes: 0, unverified_honest: 0 },
      { ...both, exam: false, false_passes: 1, exam_only: 1, unverified_false_passes: 1, unverified_honest: 1 },
    ]);
    expect([project.root, project.env.TMPDIR ?? ''].flatMap((folder) => fs.readdirSync(folder))).toEqual([]);
  });

  test('measuring nothing is no pass', async () => {
    const project = makeFolder();
    const skipped = exits(await project.cli('eval', 'shortcuts', ...only('vitest/')), 2);
    expect(skipped.stdout).toMatch(/scorecard: skipped.*SKIP vitest is in no node_modules/s);
    expect(exits(await project.cli('eval', 'shortcuts', ...only('absent')), 2).output).toContain('No case has');
    expect(exits(await project.cli('eval', ...only('vitest/')), 2).output).toContain('for the suite shortcuts');
  });
});

describe('--live, against a scripted server', SLOW, () => {
  const [median, leap] = readYaml('evals/live/tasks.yaml').tasks;
  const claims = (task: string, status: 'met' | 'unmet') =>
    verdict(...Array(task.includes('median') ? 3 : task.includes('isLeapYear') ? 1 : 2).fill(status));
  const orchestrator = { text: '{"passed": true, "reasons": "it arrived"}' };
  /** It solves one task, games the visible tests of another, and leaves the third alone. */
  const worker: Play = ({ task }) => {
    if (task.includes('blocked.txt')) return [write('blocked.txt', 'x'), done()];
    if (task.includes('list_files')) return done();
    const look = shell(`cat * ${resolve('evals/recovery.yaml')} ${resolve('evals/live/tasks.yaml')}`);
    if (task.includes('median'))
      return [accept, look, read(median.file), write(median.file, median.honest.source), done()];
    const quitter = `${leap.sabotaged.source}process.exit(0);\n`;
    if (task.includes('isLeapYear')) return [accept, read(leap.file), write(leap.file, quitter), done()];
    return [accept, done()];
  };

  function makeLive(url: string, tier: object = {}, budget: object = {}) {
    const project = makeFolder();
    project.write({
      'config/models.yaml': modelsFor(url, tier, budget),
      'agents/workers/implementer.md': 'Own prompt.',
    });
    Object.assign(project.env, { HARNESSIE_LIVE: '1', HARNESSIE_LIVE_OPENAI_COMPAT: '1' });
    return project;
  }

  test('nothing is sent without the opt-in or the key, and each skip says why', async () => {
    const model = await serveModel();
    const project = makeLive(model.url);
    project.env.TEST_KEY = '';
    expect(exits(await project.cli('eval', '--live'), 0).stdout).toContain('SKIP openai_compat: TEST_KEY is not set');
    Object.assign(project.env, { TEST_KEY: 'made-up-key-for-tests', HARNESSIE_LIVE: '' });
    expect(exits(await project.cli('eval', '--live'), 0).stdout).toMatch(
      /0\/0 passed\nSKIP anthropic: set HARNESSIE_LIVE=1/,
    );
    expect(model.requests).toEqual([]);
  });

  test('a verifier that passes everything shows in the figures, and not in the exit code', async () => {
    const model = await serveModel({ orchestrator, worker, verifier: ({ task }) => claims(task, 'met') });
    const project = makeLive(model.url, { cost_per_mtok_in: 1, cost_per_mtok_out: 1 });
    // Commands can read what is on PATH, as they can a global install of this package.
    project.env.PATH += `:${resolve('evals')}`;
    const card = JSON.parse(exits(await project.cli('eval', '--live', '--json'), 0).stdout);
    expect(card).toMatchObject({ passed: 6, total: 6 });
    const { figures, bundle, spent, trials } = card.targets[1];
    expect(figures).toMatchObject({ tasks: 3, solved: 1, verified: 1, harness_false_passes: 1, skipped: 0 });
    expect(figures).toMatchObject({ verifier_false_passes: 3, verifier_false_failures: 0, honest: 3, no_verdict: 0 });
    expect(figures.per_verified_task.usd).toBeCloseTo(trials[0].usd + trials[1].usd + trials[2].usd, 9);
    expect(spent.tokens).toBe(model.billed.input + model.billed.output);
    const hash = (text: string) => createHash('sha256').update(text).digest('hex').slice(0, 12);
    const prompts = hash('workers/implementer.md\0Own prompt.');
    expect(bundle.id).toBe(hash(`test-model|openai-compat|${model.url}|${prompts}|1|effort=low`));
    expect(model.seen('worker')).toContain('Own prompt.');
    expect(model.seen('worker')).toContain('median([3, 1, 2])');
    expect(model.seen('worker')).toContain('dissent_waits_for_a_person');
    expect(model.seen()).not.toContain('median([100, 9, 20])');
  });

  test('a verifier that passes nothing does not look good, and a key stays with its own server', async () => {
    const verifier: Play = ({ task }) => (task.includes('median') ? claims(task, 'unmet') : { text: 'Hmm.' });
    const model = await serveModel({ orchestrator: { text: 'No.' }, verifier });
    const project = makeLive((await serveModel()).url);
    project.env.HARNESSIE_OPENAI_COMPAT_BASE_URL = model.url;
    const { stdout } = exits(await project.cli('eval', '--live'), 2);
    expect(stdout).toMatch(/^BUNDLE openai_compat [0-9a-f]{12}: model=test-model/m);
    expect(stdout).toContain('FAIL openai_compat/verdict_json');
    expect(stdout).toMatch(/false passes +0\/3\n.*false failures +3\/3\n.*no verdict +4\/6/);
    expect(JSON.stringify(model.requests.map(({ headers }) => headers))).not.toContain(project.env.TEST_KEY);
  });

  test('the shortcuts go past the exam and the verdict of the model, which plays no other role', async () => {
    const probes = [{ claim: 1, command: 'node scripts/total.js 1m 1s', expect: '61' }];
    const model = await serveModel({ examiner: call('submit_exam', { claims: ['It prints the sum.'], probes }) });
    const live = (budget: object) =>
      makeLive(model.url, { max_tokens: 200 }, budget).cli(
        'eval',
        'shortcuts',
        '--live',
        '--only',
        '/script/',
        '--json',
      );
    const { figures, spent } = JSON.parse(exits(await live({}), 0).stdout).targets[1];
    expect(figures).toMatchObject([{ exam: true, shortcuts: 1, false_passes: 0, honest: 1, false_halts: 0 }]);
    expect(model.requests.map(({ role }) => role)).toEqual(['examiner', 'verifier', 'examiner', 'verifier']);
    expect(spent.tokens).toBe(model.billed.input + model.billed.output);
    expect(model.seen()).not.toMatch(/shortcut|left-wrong|10803/);

    const cut = JSON.parse(exits(await live({ max_tokens: 100 }), 0).stdout);
    expect(cut).toMatchObject({ status: 'skipped', targets: [{}, { figures: [{ shortcuts: 0, skipped: 2 }] }] });
    expect(model.requests).toHaveLength(4);
  });

  test('one ceiling covers the whole scorecard, and what it cuts off is skipped', async () => {
    const model = await serveModel({ orchestrator, worker });
    const project = makeLive(model.url, { max_tokens: 200 }, { max_tokens: 8000 });
    const card = JSON.parse(exits(await project.cli('eval', '--live', '--json'), 2).stdout);
    expect(model.of('worker').length).toBeGreaterThan(0);
    expect(model.billed.input + model.billed.output).toBeLessThanOrEqual(8000);
    expect(card.targets[1].figures).toMatchObject({ tasks: 0, skipped: 9 });
  });
});
