import * as z from 'zod';
import type { RunEvent } from '../core/events.ts';
import type { RoleKind, ToolSpec } from '../core/model.ts';
import type { SubmittedPlan } from '../core/plan.ts';
import { type Refusal, refuse } from '../core/refusal.ts';
import type { Control, Sighting } from '../core/results/conversation.ts';
import type { DraftExam, Exam } from '../core/results/exam.ts';
import type { StepKey } from '../core/steps.ts';
import type { Grant } from '../policy/authority/grant.ts';
import type { Command, Finished } from '../sandbox/sandbox.ts';
import type { Workspace } from '../workspace/workspace.ts';

export interface ToolOutput {
  readonly kind: 'output';
  readonly content: string;
  readonly sighting?: Sighting;
  readonly control?: Control;
}

/** All that a tool may use. Dispatch builds it for one call. */
export interface ToolContext {
  readonly grant: Grant;
  /** The call's step. It is the same when the call is run again after a kill. */
  readonly key: StepKey;
  readonly signal: AbortSignal;
  /** The latest sighting of each file in this conversation. */
  readonly sightings: ReadonlyMap<string, Sighting>;
  /** How many claims a verdict must answer, where the criteria are a list. */
  readonly claimsWanted?: number;
  /** The exam whose probes a verdict may withdraw. */
  readonly exam?: Exam;
  /** What the operator has told this agent, which a withdrawal may quote. */
  readonly said?: readonly string[];
  /** Runs a draft's probes on the old code, for an examiner. */
  tryExam?(draft: DraftExam): Promise<Exam | Refusal>;
  /** What is wrong with a plan, in a phase that takes one. */
  checkPlan?(plan: SubmittedPlan): Promise<string[]>;
  /** Opened on first use: a conversation that needs no files makes no fork. */
  workspace(): Promise<Workspace>;
  /** The refusal for a workspace path that this agent may not read. Listings and searches leave such paths out. */
  refuseRead(path: string): Refusal | undefined;
  /** Runs a command in the sandbox, then judges what it changed. `notice` says what was undone, if anything. */
  execute(run: Command['run']): Promise<(Finished & { readonly notice?: string }) | Refusal>;
  /** As `execute`, for an MCP server. With `readOnly`, no change is kept. */
  serve(command: Command, terms: { readOnly: boolean }): ReturnType<ToolContext['execute']>;
  /** Judges a write to a resolved workspace path and, if it is allowed, makes it. `replaces` is the hash of the version seen. */
  write(path: string, content: Uint8Array, replaces?: string): Promise<Refusal | undefined>;
  /**
   * Runs code that is outside the sandbox, then judges what it changed. With `sideEffect`, which describes the call,
   * an interruption waits for the operator. Without it the call only reads, and any change is undone.
   */
  external(call: {
    sideEffect?: string;
    work(workspace: Workspace): Promise<ToolOutput | Refusal>;
  }): Promise<ToolOutput | Refusal>;
  /** `text` with the real values back that `file` already holds. */
  keepRealValues(text: string, file: () => string): string;
  ownerOf(path: string): string | null;
  /** The rule that would keep this agent from the path even after the operator had approved a request for it. */
  barOn(path: string): string | undefined;
  /** Logs an event together with the call's result. */
  emit(event: RunEvent): void;
}

export interface Tool extends ToolSpec {
  readonly effect: 'read' | 'write' | 'execute';
  readonly roles: readonly RoleKind[];
  readonly needsApproval?: boolean;
  /** Where a tool that is not built in comes from. */
  readonly provenance?: string;
  /** Where an MCP server's tool runs. */
  readonly runs?: 'sandboxed' | 'remotely';
  /** Its own description looks like a prompt injection. */
  readonly flagged?: boolean;
  /** Checks arguments against the schema and gives the call to make. */
  bind(args: unknown): { readonly kind: 'bound'; run(context: ToolContext): Promise<ToolOutput | Refusal> } | Refusal;
}

interface Declaration<Schema extends z.ZodObject>
  extends Pick<Tool, 'name' | 'description' | 'effect' | 'roles' | 'needsApproval'> {
  readonly schema: Schema;
  run(args: z.output<Schema>, context: ToolContext): Promise<ToolOutput | Refusal> | ToolOutput | Refusal;
}

export const EVERY_ROLE: readonly RoleKind[] = ['orchestrator', 'worker', 'verifier', 'examiner'];

export function defineTool<Schema extends z.ZodObject>({ schema, run, ...facts }: Declaration<Schema>): Tool {
  // Some servers reject the dialect marker.
  const { $schema: _, ...parameters } = z.toJSONSchema(schema, { io: 'input', override: dropIdleKeywords });
  return {
    ...facts,
    parameters,
    bind(args) {
      const parsed = schema.safeParse(args);
      if (parsed.success) return { kind: 'bound', run: async (context) => run(parsed.data, context) };
      const faults = parsed.error.issues.map((issue) => `${issue.path.join('.') || 'arguments'}: ${issue.message}`);
      return refuse('bad_arguments', faults.slice(0, 10).join('; '));
    },
  };
}

/** What only costs tokens: an empty default, and a limit that no honest call comes near. The limit still holds. */
function dropIdleKeywords({ jsonSchema }: { jsonSchema: z.core.JSONSchema.BaseSchema }): void {
  if (jsonSchema.maximum === Number.MAX_SAFE_INTEGER) delete jsonSchema.maximum;
  if (jsonSchema.minimum === Number.MIN_SAFE_INTEGER) delete jsonSchema.minimum;
  if (jsonSchema.minLength === 1) delete jsonSchema.minLength;
  if ((jsonSchema.maxLength ?? 0) >= 10_000) delete jsonSchema.maxLength;
  if ((jsonSchema.maxItems ?? 0) >= 100) delete jsonSchema.maxItems;
  if (Array.isArray(jsonSchema.default) && jsonSchema.default.length === 0) delete jsonSchema.default;
}

export function output(content: string, extra: Pick<ToolOutput, 'sighting' | 'control'> = {}): ToolOutput {
  return { kind: 'output', content, ...extra };
}
