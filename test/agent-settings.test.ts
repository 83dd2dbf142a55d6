/** Naming outside agents, and what is refused before any spend. No agent starts here, and the model is scripted. */
import { expect, test } from 'vitest';
import { chooseAttempts } from '../src/app/do/agents.ts';
import { chooseVendors, resolveModels } from '../src/config/models/user-models.ts';
import { toAgent } from '../src/config/outside-agent.ts';
import { loadProject } from '../src/config/project.ts';
import { loadWorkflow } from '../src/config/workflow/workflow.ts';
import { runGoal } from '../src/index.ts';
import { listAgentErrors, listPlacements, previewAgents } from '../src/run/outside-agents.ts';
import { initRepository } from './support/git-fixture.ts';
import { serveModel } from './support/model-server.ts';
import { exits, makeFolder, makeProject, modelsFor, work } from './support/project.ts';

const URL = 'http://localhost:1';
const tier = (provider: string, fields = {}) => modelsFor(URL, { provider, model_id: provider, ...fields }).tiers.mid;

function load(phase: object, tiers = {}, files = {}) {
  const models = modelsFor(URL);
  const config = { 'config/models.yaml': { ...models, tiers: { ...models.tiers, ...tiers } }, ...files };
  const { project, problems } = loadProject(makeProject({ url: URL }, [work(phase)], config).root);
  return { project, ...(project ? loadWorkflow(project, 'workflow.yaml') : { problems }) };
}

test.each([
  [{ outside_agent: 'codx' }, {}, 'outside_agent', /Did you mean "codex"/],
  [{ outside_agent: 'aider --yes' }, {}, 'outside_agent', /\{command/],
  [{ outside_agent: 'constructor' }, {}, 'outside_agent', /Choose from "claude"/],
  [{ outside_agent: 3 }, {}, 'outside_agent', /Expected one of claude/],
  [{ outside_agent: { command: ' ' } }, {}, 'outside_agent.command', /empty/],
  [{ outside_agent: ['pi', 'codex'] }, {}, 'outside_agent', /mode: delegate/],
  [{ outside_agent: 'pi', agent: 'judge' }, {}, 'outside_agent', /the verifier's/],
  [{ outside_agent: 'pi', agent: 'orchestrator' }, {}, 'outside_agent', /the orchestrator's/],
  [{ outside_agent: ['pi', 'Claude'], mode: 'delegate' }, {}, 'outside_agent[1]', /Did you mean "claude"/],
  [{ outside_agent: ['pi', 'codex'], mode: 'delegate', best_of: 1 }, {}, 'best_of', /2 or more/],
  [{ mode: 'delegate', best_of: 17 }, {}, 'best_of', /16 or less/],
  [{}, { mid: tier('anthropic', { outside_agent: 'clade' }) }, 'mid.outside_agent', /Did you mean "claude"/],
])('%j with the tiers %j is an error at %s', (phase, tiers, at, message) => {
  const errors = load(phase, tiers).problems.filter(({ severity }) => severity === 'error');
  expect(errors).toEqual([
    expect.objectContaining({ path: expect.stringContaining(at), message: expect.stringMatching(message) }),
  ]);
  expect(errors[0].line).toBeGreaterThan(1);
});

test('a delegated phase makes one attempt for each agent', () => {
  const [phase] = load({ mode: 'delegate', outside_agent: ['pi', { command: 'x' }] }).workflow.phases;
  expect([phase.outsideAgents, phase.delegation.bestOf]).toEqual([['pi', { command: 'x' }].map(toAgent), 2]);
});

const climbs = { verify: { max_attempts: 4 } };
const cascade = { 'config/cascade.yaml': { policies: { up: { ladder: ['cheap', 'mid'] } } } };

test.each([
  [
    'a fallback',
    { outside_agent: 'codex' },
    { mid: tier('anthropic', { fallbacks: [tier('openai-responses')] }) },
    ['codex mid openai-responses'],
  ],
  [
    'a tier out of reach',
    { outside_agent: 'claude' },
    { mid: tier('anthropic'), frontier: tier('openai-compat') },
    ['claude mid anthropic'],
  ],
  [
    'a tier in reach',
    { outside_agent: 'claude', ...climbs },
    { mid: tier('anthropic'), frontier: tier('openai-compat') },
    ['agent.protocol'],
  ],
  ['a rung', climbs, { frontier: tier('anthropic', { outside_agent: 'claude' }) }, ['claude frontier anthropic']],
  ["a cascade's rung", { cascade: 'up' }, { cheap: tier('anthropic', { outside_agent: 'codex' }) }, ['agent.protocol']],
  [
    "the phase's own agent",
    { outside_agent: 'pi' },
    { mid: tier('anthropic', { outside_agent: 'codex' }) },
    ['pi mid anthropic'],
  ],
  ['no worker', { agent: 'judge' }, { mid: tier('anthropic', { outside_agent: 'codex' }) }, []],
  ['a mock', { outside_agent: { command: 'x' } }, { mid: { provider: 'mock', model_id: 'm' } }, ['agent.mock_tier']],
  [
    'a preset without tools',
    { outside_agent: 'pi' },
    { mid: tier('anthropic', { supports_tools: false }) },
    ['agent.no_tool_calls'],
  ],
  [
    'a command without tools',
    { outside_agent: { command: 'x' } },
    { mid: tier('anthropic', { supports_tools: false }) },
    ['x mid anthropic'],
  ],
])('placing agents: %s', async (name, phase, tiers, expected) => {
  const { project, workflow } = load(phase, tiers, name.includes('cascade') ? cascade : {});
  const placements = listPlacements(project, workflow.phases);
  const codes = (await listAgentErrors(placements)).map(({ code }) => code);
  const rows = previewAgents(placements).map(({ agent, tier, model }) => `${agent} ${tier} ${model}`);
  expect(codes.length > 0 ? codes : rows).toEqual(expected);
});

test.each([
  [['codex'], undefined, 'OPENAI_API_KEY'],
  [['pi'], undefined, 'ANTHROPIC_API_KEY'],
  [['pi', 'codex'], undefined, 'OPENAI_API_KEY'],
  [['codex', 'claude'], undefined, 'ANTHROPIC_API_KEY and OPENAI_API_KEY'],
  [['pi'], ['openai'], 'OPENAI_API_KEY'],
  [[], ['openai'], 'OPENAI_API_KEY'],
  [['claude'], ['openai', 'anthropic'], 'ANTHROPIC_API_KEY'],
])('with several keys, %j after %j takes %s', (names, vendors, source) => {
  const env = { HOME: '/nonexistent', ANTHROPIC_API_KEY: 'made-up', OPENAI_API_KEY: 'made-up', GEMINI_API_KEY: 'x' };
  expect(resolveModels(chooseVendors({ vendors }, env, names.map(toAgent)), env).source).toBe(source);
});

test('what is given replaces the earlier agents and count', () => {
  const [one, three] = [['pi'], ['pi', 'codex', 'claude']].map((names) => names.map(toAgent));
  expect(chooseAttempts({}, { agents: one, bestOf: 2 })).toEqual({ agents: one, bestOf: 2 });
  expect(chooseAttempts({ agents: [] }, { agents: one, bestOf: 2 })).toEqual({ bestOf: 2 });
  expect(chooseAttempts({ agents: three }, { bestOf: 2 })).toEqual({ agents: three, bestOf: 3 });
  expect(() => chooseAttempts({ bestOf: 2 }, { agents: three })).toThrow(/3 or more/);
});

test('a goal whose agent cannot work is refused, and asks no model', async () => {
  const { root, cli, env } = makeFolder();
  env.PATH = '/usr/bin:/bin';
  initRepository(root, { 'a.txt': 'a\n' });
  const model = await serveModel();
  const refusals = [
    [['--agent', 'codx'], /Did you mean "codex"/],
    [['--agent-command', ' '], /It is empty/],
    [['--agent', 'pi'], /npm install --global @earendil-works/],
    [['--best-of', '17'], /from 1 to 16/],
    [['--agent', 'codex'], /Add --provider openai-responses/],
  ] as const;
  for (const [flags, message] of refusals) {
    const refused = await cli('do', 'Fix it', '--model', 'm', '--base-url', model.url, ...flags);
    expect(exits(refused, 2).stderr).toMatch(message);
  }
  await expect(runGoal({ root, goal: 'Fix it', agents: ['codx'] })).rejects.toThrow(/Did you mean "codex"/);
  expect(model.requests).toEqual([]);
});
