/** `harnessie doctor` in a plain repository: what `do` would use, up to the end of its baseline. No model is asked. */

import fs from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { quote } from 'shlex';
import { removeOrphans } from '../../change/forks.ts';
import { somePaths } from '../../change/recover.ts';
import { chooseVendors, type ResolvedModels, resolveModels } from '../../config/models/user-models.ts';
import { clip } from '../../core/clip.ts';
import { type Halt, isHalt } from '../../core/halt.ts';
import { OperatorError } from '../../core/problem.ts';
import { newRunId } from '../../core/reference.ts';
import { keys } from '../../core/steps.ts';
import { findBaselineCause } from '../../gate/baseline-causes.ts';
import { runBaseline } from '../../gate/rows.ts';
import { countTests, describeFailures } from '../../gate/test-results.ts';
import { checksOf } from '../../phases/terms.ts';
import { adviseVerify } from '../../reports/advice.ts';
import { namePaths } from '../../reports/wording.ts';
import { boundaryOf } from '../../run/launch.ts';
import { openRecord } from '../../run/record.ts';
import type { Setup } from '../../run/setup.ts';
import { supplyPlace } from '../../run/supplies.ts';
import { objectsOf, wireLocalRun } from '../../run/wire.ts';
import { removeFolder } from '../../workspace/open.ts';
import { examineAgents, examineMachine, examineModels, type Finding } from '../project/doctor.ts';
import { chooseAttempts } from './agents.ts';
import { type Prepared, prepareGoal, requireRepository } from './do.ts';
import type { DoRequest } from './request.ts';

const NO_MODELS: ResolvedModels = { models: { tiers: {}, routing: new Map() }, source: '', warnings: [] };

interface Examination {
  readonly folder: string;
  readonly env: NodeJS.ProcessEnv;
  readonly request: DoRequest;
  readonly signal: AbortSignal;
}

export async function examineRepository({ folder, env, request: given, signal }: Examination): Promise<Finding[]> {
  const { agents } = chooseAttempts(given);
  const request = { ...given, agents, models: chooseVendors(given.models, env, agents) };
  const repository = await requireRepository(folder);
  const findings = await examineMachine(env, 'fail');
  const isConfined = findings.every(({ status }) => status !== 'fail');
  let resolved = NO_MODELS;
  try {
    resolved = resolveModels(request.models, env, { outside: repository.root });
    findings.push({ check: 'models', status: 'ok', detail: `from ${resolved.source}`, problems: resolved.warnings });
    findings.push(...(await examineModels(resolved.models, env)));
  } catch (error) {
    findings.push(toFailure('models', error));
  }
  const home = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), 'harnessie-doctor-')));
  try {
    const prepared = await prepareGoal({ ...repository, home }, newRunId(), { ...request, goal: 'GOAL' }, resolved);
    const { project, workflow, workspaceRoot: workspace } = prepared.setup;
    findings.push(...(await examineAgents({ project, env, workspace }, workflow.phases, prepared.launch)));
    findings.push(...(await describeCheckout(prepared)));
    const setup = supplyPlace(prepared.setup, { ...request, env }, { trusted: true });
    if (isConfined) findings.push(...(await examineBaseline({ ...prepared, setup }, env, signal)));
  } catch (error) {
    findings.push(toFailure('baseline', error));
  } finally {
    await removeFolder(home);
    removeOrphans();
  }
  return findings;
}

function toFailure(check: Finding['check'], error: unknown): Finding {
  if (!(error instanceof OperatorError)) throw error;
  return { check, status: 'fail', detail: error.message, remedy: error.next, problems: error.problems };
}

async function describeCheckout({ launch: { checks, imported }, setup }: Prepared): Promise<Finding[]> {
  const entries = [...(await objectsOf(setup.home).loadTree(imported.base)).entries()];
  const lent = entries
    .filter(([path, { kind }]) => kind === 'shared' && basename(path) !== '.git')
    .map(([path]) => path);
  const list = (paths: readonly string[]): string => (paths.length === 0 ? 'none' : namePaths(somePaths(paths)));
  return [
    ...checks.map((detail): Finding => ({ check: 'suite', status: 'ok', detail })),
    { check: 'packages', status: 'ok', detail: `dependency folders: ${list(lent)}` },
    { check: 'files', status: 'ok', detail: `ignored, and so left out: ${list(imported.leftOut)}` },
    ...(setup.cautions ?? []).map((detail): Finding => ({ check: 'files', status: 'note', detail })),
  ];
}

async function examineBaseline(
  { id, launch, setup }: Prepared,
  env: NodeJS.ProcessEnv,
  signal: AbortSignal,
): Promise<Finding[]> {
  const record = await openRecord({ home: setup.home, id, create: true, durable: false, inPostgres: false, env });
  try {
    await record.raiseBoundary(boundaryOf(setup.project, id, env, setup.secrets));
    const run = wireLocalRun(setup, { id, record, env, signal }, launch.goal);
    const { checks, grant } = checksOf(run, onlyPhase(setup));
    const site = { scope: keys.launch(), old: launch.imported.base, origin: launch.root, proofs: 'proofs' };
    const terms = { ...site, checks, grant, excuses: [], unprotected: [] };
    const baseline = await runBaseline(run, terms);
    if (isHalt(baseline)) return [describeHalt(baseline)];
    const cause = await findBaselineCause(run, terms, baseline);
    if (cause) return [describeHalt(cause)];
    return baseline.results.map((result): Finding => {
      const counts = Object.entries(result.report ? countTests(result.report) : {}).map(
        ([status, count]) => `${count} ${status}`,
      );
      const detail = `${result.command} ${result.passed ? 'passes' : 'fails'} in the sandbox${counts.length > 0 ? ` (${counts.join(', ')})` : ''}`;
      if (result.passed) return { check: 'baseline', status: 'ok', detail };
      const remedy = `${clip(describeFailures(result), 1500)}\nNo cause was found in the environment, so do would go on.`;
      return { check: 'baseline', status: 'note', detail, remedy };
    });
  } finally {
    await record.close();
  }
}

function onlyPhase({
  workflow: {
    phases: [phase],
  },
}: Setup): Setup['workflow']['phases'][number] {
  if (!phase) throw new Error('the workflow of do has no phase');
  return phase;
}

function describeHalt({ summary, evidence = '', advice }: Halt): Finding {
  const way =
    advice.kind === 'supply'
      ? `To give it that from now on: harnessie do --save ${advice.flags.map(quote).join(' ')}`
      : `${adviseVerify(advice)}.`;
  return { check: 'baseline', status: 'fail', detail: summary, remedy: `${clip(evidence, 1000)}\n${way}`.trim() };
}
