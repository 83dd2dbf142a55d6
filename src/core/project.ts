/** A project's settings as the engine sees them: validated, with defaults filled in. */
import type { Endpoint, RoleKind, Route, TierName } from './model.ts';

export interface Role {
  readonly name: string;
  readonly kind: RoleKind;
  readonly prompt: string;
}

export interface Ceiling {
  readonly maxUsd: number;
  readonly maxTokens: number;
}

export interface Models {
  /** Each tier's primary endpoint, then its fallbacks. */
  readonly tiers: Readonly<Partial<Record<TierName, readonly [Endpoint, ...Endpoint[]]>>>;
  readonly routing: ReadonlyMap<string, Route>;
  /** Absent when the file sets none, which only a project of mock tiers may do. */
  readonly budget?: Ceiling;
}

export const FAILURE_REASONS = ['gate_fail', 'schema_fail', 'refusal', 'tool_contract'] as const;
export type FailureReason = (typeof FAILURE_REASONS)[number];

export interface CascadePolicy {
  readonly name: string;
  readonly ladder: readonly [TierName, ...TierName[]];
  readonly escalateOn: readonly FailureReason[];
  /** With -1 resolved to the whole ladder. */
  readonly maxClimb: number;
  readonly onExhaust: 'reduce_scope' | 'defer';
  readonly dataClasses: readonly string[];
  readonly contained: boolean;
}

export interface Cascade {
  readonly policies: ReadonlyMap<string, CascadePolicy>;
  readonly reserved: readonly string[];
}

export interface ApprovalRule {
  readonly tool: string;
  readonly phase?: string;
}

export interface ApprovalPolicy {
  readonly allow: readonly ApprovalRule[];
  readonly deny: readonly ApprovalRule[];
}

export interface BoundarySettings {
  readonly enabled: boolean;
  readonly includeContextual: boolean;
  readonly rehydration: ApprovalPolicy;
  /** Values that may reach a model, or `*@domain`. */
  readonly allow: readonly string[];
}

export interface Lanes {
  readonly operator: readonly string[];
  /** In file order, because the first match wins. */
  readonly agent: ReadonlyMap<string, readonly string[]>;
  readonly collaborative: readonly string[];
}

export interface Ledger {
  readonly lanes: Lanes;
  /** Literal path to the agent that wrote it first. */
  readonly claims: ReadonlyMap<string, string>;
}

/** `any` is a real shell. A list names the programs that may be started, with no shell around them. */
export type ShellPolicy = 'any' | readonly string[];

type Pairs = readonly (readonly [name: string, value: string])[];

interface ServerGrants {
  readonly name: string;
  /** By the server's own names, as is `readOnly`. Absent means all. */
  readonly tools?: readonly string[];
  readonly readOnly: true | readonly string[];
  readonly roles: readonly RoleKind[];
  readonly timeoutSeconds: number;
}

export interface StdioServer extends ServerGrants {
  readonly transport: 'stdio';
  readonly argv: readonly string[];
  readonly env: Pairs;
}

export interface HttpServer extends ServerGrants {
  readonly transport: 'http';
  readonly url: string;
  readonly headers: Pairs;
  /** Each one's value is its prefix, then that of the environment variable. */
  readonly secretHeaders: readonly { readonly header: string; readonly prefix: string; readonly variable: string }[];
}

export type McpServer = StdioServer | HttpServer;

export interface ToolSettings {
  readonly shell: { readonly worker: ShellPolicy; readonly verifier: ShellPolicy };
  readonly commandTimeoutSeconds: number;
  readonly checkTimeoutSeconds: number;
  /** For each start of an outside agent. */
  readonly agentTimeoutSeconds: number;
  /** Absolute paths outside the workspace that commands may read. */
  readonly readOnlyPaths: readonly string[];
  /** Lines in gitignore's syntax that name litter besides the built-in ones. */
  readonly litter: readonly string[];
  /** Installs the dependencies on a worker of another machine. */
  readonly setup?: string;
  readonly mcpServers: readonly McpServer[];
}

/** A repository's AGENTS.md or CLAUDE.md. */
export interface Guidance {
  /** Empty for the top, or ending in a slash. */
  readonly folder: string;
  readonly path: string;
  readonly text: string;
}

export interface Project {
  /** Outer folders come first. Only a run on a checkout has any. */
  readonly guidance?: readonly Guidance[];
  /** Absolute, with links resolved. */
  readonly root: string;
  readonly roles: ReadonlyMap<string, Role>;
  readonly models: Models;
  readonly cascade: Cascade;
  readonly boundary: BoundarySettings;
  readonly ledger: Ledger;
  readonly tools: ToolSettings;
}
