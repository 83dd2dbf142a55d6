/** Events of plugins and MCP servers. */

/** The key under which a package declares its plugins. */
export const MECHANISM = 'harnessie.tools.v1';
export const TRUST = 'operator-trusted-in-process';

/** What a run records of each plugin. A resume needs equal receipts. */
export interface PluginReceipt {
  name: string;
  version: string;
  entry_point: string;
  tools: readonly string[];
  contract_sha256: string;
  trust: string;
}

/** What a run records of each MCP server. A resume needs equal receipts. */
export interface ServerReceipt {
  name: string;
  transport: 'stdio' | 'http';
  tools: readonly string[];
  read_only: readonly string[];
  /** The tools whose own words look like a prompt injection. */
  flagged: readonly string[];
  /** Of the command and its variables, or of the address. */
  target_sha256: string;
  contract_sha256: string;
}

export interface ExtensionEvents {
  mcp_server_admitted: ServerReceipt;
  plugin_set_admitted: { plugins: readonly PluginReceipt[]; mechanism: string; trust: string };
}
