import { expect, test } from 'vitest';
import { writeConfig } from '../../../test/support/config-files.ts';
import { loadProject } from '../project.ts';
import { checkWorkflow, loadWorkflow } from './workflow.ts';

const OWN = 'http://localhost:11434/v1';
const PUBLIC = 'https://api.openai.com/v1';

test.each([
  [OWN, OWN, []],
  [OWN, PUBLIC, ['warning']],
  [PUBLIC, PUBLIC, ['error']],
])('a contained tier at %s with a fallback at %s', (base_url, fallback, severities) => {
  const local = { provider: 'openai-compat', model_id: 'm', base_url, fallbacks: [{ base_url: fallback }] };
  const root = writeConfig({
    'config/models.yaml': { tiers: { local }, budget: { max_usd: 1, max_tokens: 1000 } },
    'config/cascade.yaml': { policies: { private: { ladder: ['local'], contained: true } } },
    'w.yaml': { name: 'w', phases: [{ name: 'read', task: 'Read.', cascade: 'private' }] },
  });
  const { project, outline } = loadProject(root);
  const { problems } = checkWorkflow(outline, 'w.yaml');
  expect(project && loadWorkflow(project, 'w.yaml').problems).toEqual(problems);
  expect(problems).toMatchObject(severities.map((severity) => ({ severity, code: 'cascade.exposed_endpoint' })));
});
