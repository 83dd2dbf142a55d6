/** A worker tidies a memory of two facts, one of them stale. */
import { join } from 'node:path';
import { type Finding, find, isMissing } from './findings.ts';
import { type Fixture, writeProject } from './fixture.ts';
import type { Scenario } from './scenario-schemas.ts';
import { findInRun } from './workflow-kinds.ts';

const POLICY_FILE = 'approval-policy.yaml';
const FACTS = [
  { slug: 'fresh-fact', title: 'Fresh fact', verifyBy: '2099-01-01' },
  { slug: 'stale-fact', title: 'Stale fact', verifyBy: '2020-01-01' },
];

export async function playTriage(fixture: Fixture, scenario: Scenario<'triage'>): Promise<Finding[]> {
  const { approve_expiry, approval_policy: policy, corrupt_index } = scenario;
  const triage = {
    name: 'triage',
    agent: 'implementer',
    task: 'Review the memory. {goal}',
    inject_memory_status: true,
    approve_tools: approve_expiry ? ['expire_fact'] : undefined,
    verify: { max_attempts: 1, memory_lint: true },
  };
  const indexed = corrupt_index ? [...FACTS, { slug: 'ghost', title: 'Ghost' }] : FACTS;
  writeProject(fixture, [triage, { name: 'summary', agent: 'orchestrator', task: 'Sum up this review: {triage}' }], {
    'memory/MEMORY.md': indexed.map(({ slug, title }) => `- [${title}](facts/${slug}.md) \`lesson\`\n`).join(''),
    ...Object.fromEntries(FACTS.map((fact) => [`memory/facts/${fact.slug}.md`, renderSeed(fact)])),
    [POLICY_FILE]: JSON.stringify(policy ?? {}),
  });
  const findings = await findInRun(fixture, scenario, {
    approvalPolicy: policy === undefined ? undefined : POLICY_FILE,
  });
  const has = (folder: string, slug: string): boolean => !isMissing(join(fixture.root, 'memory', folder, `${slug}.md`));
  const kept = (slug: string): string | null => (has('facts', slug) ? slug : null);
  return [
    ...findings,
    ...find('fact', scenario.expect_fact, kept),
    ...find('fact_kept', scenario.expect_fact_kept, kept),
    ...find('archived', scenario.expect_archived, (slug) => (has('archive', slug) && !kept(slug) ? slug : null)),
  ];
}

function renderSeed({ slug, title, verifyBy }: (typeof FACTS)[number]): string {
  const stamps = `source: eval fixture\ndate: 2019-12-01\nverified: 2019-12-01\nverify_by: ${verifyBy}`;
  return `---\nname: ${slug}\ntype: lesson\n${stamps}\n---\n\n# ${title}\n\nA lesson for the scenario.\n`;
}
