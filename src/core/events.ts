/** The kinds of line in `events.jsonl`. Other programs read them, so a kind or a field is never renamed. */

import type { AuthorityEvents } from './events/authority.ts';
import type { BestOfEvents } from './events/best-of.ts';
import type { ClusterEvents } from './events/cluster.ts';
import type { ContainmentEvents } from './events/containment.ts';
import type { CopyEvents } from './events/copies.ts';
import type { DelegationEvents } from './events/delegation.ts';
import type { EvidenceEvents } from './events/evidence.ts';
import type { ExamEvents } from './events/exam.ts';
import type { ExtensionEvents } from './events/extensions.ts';
import type { Actor, Assurance } from './events/fields.ts';
import type { InboxEvents } from './events/inbox.ts';
import type { KeptEvents } from './events/kept.ts';
import type { MailboxEvents } from './events/mailbox.ts';
import type { MemoryEvents } from './events/memory.ts';
import type { OutsideEvents } from './events/outside.ts';
import type { PanelEvents } from './events/panel.ts';
import type { PullRequestEvents } from './events/pull-request.ts';
import type { RepositoryEvents } from './events/repository.ts';
import type { SettingsEvents } from './events/settings.ts';
import type { TextEvents } from './events/text.ts';
import type { VerifyEvents } from './events/verify.ts';
import type { WorkspaceEvents } from './events/workspace.ts';
import type { Halt, LoopStop, PhaseStatus, Stop } from './halt.ts';
import type { Effort, RoleKind, Route, TierName } from './model.ts';
import type { Part } from './plan.ts';
import type { StepKey } from './steps.ts';
import type { Claim, Verdict } from './verdict.ts';

/** The version of everything that a run stores. A run without one is read through `compat/`. */
export const FORMAT_VERSION = 2;

/** Which of the gate's rows a check belongs to. */
export type CheckPurpose =
  'baseline' | 'work' | 'merged' | 'originals' | 'new_tests' | 'blind_spot' | 'put_back' | 'repeat';

export interface Charge {
  usd: number;
  tokens: number;
  /** The server reported no usage, so the harness counted for it. */
  estimated?: boolean;
  /** The model has no price, so `usd` is only the least that it cost. */
  cost_unknown?: boolean;
}

interface ManifestFields {
  manifest: string;
  manifest_sha256: string;
  files: number;
}

interface RunEvents {
  run_configured: {
    format_version: number;
    /** Absent means 1. */
    replay_version?: number;
    workflow: string;
    goal: string;
    boundary?: { contextual: boolean };
  };
  workflow_start: {
    name: string;
    run_id: string;
    goal: string;
    workflow: string;
    workflow_sha256: string;
    phases?: readonly string[];
    max_usd?: number;
    max_tokens?: number;
    /** The models whose cost is unknown. */
    unknown_costs?: readonly string[];
  };
  /** The run was refused before its first phase. `phase` is a pseudo-phase such as `(goal)`. */
  run_refused: { phase: string; halt: Halt };
  run_interrupted: { cause: string };
  workflow_done: { run_id: string; statuses: Record<string, string>; spent_usd: number; proofs: readonly string[] };
  inward_manifest_verified: ManifestFields;
  inward_manifest_divergence: ManifestFields & { policy: string; problems: readonly string[] };
  inward_manifest_refused: ManifestFields & { policy: string; problems: readonly string[] };
  log_repaired: { bytes: number; saved: string };
  sandbox_admitted: { backend: string; notes: readonly string[] };
  /** A recorded step that has nothing else to say. */
  step: Record<never, never>;
}

interface PhaseEvents {
  phase_start: {
    phase: string;
    spent_usd: number;
    spent_tokens: number;
    visit?: number;
    identity?: string;
    /** Of a delegated phase: covers what it is to achieve, and none of its settings. */
    aim_sha256?: string;
    /** The open visit of another replay version, whose work this one takes over. */
    continues?: number;
  };
  phase_done: {
    phase: string;
    status: PhaseStatus;
    spent_usd: number;
    spent_tokens: number;
    phase_spent_usd?: number;
    phase_spent_tokens?: number;
    visit?: number;
    /** Absent in a legacy log, whose journal has it. */
    report?: string;
    halt?: Halt;
    /** Present when a worker's phase passed. */
    assurance?: Assurance;
    /** The packets of a delegated phase that passed, in the order of their merge. */
    parts?: readonly Part[];
    /** The state of the phase's workspace as it ended. */
    tree?: string;
    parallel?: string;
    workspace?: string;
    source?: 'maiden-approval';
  };
  /** The workspace that a phase works in, and the tree that its changes are counted from. */
  work_start: { phase: string; namespace: string; base: string };
  check: {
    phase: string;
    packet?: string;
    name: string;
    /** Absent in format 1. */
    purpose?: CheckPurpose;
    passed: boolean;
    attempt: number;
    command: string;
    exit_code: number;
    /** Where a runner named its tests. An expected failure counts as skipped, and a file that did not load as failed. */
    tests?: { passed: number; failed: number; skipped: number };
    tree: string;
    /** Relative to the run's folder. */
    proof: string;
    proof_sha256: string;
  };
  gate_verdict: {
    phase: string;
    packet?: string;
    attempt: number;
    passed: boolean;
    source: 'gate' | 'consent' | 'checks' | 'verifier';
    route: Route;
    reasons: string;
    tree?: string;
    verdict?: Verdict['form'];
    claims?: readonly Claim[];
    terminal?: boolean;
  };
}

interface ModelEvents {
  role_start: {
    agent: string;
    role_kind: RoleKind;
    phase: string;
    packet?: string;
    attempt: number;
    route: Route;
    /** The label of a panel's seat. */
    seat?: string;
    /** With `seat`. Round 0 is the one in which positions are stated. */
    round?: number;
  };
  budget_reserved: {
    phase: string;
    tier: TierName;
    usd: number;
    tokens: number;
    max_output: number;
    cost_unknown?: boolean;
  };
  model_turn: Actor &
    Charge & {
      step: number;
      stop_reason: string;
      tool_calls: readonly string[];
      tier: TierName;
      model: string;
      provider: string;
      input_tokens: number;
      output_tokens: number;
      cache_read_tokens: number;
      cache_write_tokens: number;
      cache_saved_usd?: number;
      repairs?: readonly string[];
      /** What came with a refusal. */
      refusal?: string;
      /** Drawn from a mock's shared queue. */
      queued?: boolean;
      /** An outside agent asked for it. */
      provenance?: 'outside';
    };
  /** A request that gave no usable turn. */
  model_failure: Actor & Charge & { tier: TierName; model: string; cause: string; detail: string };
  /** From this step on, `masked` exchanges have their results removed and `left_out` are replaced by a summary. */
  context_compacted: Actor & { step: number; masked: number; left_out: number; cause: 'size' | 'overflow' };
  /** A model was not sent its route's effort. `sent` is `default` when it was sent none. */
  effort_changed: { tier: TierName; model: string; provider: string; asked: Effort; sent: string };
  model_retry: Actor & { model: string; cause: string; wait_ms: number };
  loop_finished: Actor & { stop: LoopStop | Stop; steps: number };
  routing_trace: {
    agent: string;
    phase: string;
    tier: TierName;
    effort: Effort;
    alt: number;
    model: string;
    provider: string;
    outcome: string;
  };
}

interface ToolEvents {
  /** `arguments` is JSON, clipped. The step's `result` hash covers the whole. */
  tool_result: Actor & { tool: string; provenance: string; ok: boolean; arguments: string; content: string };
  refusal: Actor & { tool: string; error: string; boundary: string; detail: string; why: string };
  consent_granted: Actor & { step: number; note: string };
  consent_declined: Actor & { step: number; reason: string; counter: string };
  task_complete: Actor & { step: number };
}

type Fields = RunEvents &
  PhaseEvents &
  ModelEvents &
  ToolEvents &
  WorkspaceEvents &
  ExtensionEvents &
  AuthorityEvents &
  DelegationEvents &
  BestOfEvents &
  CopyEvents &
  ContainmentEvents &
  ClusterEvents &
  PanelEvents &
  ExamEvents &
  TextEvents &
  OutsideEvents &
  KeptEvents &
  MailboxEvents &
  MemoryEvents &
  InboxEvents &
  RepositoryEvents &
  PullRequestEvents &
  SettingsEvents &
  EvidenceEvents &
  VerifyEvents;

export type EventKind = keyof Fields;
export type RunEvent<Kind extends EventKind = EventKind> = {
  [K in Kind]: { kind: K } & Fields[K] & {
      /** The structural name of the step that the event belongs to. */
      key?: StepKey;
      /** On a step's last event: the hash of its result, which is kept in the owner-only store. */
      result?: string;
    };
}[Kind];

/** An event as it is stored. Readers must expect kinds and missing fields that other versions wrote. */
export type LoggedEvent<Kind extends EventKind = EventKind> = RunEvent<Kind> & {
  ts: number;
  seq: number;
  prev: string;
  /** The next line belongs to the same append: both count, or neither. */
  more?: true;
};
