/** Checks that each setting of a phase does something. One that would drop a guard in silence is an error. */

import { parseHostRule } from '../../policy/authority/hosts.ts';
import { listCriteria } from '../../policy/verdicts/criteria.ts';
import { quote } from '../documents/suggest.ts';
import { checkToolName, TOOL_NAMES } from '../tools/names.ts';
import type { PhaseCheck } from './routes.ts';
import type { WrittenPhase } from './schema.ts';

const PHASE_TYPE = /^(?=.{1,64}$)[a-z][a-z0-9]*(?:[-_][a-z0-9]+)*$/;

function warnUnused(check: PhaseCheck, keys: readonly (keyof WrittenPhase)[], reason: string): void {
  for (const key of keys) {
    if (check.written[key]) check.warn([key], 'workflow.no_effect', `${key} has no effect ${reason}.`);
  }
}

function checkKind(check: PhaseCheck): void {
  const { phase, written, project } = check;
  if (phase.panel) {
    warnUnused(check, ['agent'], 'on an adversarial phase, where each position names its own');
    warnUnused(
      check,
      ['consent', 'allow_network', 'allow_hosts', 'approve_tools', 'blast_radius'],
      'on a panel, which only reads',
    );
    return;
  }
  warnUnused(check, ['positions', 'rebuttal_rounds', 'arbiter'], 'without mode: adversarial');
  if (written.arbitration === 'human') {
    check.error(['arbitration'], 'workflow.ignored_guard', 'No human would be asked. Add mode: adversarial.');
  } else warnUnused(check, ['arbitration'], 'without mode: adversarial');

  const kind = project.roles.get(phase.agent)?.kind;
  if (kind === 'verifier') warnUnused(check, ['consent', 'allow_network', 'allow_hosts'], 'for a verifier');
  if (kind !== 'orchestrator' || phase.delegation) return;
  warnUnused(
    check,
    ['consent', 'allow_network', 'allow_hosts', 'approve_tools', 'blast_radius'],
    'for an orchestrator, which only reads',
  );
  if (written.verify) {
    const message =
      'An orchestrator phase has no gate, so this would never run. Name a worker as agent, or remove verify.';
    check.error(['verify'], 'workflow.ignored_guard', message);
  }
}

function checkGate(check: PhaseCheck): void {
  const { gate } = check.phase;
  for (const key of ['criteria', 'task_class'] as const) {
    if (gate.verifier || !check.written.verify?.[key]) continue;
    check.warn(['verify', key], 'workflow.no_effect', `${key} has no effect without a verifier. Add verify.verifier.`);
  }
  const criteria = check.written.verify?.criteria;
  if (Array.isArray(criteria) && listCriteria(gate.criteria).length !== criteria.length) {
    const message = 'An item would be lost as a Markdown comment or rule. Put `<!--` and dashes in backticks.';
    check.error(['verify', 'criteria'], 'workflow.ignored_guard', message);
  }
  const names = new Set<string>();
  for (const [index, { name, command }] of gate.checks.entries()) {
    const at = ['verify', 'checks', index];
    // Proofs are files named after their check, and some file systems ignore case.
    if (names.has(name.toLowerCase())) {
      check.error([...at, 'name'], 'workflow.duplicate_check', `Another check of this phase is named ${quote(name)}.`);
    }
    names.add(name.toLowerCase());
    if (command.split('\n').every((line) => /^\s*(?:#|$)/.test(line))) {
      check.error([...at, 'command'], 'workflow.ignored_guard', 'This command runs nothing, so it would always pass.');
    }
  }
}

function checkEvidence({ phase, written, warn, error }: PhaseCheck): void {
  const { evidence, verifier, checks } = phase.gate;
  const { verify = {} } = written;
  const unused = (key: string, reason: string): void =>
    warn(['verify', key], 'workflow.no_effect', `${key} has no effect ${reason}.`);
  if (!evidence) {
    if (verify.exam) error(['verify', 'exam'], 'workflow.ignored_guard', 'No exam would be set. Add evidence: true.');
    for (const key of ['allow_failing', 'unprotect'] as const) {
      if (verify[key]?.length) unused(key, 'without evidence: true');
    }
    if (written.baseline && phase.delegation) warn(['baseline'], 'workflow.no_effect', 'evidence: false overrides it.');
    return;
  }
  if (verify.exam && !verifier)
    error(['verify', 'exam'], 'workflow.ignored_guard', 'Only a verifier can set an exam. Add verify.verifier.');
  if (checks.length > 0) return;
  if (evidence.allowFailing.length > 0) {
    const message = 'Without checks no test fails, so the phase would halt. Add verify.checks, or remove this.';
    error(['verify', 'allow_failing'], 'workflow.invalid_evidence', message);
  }
  if (verify.evidence && !(evidence.exam && verifier)) {
    const message = 'With no checks and no exam, nothing can show that the work is right. Add verify.checks.';
    warn(['verify', 'evidence'], 'workflow.no_evidence', message);
  }
}

function checkTools(check: PhaseCheck): void {
  for (const [index, name] of check.written.deny_tools?.entries() ?? []) {
    checkToolName(check, ['deny_tools', index], 'workflow.unknown_tool', name, 'deny');
    if (name === 'task_complete' || (name === 'accept_task' && check.phase.consent)) {
      check.warn(['deny_tools', index], 'workflow.cannot_finish', `A worker needs ${name} to do its task.`);
    }
  }
  const denied = new Set(check.phase.denyTools);
  for (const [index, name] of check.phase.approveTools.entries()) {
    const at = ['approve_tools', index];
    checkToolName(check, at, 'workflow.unknown_tool', name, 'allow');
    if (denied.has(name)) check.warn(at, 'workflow.no_effect', `${quote(name)} is also denied, and the denial wins.`);
    else if (
      TOOL_NAMES.includes(name) &&
      name !== 'expire_fact' &&
      !(name === 'run_shell' && check.phase.allowNetwork)
    ) {
      check.warn(at, 'workflow.no_effect', `${name} needs no approval.`);
    }
  }
}

function checkHosts({ written, error }: PhaseCheck): void {
  if (written.allow_hosts && written.allow_network !== undefined) {
    const message = 'Keep one: allow_hosts for only these hosts, or allow_network for all of the network or none.';
    error(['allow_network'], 'workflow.network_conflict', message);
  }
  for (const [index, entry] of written.allow_hosts?.entries() ?? []) {
    const rule = parseHostRule(entry);
    if (rule.kind === 'invalid') error(['allow_hosts', index], 'workflow.invalid_host', rule.problem);
  }
}

function checkPhaseType(check: PhaseCheck): void {
  const { phase, project } = check;
  if (phase.phaseType === undefined || phase.panel || phase.delegation) return;
  const refuse = (message: string): void => check.error(['phase_type'], 'workflow.invalid_phase_type', message);
  if (!PHASE_TYPE.test(phase.phaseType)) {
    refuse('Write up to 64 lowercase letters and digits, starting with a letter, with single `-` or `_` between them.');
  }
  if ((project.roles.get(phase.agent)?.kind ?? 'worker') !== 'worker')
    refuse('Only a worker phase can have phase_type.');
  if (phase.allowNetwork)
    refuse('A phase with phase_type cannot have allow_network or allow_hosts: network effects cannot be staged.');
  if (phase.parallel !== undefined) refuse('A phase with phase_type cannot be in a parallel group.');
}

export function checkSettings(check: PhaseCheck): void {
  checkKind(check);
  checkGate(check);
  checkEvidence(check);
  checkTools(check);
  checkHosts(check);
  checkPhaseType(check);
}
