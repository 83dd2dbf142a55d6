/** Admits the MCP servers that a project declares, and holds a resumed run to those that it started with. */
import { join } from 'node:path';
import { quote } from '../config/documents/suggest.ts';
import type { ServerReceipt } from '../core/events/extensions.ts';
import { canonicalJson } from '../core/hash.ts';
import { OperatorError } from '../core/problem.ts';
import type { McpServer, Project } from '../core/project.ts';
import type { AdmittedServer } from '../tools/mcp/admit.ts';
import { checkInward } from './manifests.ts';
import type { Supervision } from './options.ts';
import { admitOnce, STATE_FOLDERS } from './wire.ts';

type Caller = Pick<Supervision, 'env' | 'signal'>;

/** Each server's tools, or why it has none. All have ended by the time that it settles. */
export async function tryServers(
  { root, tools }: Project,
  servers: readonly McpServer[],
  { env, signal = new AbortController().signal }: Caller,
): Promise<(AdmittedServer | OperatorError)[]> {
  if (servers.length === 0) return [];
  // A run checks this later too, but by then a changed tools.yaml would have sent its tokens.
  const { halt } = checkInward(root);
  if (halt) {
    const message = `No MCP server is started or contacted, because ${halt.summary}.\n${halt.evidence ?? ''}`.trim();
    return [new OperatorError('mcp.unpinned', message, { next: 'harnessie pin' })];
  }
  const { admitServer } = await import('../tools/mcp/admit.ts');
  const surroundings = {
    ...{ env, signal, sandbox: admitOnce(env), extraReadOnly: tools.readOnlyPaths },
    private: [...STATE_FOLDERS, 'workspace'].map((name) => join(root, name)),
  };
  const settled = await Promise.allSettled(servers.map((server) => admitServer(server, surroundings)));
  if (signal.aborted) throw new OperatorError('interrupted', 'Stopped while the MCP servers were listing their tools.');
  return settled.map((each) => {
    if (each.status === 'fulfilled') return each.value;
    if (each.reason instanceof OperatorError) return each.reason;
    throw each.reason;
  });
}

/** With `pinned`, a server that was declared since is left out, and any other change is refused. */
export async function admitServers(
  project: Project,
  caller: Caller,
  pinned?: { readonly id: string; readonly receipts: readonly ServerReceipt[] },
): Promise<AdmittedServer[]> {
  const servers = project.tools.mcpServers.filter(
    ({ name }) => pinned?.receipts.some((receipt) => receipt.name === name) ?? true,
  );
  const admitted = (await tryServers(project, servers, caller)).map((each) => {
    if (each instanceof OperatorError) throw each;
    return each;
  });
  const changes = (pinned?.receipts ?? []).flatMap((then) => {
    const change = describeChange(then, admitted.find(({ receipt }) => receipt.name === then.name)?.receipt);
    return change === undefined ? [] : `${then.name}: ${change}`;
  });
  if (changes.length === 0) return admitted;
  const message = `An MCP server has changed since run ${pinned?.id} started. Put it back, or start a new run.`;
  throw new OperatorError('mcp.drift', [message, ...changes].join('\n'));
}

function describeChange(then: ServerReceipt, now: ServerReceipt | undefined): string | undefined {
  if (!now) return 'it is no longer in config/tools.yaml';
  if (canonicalJson(then) === canonicalJson(now)) return undefined;
  if (then.target_sha256 !== now.target_sha256) return 'its command, variables or url differ';
  const gained = now.tools.filter((tool) => !then.tools.includes(tool));
  const lost = then.tools.filter((tool) => !now.tools.includes(tool));
  if (lost.length > 0) return `it has lost ${lost.map(quote).join(', ')}`;
  if (gained.length > 0) return `it has gained ${gained.map(quote).join(', ')}. Leave those out with tools`;
  return "its tools' descriptions, schemas, roles or read_only differ";
}
