/** Adds to a run the tools that are not built in. A refusal comes before anything is recorded or spent. */

import { OperatorError } from '../core/problem.ts';
import type { Launch } from '../core/results/launch.ts';
import type { Recorder } from '../store/recorder.ts';
import { admitServers } from './mcp-servers.ts';
import type { Supervision } from './options.ts';
import { admitPlugins, readmitPlugins, refusePythonPlugins, requireDistinct } from './plugins.ts';
import type { Setup } from './setup.ts';

interface ToolRequest {
  readonly id: string;
  readonly setup: Setup;
  /** Present on a resume. */
  readonly record?: Recorder;
  readonly earlier?: Launch;
  readonly onCluster: boolean;
}

export interface ExternalTools {
  readonly setup: Setup;
  readonly receipts: Required<Pick<Launch, 'plugins' | 'servers'>>;
}

export async function addExternalTools(
  supervision: Supervision,
  { id, setup, record, earlier, onCluster }: ToolRequest,
): Promise<ExternalTools> {
  const { plugins: names = [] } = supervision;
  const { home, project, workspaceRoot: workspace, mode } = setup;
  const declared = project.tools.mcpServers;
  if (onCluster && declared.length > 0) {
    throw new OperatorError(
      'mcp.on_cluster',
      'A run on many machines cannot use the mcp_servers of config/tools.yaml.',
    );
  }
  const where = { root: mode.kind === 'checkout' ? workspace : project.root, workspace };
  if (record && !earlier) await refusePythonPlugins(home, id);
  const plugins = await (record
    ? readmitPlugins(names, where, { id, receipts: earlier?.plugins ?? [] })
    : admitPlugins(names, where));
  const servers = await admitServers(project, supervision, record && { id, receipts: earlier?.servers ?? [] });
  const tools = [...(setup.tools ?? []), ...plugins.tools, ...servers.flatMap((server) => server.tools)];
  requireDistinct(tools);
  const cautions = [
    ...(setup.cautions ?? []),
    ...plugins.receipts.map(
      ({ name, version, entry_point }) => `The plugin ${name} ${version} (${entry_point}) runs outside the sandbox.`,
    ),
    ...servers.flatMap((server) => server.cautions),
    ...declared
      .filter(({ name }) => !servers.some(({ receipt }) => receipt.name === name))
      .map(({ name }) => `MCP server ${name} is left out, because this run started without it.`),
  ];
  const receipts = { plugins: plugins.receipts, servers: servers.map(({ receipt }) => receipt) };
  return { setup: { ...setup, tools, cautions }, receipts };
}
