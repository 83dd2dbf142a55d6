/** Reads a workflow file, checks it against its project and fills in the defaults. */

import { basename, dirname, join, resolve } from 'node:path';
import { canonicalJson, sha256 } from '../../core/hash.ts';
import { TIERS } from '../../core/model.ts';
import type { Problem } from '../../core/problem.ts';
import type { Project } from '../../core/project.ts';
import type { BlastLimits, Gate, Panel, Phase, Workflow } from '../../core/workflow.ts';
import { hasErrors, type Reporter, readDocument } from '../documents/document.ts';
import { deepFreeze } from '../documents/freeze.ts';
import { salvage, valueAt } from '../documents/schema-issues.ts';
import { followLinks } from '../documents/source-file.ts';
import { toAgent } from '../outside-agent.ts';
import { widenDenials } from '../tools/names.ts';
import { checkDeclarations } from './declarations.ts';
import { checkDelegation, withDelegation } from './delegation.ts';
import { checkOrder } from './order.ts';
import { checkOutsideAgents } from './outside-agents.ts';
import { checkRoles, checkRoutes, type PhaseCheck, type ProjectOutline } from './routes.ts';
import { phaseFields, WORKFLOW, type WrittenPhase } from './schema.ts';
import { checkSettings } from './settings.ts';

const MAX_PHASES = 1000;
const DEFAULT_MAX_PARALLEL = 64;

interface LoadedWorkflow {
  /** Absent when any problem is an error. */
  readonly workflow?: Workflow;
  readonly problems: Problem[];
}

function toLimits(written: WrittenPhase['blast_radius']): BlastLimits | undefined {
  if (!written) return undefined;
  const { max_files_touched, max_edits_applied, max_bytes_written } = written;
  return { maxFilesTouched: max_files_touched, maxEditsApplied: max_edits_applied, maxBytesWritten: max_bytes_written };
}

/** Each item takes one line, so that a dash inside an item cannot pass for another item. */
function renderCriteria(criteria: string | readonly string[]): string {
  if (typeof criteria === 'string') return criteria;
  const flatten = (item: string): string =>
    item
      .split('\n')
      .map((line) => line.trim())
      .filter(Boolean)
      .join(' ');
  return criteria.map((item) => `- ${flatten(item)}`).join('\n');
}

/** A delegated phase's `baseline` asks for evidence without an exam. */
function toGate({ verify = {}, baseline, mode }: WrittenPhase): Gate {
  const { evidence = baseline === true && mode === 'delegate', exam = verify.evidence === true } = verify;
  return {
    maxAttempts: verify.max_attempts ?? 3,
    checks: verify.checks ?? [],
    verifier: verify.verifier,
    taskClass: verify.task_class ?? 'verify',
    criteria: renderCriteria(verify.criteria ?? ''),
    memoryLint: verify.memory_lint ?? false,
    protect: verify.protect ?? [],
    evidence: evidence
      ? { exam, allowFailing: verify.allow_failing ?? [], unprotect: verify.unprotect ?? [] }
      : undefined,
  };
}

function toPanel(written: WrittenPhase): Panel {
  return {
    positions: (written.positions ?? []).map((position) => ({
      agent: position.agent ?? 'implementer',
      taskClass: position.task_class ?? written.task_class,
    })),
    rebuttalRounds: written.rebuttal_rounds ?? 1,
    arbitration: written.arbitration ?? 'convergence',
    arbiter: written.arbiter ?? 'operator',
  };
}

/** The schema of a phase has no defaults, so `written` is what the fingerprint is defined over. */
function toPhase(written: WrittenPhase): Phase {
  const panel = written.mode === 'adversarial' ? toPanel(written) : undefined;
  return {
    name: written.name,
    task: written.task,
    agent: written.agent ?? 'orchestrator',
    outsideAgents: written.outside_agent === undefined ? undefined : [written.outside_agent].flat().map(toAgent),
    taskClass: written.task_class,
    maxSteps: written.max_steps ?? (panel ? 20 : 40),
    consent: written.consent ?? true,
    denyTools: widenDenials(written.deny_tools ?? []),
    approveTools: written.approve_tools ?? [],
    allowNetwork: written.allow_hosts ?? written.allow_network ?? false,
    injectMemoryStatus: written.inject_memory_status ?? false,
    gate: toGate(written),
    parallel: written.parallel,
    merge: written.merge ?? false,
    writes: written.writes,
    blastRadius: toLimits(written.blast_radius),
    phaseType: written.phase_type,
    cascade: written.cascade,
    panel,
    fingerprint: sha256(canonicalJson(written)),
  };
}

function checkPhase(report: Reporter, project: ProjectOutline, index: number, raw: unknown): Phase[] {
  const written = salvage(phaseFields, raw);
  // Without its faulty agent or mode the phase would be of another kind, and its other problems would be false.
  if (!written || (['agent', 'mode'] as const).some((key) => !written[key] && valueAt(raw, [key]) !== undefined))
    return [];
  const check: PhaseCheck = {
    project,
    written,
    phase: withDelegation(project, written, toPhase(written)),
    error: (at, code, message) => report.error(['phases', index, ...at], code, message),
    warn: (at, code, message) => report.warn(['phases', index, ...at], code, message),
  };
  checkRoles(check);
  checkRoutes(check);
  checkSettings(check);
  checkDelegation(check);
  checkOutsideAgents(check);
  return [check.phase];
}

/** Like `loadWorkflow`, against as much of a project as could be read. */
export function checkWorkflow(project: ProjectOutline, path: string): LoadedWorkflow {
  const absolute = resolve(project.root, path);
  const located = join(followLinks(dirname(absolute)), basename(absolute));
  const document = readDocument(located, WORKFLOW, { root: project.root });
  const { value, bytes, problems } = document;
  const written = valueAt(document.raw, ['phases']);
  if (!Array.isArray(written)) return { problems };
  if (written.length > MAX_PHASES) {
    document.error(['phases'], 'document.too_large', `A workflow has at most ${MAX_PHASES} phases. Split it.`);
    return { problems };
  }
  checkOrder(document, written);
  const phases = written.flatMap((raw, index) => checkPhase(document, project, index, raw));
  if (phases.length === written.length) checkDeclarations(document, phases);
  if (!value || !bytes || hasErrors(problems)) return { problems };
  const blastRadius = toLimits(value.blast_radius);
  const maxParallel = value.max_parallel ?? DEFAULT_MAX_PARALLEL;
  const workflow = { name: value.name, path: document.file, sha256: sha256(bytes), phases, maxParallel, blastRadius };
  return { workflow: deepFreeze(workflow), problems };
}

/** A relative `path` starts at the project's root. */
export function loadWorkflow(project: Project, path: string): LoadedWorkflow {
  const { tiers, routing } = project.models;
  const models = { tiers: TIERS.filter((name) => tiers[name]), routing };
  return checkWorkflow({ ...project, models, endpoints: project.models }, path);
}
