/** `harnessie verify`: one gate over a folder that is only ever copied. Nothing outlasts it but its report. */

import fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { removeOrphans } from '../../change/forks.ts';
import { FORMAT_VERSION } from '../../core/events.ts';
import { errorMessage } from '../../core/problem.ts';
import { newRunId } from '../../core/reference.ts';
import { isCostUnknown } from '../../core/spend.ts';
import { routeFor } from '../../policy/models/routing.ts';
import { adaptSetup } from '../../run/adapt-models.ts';
import { builtinProject } from '../../run/builtin-project.ts';
import { boundaryOf } from '../../run/launch.ts';
import type { Supervision } from '../../run/options.ts';
import { confirmSandbox, isLive, previewOf } from '../../run/preflight.ts';
import type { Place } from '../../run/setup.ts';
import { requireSetup, supplyPlace } from '../../run/supplies.ts';
import { openTraced } from '../../run/traces/traced.ts';
import { resolveVariables } from '../../run/variables.ts';
import { localMachine, wireAgents } from '../../run/wire.ts';
import { openReportStore } from '../../store/folder-store.ts';
import { type Listener, openRecorder, type Recorder } from '../../store/recorder.ts';
import { removeFolder } from '../../workspace/open.ts';
import { claimReportFolder, type ReportFolder, VERIFY_WORKFLOW } from './folder.ts';
import { readVerifyInputs, type VerifyRequest } from './inputs.ts';
import { judgeSubject, stoppedBy, toFindings, VERIFIER } from './judge.ts';
import type { Findings } from './report.ts';
import { OUTCOMES, renderReports, type VerifyReport } from './report.ts';
import { prepareTrial, type Trial } from './trial.ts';

export async function verifyWorkspace(
  request: VerifyRequest,
  supervision: Supervision,
): Promise<{ report: VerifyReport; path: string }> {
  const inputs = readVerifyInputs(request, supervision.env);
  // A bad setting must not cost an earlier report its folder.
  requireSetup(supervision.setup);
  resolveVariables(supervision.variables ?? [], supervision.env);
  const home = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), 'harnessie-verify-')));
  let claimed: ReportFolder | undefined;
  try {
    const trial = await prepareTrial(home, inputs);
    claimed = await claimReportFolder(inputs.folder, { ...inputs, isDefault: request.reportDir === undefined });
    const place = { home, id: newRunId(), folder: claimed.path };
    const open = (listener?: Listener): Promise<Recorder> =>
      openRecorder((onStored) => openReportStore(place, onStored), listener);
    const record = await openTraced(open, place.id, supervision.onEvent);
    const report = await holdTrial(trial, { ...place, record }, supervision).finally(record.close);
    return { report, path: join(place.folder, 'report.md') };
  } finally {
    claimed?.release();
    await removeFolder(home);
    removeOrphans();
  }
}

function toPlace(home: string, { verifier, workspace, subject }: Trial): Place {
  const builtin = builtinProject(home, verifier?.models ?? { tiers: {}, routing: new Map() });
  const roles = new Map(builtin.roles);
  if (verifier?.prompt) roles.set(VERIFIER, { name: VERIFIER, kind: 'verifier', prompt: verifier.prompt });
  return {
    home,
    project: { ...builtin, roles },
    workspaceRoot: workspace,
    mode: {
      kind: 'checkout',
      base: subject.tree,
      commit: subject.head,
      git: subject.git,
      unreadable: subject.unreadable,
      environmentFiles: subject.environmentFiles,
    },
    secrets: subject.secrets,
  };
}

async function holdTrial(
  trial: Trial,
  { home, id, record }: { home: string; id: string; record: Recorder },
  { env, signal = new AbortController().signal, onPreview, adaptModels, variables, setup }: Supervision,
): Promise<VerifyReport> {
  const { subject, source, verifier } = trial;
  const { allowNetwork } = trial.request;
  const facts = {
    run_id: id,
    workspace: trial.workspace,
    tree: subject.tree,
    criteria: source?.path ?? null,
    criteria_sha256: source?.sha256 ?? null,
    checks_network: allowNetwork !== false,
    ...(typeof allowNetwork === 'boolean' ? {} : { checks_hosts: allowNetwork }),
  };
  await record.emit(
    { kind: 'run_configured', format_version: FORMAT_VERSION, workflow: VERIFY_WORKFLOW, goal: '' },
    { kind: 'verify_start', ...facts, git_rev: subject.gitRev, base: subject.base?.commit },
  );
  const supplied = supplyPlace(toPlace(home, trial), { env, variables, setup }, { trusted: false });
  const place = adaptSetup(supplied, { adaptModels });
  await record.raiseBoundary(boundaryOf(place.project, id, env, place.secrets));
  const session = { id, record, env, signal };
  const run = wireAgents(localMachine(place, session), session);
  if (verifier) onPreview?.(previewOf(run, verifier.warnings));
  const judging = async (): Promise<Findings> => {
    const unconfined =
      trial.checks.length > 0 || isLive(run)
        ? await confirmSandbox(run, [{ name: 'verify', allowNetwork }])
        : undefined;
    return unconfined ? toFindings(trial, stoppedBy(unconfined)) : judgeSubject(run, trial);
  };
  const findings = await judging().catch((error: unknown) =>
    toFindings(trial, { status: 'cannot_verify', summary: signal.aborted ? 'it was stopped' : errorMessage(error) }),
  );
  const [endpoint] = (verifier && place.project.models.tiers[routeFor(verifier.models, 'verify').tier]) ?? [];
  const report: VerifyReport = {
    verify_report_version: 1,
    mode: trial.mode,
    ...findings,
    left_out: trial.leftOut,
    exit_code: OUTCOMES[findings.status].exit,
    generated: new Date().toISOString(),
    ...facts,
    git_rev: subject.gitRev ?? null,
    base: subject.base?.commit ?? null,
    verifier_model: endpoint ? `${endpoint.modelId}${endpoint.provider === 'mock' ? ' (scripted)' : ''}` : null,
    spent_usd: record.state.spend.total.usd,
    spent_tokens: record.state.spend.total.tokens,
    cost_unknown: isCostUnknown(record.state.spend),
  };
  for (const [proof, content] of renderReports(report)) {
    await record.emit({ kind: 'verify_artifact', proof, proof_sha256: await record.saveArtifact(proof, content) });
  }
  await record.emit({
    kind: 'verify_done',
    status: report.status,
    exit_code: report.exit_code,
    summary: report.summary,
  });
  return report;
}
