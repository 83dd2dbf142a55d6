import { expect, test } from 'vitest';
import { listCodes, MOCK, writeConfig } from '../../../test/support/config-files.ts';
import { requireProject } from '../../app/project/validate.ts';
import { sha256 } from '../../core/hash.ts';
import { loadWorkflow } from './workflow.ts';

const work = (fields: object = {}) => ({ name: 'build', agent: 'implementer', task: '{goal}', ...fields });
const panel = (fields: object = {}) => ({
  name: 'pick',
  task: 't',
  mode: 'adversarial',
  positions: [{}, {}],
  ...fields,
});
const check = { name: 'tests', command: 'npm test' };

function load(phases: object[] | string, files: Record<string, unknown> = {}) {
  const root = writeConfig({ 'w.yaml': typeof phases === 'string' ? phases : { name: 'w', phases }, ...files });
  return loadWorkflow(requireProject(root).project, 'w.yaml');
}

test('defaults are filled in, and stay out of the fingerprint', () => {
  const { workflow, problems } = load([work(), panel()]);
  expect(problems).toEqual([]);
  expect(workflow).toMatchObject({
    path: 'w.yaml',
    phases: [
      {
        maxSteps: 40,
        consent: true,
        allowNetwork: false,
        gate: { maxAttempts: 3, checks: [], taskClass: 'verify', criteria: '' },
        fingerprint: sha256('{"agent":"implementer","name":"build","task":"{goal}"}'),
      },
      { maxSteps: 20, panel: { positions: [{ agent: 'implementer' }, {}], rebuttalRounds: 1, arbiter: 'operator' } },
    ],
  });
});

test('each criterion of a list stays one item', () => {
  const { workflow } = load([work({ verify: { verifier: 'judge', criteria: ['a\n- b\n', 'c'] } })]);
  expect(workflow?.phases[0]?.gate.criteria).toBe('- a - b\n- c');
});

test('a denial covers the newer tools that do the same', () => {
  const { workflow } = load([work({ deny_tools: ['write_file', 'read_file'] })]);
  expect(workflow?.phases[0]?.denyTools).toEqual(['write_file', 'read_file', 'edit_file', 'search_files']);
});

test.each<[string, object[]]>([
  ['', [work({ agent: 'judge', verify: { checks: [check] } })]],
  ['', [work({ writes: ['a'], deny_tools: ['acme__run_shell'], task: '{"a": 1} {1x} { goal }' })]],
  ['', [work({ verify: { checks: [check], evidence: true, allow_failing: ['old'], unprotect: ['tests/*'] } })]],
  ['', [work({ verify: { verifier: 'judge', evidence: true } })]],
  ['warning workflow.no_evidence', [work({ verify: { evidence: true } })]],
  ['warning workflow.no_effect', [work({ verify: { allow_failing: ['old'] } })]],
  ['warning workflow.no_effect', [work({ verify: { unprotect: ['tests'] } })]],
  [
    'warning workflow.no_effect',
    [work({ verify: { checks: [check], evidence: true, protect: ['t'], unprotect: ['t'] } })],
  ],
  ['error workflow.ignored_guard', [work({ verify: { verifier: 'judge', exam: true } })]],
  ['error workflow.ignored_guard', [work({ verify: { checks: [check], evidence: true, exam: true } })]],
  ['error workflow.invalid_evidence', [work({ verify: { verifier: 'judge', evidence: true, allow_failing: ['a'] } })]],
  ['error workflow.invalid_protect', [work({ verify: { checks: [check], evidence: true, unprotect: ['../t'] } })]],
  ['error workflow.duplicate_phase', [work(), work()]],
  ['warning workflow.reserved_name', [work({ name: 'goal' })]],
  ['error workflow.unknown_role', [work({ agent: 'constructor' })]],
  ['error workflow.unknown_role', [work({ verify: { verifier: 'jugde' } })]],
  ['error workflow.unknown_role', [panel({ positions: [{}, { agent: 'x' }] })]],
  ['error workflow.wrong_role_kind', [work({ verify: { verifier: 'implementer' } })]],
  ['error workflow.ignored_guard', [work({ agent: undefined, verify: { checks: [check] } })]],
  ['error workflow.ignored_guard', [work({ arbitration: 'human' })]],
  ['error workflow.ignored_guard', [work({ verify: { checks: [{ ...check, command: ' # npm test' }] } })]],
  ['error workflow.ignored_guard', [work({ verify: { verifier: 'judge', criteria: ['a <!--', 'b', 'c -->'] } })]],
  ['warning workflow.no_effect', [work({ verify: { criteria: 'good' } })]],
  ['error workflow.duplicate_check', [work({ verify: { checks: [check, check] } })]],
  ['error workflow.unknown_cascade', [work({ cascade: 'private' })]],
  ['error workflow.unknown_placeholder', [work({ task: '{build}' })]],
  ['warning workflow.no_effect', [work({ parallel: 'g' }), work({ name: 'b', parallel: 'g', task: '{build}' })]],
  [
    'error workflow.nonconsecutive_parallel',
    [work({ parallel: 'g' }), work({ name: 'b' }), work({ name: 'c', parallel: 'g' })],
  ],
  ['error workflow.unknown_tool', [work({ deny_tools: ['Run-Shel'] })]],
  ['error workflow.unknown_tool', [work({ deny_tools: ['shell'] })]],
  ['warning workflow.unknown_tool', [work({ deny_tools: ['browse_web'] })]],
  ['warning workflow.unknown_task_class', [work({ task_class: 'hard' })]],
  ['error workflow.invalid_phase_type', [work({ phase_type: 'Big--One' })]],
  ['error workflow.invalid_phase_type', [work({ phase_type: 'a', agent: 'orchestrator' })]],
  ['error workflow.invalid_phase_type', [work({ phase_type: 'a', allow_network: true })]],
  ['error workflow.invalid_phase_type', [work({ phase_type: 'a', parallel: 'g' })]],
  ['error schema.not', [panel({ writes: [] })]],
  ['error schema.required', [panel({ positions: undefined })]],
  ['error schema.type', [work({ agent: 5, verify: { checks: [check] } })]],
  ['error document.too_large', Array.from({ length: 1001 }, (_, index) => work({ name: `p${index}` }))],
])('case %#: %s', (code, phases) => {
  const { workflow, problems } = load(phases);
  expect(listCodes(problems).join()).toBe(code);
  expect(workflow === undefined).toBe(code.startsWith('error'));
});

test('a class without a row gets tier mid, not the default row', () => {
  const files = {
    'config/models.yaml': { tiers: { local: MOCK }, routing: { default: { tier: 'local', effort: 'low' } } },
    'config/cascade.yaml': { policies: { private: { ladder: ['local'], contained: true } }, reserved: ['arbitration'] },
  };
  const codes = (fields: object) => listCodes(load([work(fields)], files).problems);
  expect(codes({})).toEqual([]);
  expect(codes({ task_class: 'hard' })).toEqual(['error models.unknown_tier']);
  expect(codes({ verify: { verifier: 'judge' } })).toEqual(['error models.unknown_tier']);
  expect(codes({ verify: { verifier: 'judge' }, cascade: 'private' })).toEqual([]);
  expect(codes({ task_class: 'arbitration' })).toEqual([]);
  expect(codes({ task_class: 'arbitraton' })).toEqual(['error workflow.unknown_task_class']);
});

test('a second deny_tools would lose the first', () => {
  const phase = '{name: a, task: a, task: b, deny_tools: [run_shell], deny_tools: [save_fact]}';
  expect(listCodes(load(`name: w\nphases: [${phase}]`).problems)).toEqual([
    'warning document.duplicate_key',
    'error document.duplicate_key',
  ]);
});
