/** What the viewer shows. The server sends these as JSON, and an HTML report embeds them. */

import type { Claim } from '../../core/verdict.ts';
import type { Arbitration, Debate } from '../../phases/panel/record.ts';
import type { FileDiff } from '../../workspace/patch.ts';
import type { Raise } from '../advice.ts';
import type { AttemptSummary, HandedBack } from '../attempt-outcome.ts';
import type { BestOfReport } from '../best-of.ts';
import type { Delivery } from '../branch.ts';
import type { CheckStatus } from '../checks.ts';
import type { Ending } from '../ending.ts';
import type { Group } from '../event-groups.ts';
import type { InboxItem } from '../inbox-items.ts';
import type { MessageReport } from '../report.ts';
import type { Evidence } from '../shown.ts';
import type { PlanView } from './plans.ts';
import type { SpendView } from './spend.ts';

export const STEPS_PER_PAGE = 200;

export interface RunRow {
  readonly id: string;
  readonly status: string;
  /** The status, and for a pass, whether warnings qualify it. */
  readonly result: string;
  /** Why it halted or was interrupted, in a line. */
  readonly cause: string | null;
  readonly workflow: string | null;
  readonly goal: string | null;
  readonly startedAt: number | null;
  readonly usd: number | null;
  /** A model with no price was used, so the run's dollars are only the least that it cost. */
  readonly costUnknown: boolean;
  readonly scripted: boolean;
  readonly resumable: boolean;
  readonly raise?: Raise;
  readonly waiting: readonly Waiting[];
  /** Since it stopped, the operator has answered all that it asked. `halt` is then null. */
  readonly readyToResume: boolean;
  /** Why its record cannot be trusted or read. */
  readonly faults: readonly string[];
}

export interface Waiting {
  /** Covers the item and the halt that raised it, so that an answer cannot reach a later question. */
  readonly ticket: string;
  readonly item: InboxItem;
  readonly decision?: DecisionView;
  /** A held plan, in full. */
  readonly plan?: PlanView;
}

export interface DecisionView extends Debate {
  readonly phase: string;
  readonly status: string;
  readonly question: string;
  readonly arbitration?: Arbitration;
  readonly faults: readonly string[];
}

export interface GraphNode {
  /** A phase's name, or `phase/packet`. */
  readonly id: string;
  readonly kind: 'phase' | 'plan' | 'packet' | 'merge';
  readonly phase: string;
  readonly title: string;
  readonly status: string;
  readonly needs: readonly string[];
  readonly task?: string;
  readonly report?: string;
}

export interface ShownRun extends RunRow {
  /** Stays the same while the log only grows, so that rows fetched earlier still count. */
  readonly reading: string;
  readonly events: number;
  readonly legacy: boolean;
  /** It is at work, even if its log is broken. */
  readonly stoppable: boolean;
  readonly delivery: Delivery | null;
  /** Where its branch is now. */
  readonly tip: string | null;
  readonly pullRequest: string | null;
  readonly ending: Ending | null;
  readonly answer: string | null;
  readonly halt: { readonly summary: string; readonly evidence: string | null; readonly remedy: string } | null;
  readonly next: string | null;
  readonly warnings: readonly Evidence[];
  readonly messages: readonly MessageReport[];
  readonly evidence: readonly Evidence[];
  readonly nodes: readonly GraphNode[];
  readonly plans: readonly PlanView[];
  readonly attempts: readonly AttemptSummary[];
  readonly bestOf: readonly (BestOfReport & { readonly phase: string })[];
  readonly decisions: readonly DecisionView[];
  readonly spend: SpendView;
  /** `proofs` is null while the run goes on, when only the links between lines are checked. */
  readonly chain: {
    readonly seal: 'closed' | 'open' | 'none';
    readonly proofs: number | null;
    readonly sha256: string;
  };
}

export type StepBody =
  | { type: 'opening'; agent: string; role: string; route: string; system?: string; task?: string }
  | { type: 'turn'; agent: string; model: string; text: string; usd: number; tokens: number }
  | { type: 'call'; tool: string; args: Fields; ok: boolean; content: string }
  | { type: 'refusal'; tool: string; error: string; detail: string; why: string }
  | {
      type: 'check';
      name: string;
      command: string;
      place?: string;
      passed: boolean;
      status: CheckStatus;
      exit?: number;
      output: string;
      /** The part of a long output that shows the first failing test. */
      preview?: string;
    }
  | {
      type: 'verdict';
      status: 'passed' | 'unverified' | 'failed' | HandedBack;
      source: string;
      reasons: string;
      claims: readonly Claim[];
    }
  | { type: 'note'; kind: string; text: string };

export interface StepPage {
  /** `event` counts the log's events from 1. */
  readonly steps: readonly (StepBody & { readonly event: number })[];
  /** Why some text is only as the log clipped it. */
  readonly caution: string | null;
}

export interface DiffView {
  readonly title: string;
  readonly state?: string;
  readonly caution: string | null;
  readonly files: readonly FileDiff[];
}

export interface TimelineRow {
  readonly ts: number;
  readonly kind: string;
  readonly group: Group;
  readonly place: string;
  readonly text: string;
  readonly bad?: true;
  /** The attempt that shows it, and its place there. */
  readonly step?: readonly [number, number];
}

export type Fields = readonly (readonly [name: string, text: string])[];

export interface Snapshot {
  readonly id: string;
  /** Epoch seconds. */
  readonly writtenAt: number;
  readonly answers: Readonly<Record<string, unknown>>;
  /** Otherwise some details were left out for their size. */
  readonly whole: boolean;
}

export interface Reply {
  readonly ticket: string;
  /** The command that continues a halted run may need changes first, so the page only shows it. */
  readonly action: Exclude<InboxItem['answers'][number]['action'], 'continue'>;
  readonly text: string;
}
