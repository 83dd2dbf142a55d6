/**
 * What each kind of event means to a reader. To warn of something new, or to announce it, add one entry to `MEANINGS`.
 * A log from another version may lack any field, and a kind that this version does not know is never hidden.
 */

import { join } from 'node:path';
import type { EventKind, LoggedEvent } from '../core/events.ts';
import { describeChoice } from './best-of-wording.ts';
import { describeSettings } from './changed-settings.ts';
import { describeCounts, describeProbe, namePass, placeOfCheck, statusOfCheck } from './checks.ts';
import { describeEffort } from './effort.ts';
import { describeEnd, describeStart, describeStash } from './outside-agents.ts';
import { asText, brief, counted, namePaths } from './wording.ts';

type Words<Kind extends EventKind> = (event: LoggedEvent<Kind>) => string | undefined;

interface Meaning<Kind extends EventKind> {
  /** Said in the progress lines, as it happens. */
  readonly notice?: Words<Kind>;
  /** Qualifies the result, so every view of the run repeats it. */
  readonly warning?: Words<Kind>;
  /** A notice and a warning, which other warnings cannot crowd out. It names a secret only by its kind. */
  readonly guard?: Words<Kind>;
  /** A notice that is also listed under its phase's routing. */
  readonly move?: Words<Kind>;
  /** Its row in the timeline. Without one, its fields are listed. */
  readonly row?: (event: LoggedEvent<Kind>) => unknown[];
  /** The run's progress turns on it, and a caller that follows the run is given these fields. */
  readonly milestone?: readonly (keyof LoggedEvent<Kind> & string)[];
  /** Step-by-step traffic, which an audit's timeline leaves out. */
  readonly traffic?: true;
}

const MEANINGS: { readonly [Kind in EventKind]?: Meaning<Kind> } = {
  run_configured: { traffic: true },
  workflow_start: { milestone: ['name', 'phases'] },
  workflow_done: { milestone: ['spent_usd'] },
  run_refused: { milestone: ['phase'] },
  run_interrupted: { milestone: ['cause'] },
  operator_message: {
    milestone: ['text'],
    notice: ({ text }) => `you said: ${brief(text)}`,
    row: ({ text }) => [text],
  },
  messages_heard: {
    notice: ({ agent, packet, said }) =>
      `${agent}${packet ? ` (${packet})` : ''} has heard ${counted(said.length, 'message')} from you`,
  },
  message_refused: {
    guard: ({ cause }) =>
      `A message was not passed on: ${cause === 'secret' ? 'it held a secret' : 'the work had already passed'}.`,
  },
  mailbox_closed: { traffic: true },
  phase_reopened: { notice: ({ phase }) => `${phase} ended before your message came, so it is done again` },
  stop_requested: { notice: () => 'stopping, as harnessie stop asked' },
  settings_changed: {
    milestone: ['settings'],
    notice: ({ settings }) => `you changed ${describeSettings(settings)}`,
    row: ({ settings }) => [describeSettings(settings)],
  },
  step: { traffic: true },
  log_repaired: { notice: ({ saved }) => `set aside a half-written end of the log, as ${saved} in the run's folder` },
  inward_manifest_divergence: {
    notice: ({ manifest, problems }) => `the project differs from ${manifest}: ${brief(problems.join('; '))}`,
  },

  phase_start: { milestone: ['phase'], notice: describeTakeover, warning: describeTakeover },
  phase_done: { milestone: ['phase', 'status', 'spent_usd'], row: describeEnding },
  plan_submitted: { milestone: ['phase', 'plan'] },
  packet_done: { milestone: ['phase', 'packet', 'status'], row: describeEnding },
  contenders_started: { row: ({ contenders }) => contenders.map(({ program }) => program) },
  contenders_screened: {
    row: ({ results }) => results.map(({ contender, detail }) => `contender ${contender}: ${detail || 'sound'}`),
  },
  contender_chosen: {
    milestone: ['phase', 'packet', 'contender', 'by', 'reason'],
    row: (event) => [describeChoice(event)],
  },
  work_inherited: {
    notice: ({ kept }) =>
      kept.length > 0 ? `kept the passed ${kept.map(({ packet }) => packet).join(', ')}` : undefined,
  },
  edits_assigned: { row: ({ drafts }) => drafts.map(({ packet, to }) => `from ${packet} to ${to ?? 'no packet'}`) },
  edits_carried: {
    notice: (event) => (event.changed > 0 ? `${event.packet} starts from the edits to ${namePaths(event)}` : undefined),
    row: (event) => [namePaths(event)],
  },
  edits_left_out: {
    warning: (event) =>
      `The result leaves out unfinished edits to ${namePaths(event)}. harnessie diff shows them under ${event.phase}/${event.packet}.`,
  },
  paths_requested: {
    row: (event) => [namePaths(event), event.reason],
    notice: (event) => `${event.packet} asks the orchestrator for ${namePaths(event)}`,
  },
  paths_decided: {
    notice: ({ packet, granted, refused }) =>
      refused.length > 0
        ? `the orchestrator did not grant ${namePaths({ paths: refused })}, which ${packet} asked for`
        : `the orchestrator granted ${namePaths({ paths: granted })}, which ${packet} asked for`,
  },
  baseline: {
    milestone: ['passed', 'failed'],
    row: ({ passed, failed }) => [
      `before any work, ${passed ? 'the checks pass' : `these fail: ${[failed].flat().join(', ')}`}`,
    ],
  },
  check: {
    milestone: ['phase', 'packet', 'name', 'purpose', 'attempt', 'passed'],
    row: (event) => [statusOfCheck(event).replaceAll('_', ' '), event.name, placeOfCheck(event), event.command],
  },
  exam_missing: { notice: ({ stop }) => `the model gave no exam (${stop})` },
  exam_set: { row: ({ claims, probes }) => [...claims, counted(probes.length, 'probe')] },
  probes_inherited: {
    notice: ({ offered, kept }) =>
      `${kept} of the earlier exam's ${counted(offered, 'probe')} still hold, and guard this work`,
    warning: ({ kept, has_exam }) =>
      kept > 0 && !has_exam ? "This goal had no exam of its own, only an earlier run's probes." : undefined,
  },
  probe_run: { row: (event) => [describeProbe(event)] },
  exam_marked: {
    row: ({ probes, withdrawn }) => [
      `${probes.filter(({ passed }) => passed).length} of ${counted(probes.length, 'probe')} passed`,
      ...withdrawn.map(({ probe, reason }) => `probe ${probe} is withdrawn: ${reason}`),
    ],
  },
  evidence_shown: {
    row: ({ before, after }) => [`tests before: ${describeCounts(before)}`, `after: ${describeCounts(after)}`],
  },
  work_held: { milestone: ['phase', 'reasons'], row: ({ ref, reasons, paths }) => [ref, ...reasons, ...paths] },
  question_asked: { milestone: ['phase', 'question'], row: ({ question }) => [question] },
  question_answered: { row: ({ reply }) => [reply] },
  work_answered: { row: ({ ref, approved, note }) => [ref, approved ? 'approved' : 'denied', note] },
  gate_verdict: {
    milestone: ['phase', 'packet', 'attempt', 'passed', 'reasons'],
    row: ({ passed, source, attempt, reasons }) => [
      source === 'consent' ? 'handed back' : namePass(passed),
      `attempt ${asText(attempt)}`,
      reasons,
    ],
  },
  scope_reduced: { notice: ({ left_out }) => `the scope was reduced. Left out: ${brief(left_out)}` },
  branch_created: {
    milestone: ['branch'],
    warning: ({ instead_of: branch }) =>
      branch &&
      `${branch} was moved or checked out during the run, so it is untouched, and the work is on a new branch.`,
  },
  changes_withheld: {
    warning: (event) =>
      `The verdict covers changes to files that git does not track, which no branch holds: ${namePaths(event)}.`,
  },

  role_start: { traffic: true, milestone: ['phase', 'packet', 'agent', 'attempt'] },
  budget_reserved: { traffic: true },
  model_turn: {
    traffic: true,
    row: ({ agent, model, tool_calls, tokens }) => [
      agent,
      model,
      [tool_calls].flat().map(asText).join(', '),
      `${asText(tokens)} tokens`,
    ],
  },
  effort_changed: { notice: describeEffort, warning: describeEffort },
  model_retry: {
    notice: ({ model, cause, wait_ms }) =>
      `${model}: ${cause.replace('_', ' ')}; trying again in ${Math.ceil(wait_ms / 1000)} s`,
  },
  model_failure: {
    milestone: ['phase', 'cause'],
    row: ({ model, cause, detail }) => [model, cause, detail],
    notice: ({ model, detail }) => `${model}: ${brief(detail)}`,
  },
  loop_finished: {
    traffic: true,
    notice: ({ agent, stop }) => (stop === 'complete' || stop === 'declined' ? undefined : `${agent} stopped: ${stop}`),
  },
  outside_agent_started: {
    milestone: ['phase', 'packet', 'program', 'attempt', 'start'],
    row: (event) => [describeStart(event)],
  },
  outside_agent_ended: {
    milestone: ['phase', 'packet', 'program', 'cause', 'exit_code', 'turns'],
    row: (event) => [describeEnd(event), event.output],
    warning: describeStash,
  },
  outside_edits_saved: { traffic: true },
  outside_edits_judged: {
    row: (event) => [event.changed > 0 ? `kept the changes to ${namePaths(event)}` : 'no change was kept'],
    warning: ({ undone }) =>
      undone.changed > 0 ? `The outside agent's changes to ${namePaths(undone)} were undone.` : undefined,
  },
  cascade_decision: { move: describeCascade },
  containment_reroute: {
    move: ({ agent, from, tier }) => `${agent} was rerouted from ${from} to ${tier}, because the data is contained`,
  },

  tool_result: { traffic: true, row: (event) => [event.tool, event.arguments ?? event.content] },
  task_complete: { traffic: true },
  consent_declined: { notice: ({ agent, reason }) => `${agent} declined the task: ${brief(reason)}` },
  refusal: {
    milestone: ['phase', 'packet', 'agent', 'tool', 'error', 'detail'],
    notice: ({ tool, agent, error, detail }) => `refused ${brief(tool, 60)} for ${agent} (${error}): ${brief(detail)}`,
    row: ({ tool, error, detail }) => [tool, error, detail],
  },
  change_request: {
    notice: ({ agent, path, ref, description }) =>
      `${agent} asks for a change to ${brief(path)} (${ref}): ${brief(description)}`,
  },
  plain_verdict: {
    warning: ({ phase, model }) =>
      `The verifier of ${phase}, ${model}, calls no tools. It ran nothing and gave a plain yes, which weighs little: rely on the checks, and read the change.`,
  },
  network_refused: { warning: ({ phase, host }) => `The network allowlist of ${phase} refused ${host}.` },
  boundary_degraded: { guard: ({ detail }) => `The boundary is degraded: ${detail}` },
  secret_redacted: { guard: ({ tool, kinds }) => `Secrets were redacted from ${tool}: ${[kinds].flat().join(', ')}.` },
  injection_flag: {
    guard: ({ tool, source }) =>
      `Text from ${tool ?? source ?? 'a report'} looked like a prompt injection, and was quarantined.`,
  },

  operation_start: { traffic: true },
  operation_end: { traffic: true },
  operation_abandoned: {
    notice: ({ step }) =>
      `the interrupted step ${step} cannot be undone, because another run has used the workspace since`,
  },
  workspace_adopted: { notice: (event) => (event.changed > 0 ? `kept your edits to ${namePaths(event)}` : undefined) },
  workspace_restored: {
    notice: (event) => (event.changed > 0 ? `undid an interrupted step by restoring ${nameUndone(event)}` : undefined),
    warning: (event) =>
      event.saved && `An interrupted call was undone at ${namePaths(event)}. What was there is in ${event.saved}.`,
  },
  workspace_set_aside: { warning: ({ phase, saved }) => `What an earlier run left for ${phase} is now in ${saved}.` },
  changes_undone: { notice: (event) => `undid what ${event.operation} did to ${nameUndone(event)}` },
  dependencies_changed: {
    warning: (event) =>
      `\`${event.command}\` wrote in installed dependencies, which no diff shows: ${namePaths(event)}.`,
  },

  queue_unserved: { notice: ({ queue }) => `no worker serves the queue ${queue}, so its jobs wait for one` },
  job_refused: { notice: ({ worker, job, reason }) => `worker ${worker} refused ${job}: ${brief(reason)}` },
  job_started: {
    notice: ({ attempt, job, worker }) => (attempt > 1 ? `${job} goes on with worker ${worker}` : undefined),
  },
  cluster_attached: {
    notice: ({ changed }) =>
      changed.length > 0 ? `the workers go on without your changes to ${changed.join(', ')}` : undefined,
  },
};

const UNSHOWN =
  /^(ts|seq|prev|kind|key|result|more|identity|run_id|phase|packet|role|provenance|tree|base|namespace|route|\w*sha256)$/;

type Told = 'notice' | 'warning' | 'guard' | 'move';

function meaningOf<Kind extends EventKind>(kind: Kind): Meaning<Kind> {
  return MEANINGS[kind] ?? {};
}

export function wordAs<Kind extends EventKind>(told: Told, event: LoggedEvent<Kind>): string | undefined {
  return meaningOf<Kind>(event.kind)[told]?.(event);
}

export function describeRow<Kind extends EventKind>(event: LoggedEvent<Kind>): string {
  const { row } = meaningOf<Kind>(event.kind);
  return row ? row(event).map(asText).filter(Boolean).join(' · ') : listFields(event);
}

export function milestoneFields({ kind }: LoggedEvent): readonly string[] | undefined {
  return meaningOf(kind).milestone;
}

/** What a plugin, an MCP server or an outside agent did is never mere traffic. */
export function isTraffic(event: LoggedEvent): boolean {
  const isForeign = 'provenance' in event && /^(plugin:|mcp:|outside$)/.test(event.provenance ?? '');
  return meaningOf(event.kind).traffic === true && !isForeign;
}

export function listFields(event: object): string {
  return Object.entries(event)
    .filter(([name]) => !UNSHOWN.test(name))
    .map(([name, value]) => [name, asText(value)])
    .flatMap(([name, text]) => (text === '' || text === '[]' ? [] : `${name}: ${text}`))
    .join(' · ');
}

function describeTakeover({ phase, continues }: LoggedEvent<'phase_start'>): string | undefined {
  if (continues === undefined) return undefined;
  return `Another version of Harnessie began ${phase}. This version continues from the work that it recorded.`;
}

function describeEnding({ status, halt, report }: LoggedEvent<'phase_done' | 'packet_done'>): unknown[] {
  return [status, halt?.summary ?? report];
}

function describeCascade({ action, tier, reason }: LoggedEvent<'cascade_decision'>): string {
  const moves = {
    sideways: `moved to a fallback of ${tier}`,
    hold: `stayed on ${tier}`,
    climb: `climbed to ${tier}`,
    exhausted: 'ran out of ladder or attempts',
    refused_headroom: `had no budget to climb to ${tier}`,
  };
  return `${moves[action]} (${reason})`;
}

function nameUndone(event: LoggedEvent<'workspace_restored' | 'changes_undone'>): string {
  return namePaths(event) + (event.saved ? `; what they held is saved in ${join(event.saved, '/')}` : '');
}
