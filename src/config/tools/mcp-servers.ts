/** The `mcp_servers` of config/tools.yaml. Nothing is started or contacted to check them. */
import { homedir } from 'node:os';
import { resolve } from 'node:path';
import * as z from 'zod';
import type { McpServer } from '../../core/project.ts';
import { findSecrets } from '../../policy/secrets/find.ts';
import type { Reporter } from '../documents/document.ts';
import { mapOf, text, uniqueList } from '../documents/fields.ts';

const LOOPBACK = /^(?:localhost|127\.\d+\.\d+\.\d+|\[::1\])$/;
const CREDENTIAL_HEADER = /authorization|cookie|api-?key|token|secret/i;
const PROTOCOL_HEADER = /^(?:accept|content-(?:type|length)|host|connection|mcp-(?:session-id|protocol-version))$/i;
const FOR_COMMAND = ['args', 'env'] as const;
const FOR_URL = ['token_env', 'headers', 'header_env'] as const;

// No message repeats a value: it may be a key that was pasted by mistake.
const variable = z.string().regex(/^[A-Za-z_]\w*$/, {
  error: 'Give the name of an environment variable, such as MY_TOKEN: no `$`, and never its value.',
});
const header = z.string().regex(/^[\w-]+$/, { error: 'A header name has only letters, digits, `-` and `_`.' });
const serverName = z.string().regex(/^(?=.{1,32}$)[a-z0-9]+(?:[-_][a-z0-9]+)*$/, {
  error: 'Write up to 32 lowercase letters and digits, with single `-` or `_` between them.',
});

const server = z.strictObject({
  command: text.optional().describe('A stdio server: the program, which is started in the sandbox for each call.'),
  args: z.array(z.string()).optional(),
  env: mapOf(z.string(), variable).optional().describe('Variables for the program. Never secrets.'),
  url: text.optional().describe('A streamable HTTP server.'),
  token_env: variable.optional().describe('The variable that holds a bearer token.'),
  header_env: mapOf(variable, header).optional().describe('Header name to the variable that holds its secret value.'),
  headers: mapOf(z.string().regex(/^[ -~]*$/, { error: 'Write printable ASCII on one line.' }), header).optional(),
  tools: uniqueList(text).min(1).optional().describe("By the server's own names. Default: all of them."),
  read_only: z
    .union([z.boolean(), uniqueList(text)], { error: 'Expected true, or a list of tool names.' })
    .default(false)
    .describe('The tools that change nothing, and so need no approval.'),
  roles: uniqueList(z.enum(['orchestrator', 'worker', 'verifier']))
    .min(1)
    .default(['worker'])
    .describe('Only workers get a tool that is not read-only.'),
  timeout_seconds: z.number().positive().max(3600).default(60).describe('For one call, with its start-up.'),
});

export const mcpServers = mapOf(server, serverName);

type Written = z.output<typeof server>;
type Complain = (at: readonly (string | number)[], code: string, message: string) => void;

export function resolveServers(report: Reporter, written: ReadonlyMap<string, Written>, root: string): McpServer[] {
  return [...written].map(([name, fields]) => {
    const error: Complain = (at, code, message) => report.error(['mcp_servers', name, ...at], `mcp.${code}`, message);
    const warn: Complain = (at, code, message) => report.warn(['mcp_servers', name, ...at], `mcp.${code}`, message);
    checkTransport(fields, error);
    checkGrants(fields, error, warn);
    if (fields.url !== undefined) checkRemote(fields, error, warn);
    const { command = '', args = [], env = [], url, token_env, headers = [], header_env = [] } = fields;
    const { tools, read_only, roles, timeout_seconds: timeoutSeconds } = fields;
    const grants = { name, tools, readOnly: read_only || [], roles, timeoutSeconds };
    const program = command.includes('/') ? resolve(root, command.replace(/^~(?=\/)/, homedir)) : command;
    if (url === undefined) return { ...grants, transport: 'stdio', argv: [program, ...args], env: [...env] };
    const secretHeaders = [
      ...(token_env === undefined ? [] : [{ header: 'authorization', prefix: 'Bearer ', variable: token_env }]),
      ...[...header_env].map(([header, variable]) => ({ header, prefix: '', variable })),
    ];
    return { ...grants, transport: 'http', url: url.trim(), headers: [...headers], secretHeaders };
  });
}

function checkTransport(fields: Written, error: Complain): void {
  const { command, url, args = [], env = [] } = fields;
  if ((command === undefined) === (url === undefined)) {
    error([], 'transport', 'Set either command, for a stdio server, or url, for a streamable HTTP one.');
    return;
  }
  for (const key of url === undefined ? FOR_URL : FOR_COMMAND) {
    if (fields[key]) error([key], 'transport', `${key} is for a server with ${url === undefined ? 'url' : 'command'}.`);
  }
  if (command !== undefined && /^[^/]*\s|=|^-/.test(command)) {
    error(['command'], 'invalid_command', 'Name one program. Put its arguments in args, and its variables in env.');
  }
  const given = [
    ...args.map((value, index) => [['args', index], value] as const),
    ...[...env].map(([name, value]) => [['env', name], value] as const),
  ];
  for (const [at, value] of given) {
    if (findSecrets(value, []).length === 0) continue;
    error(at, 'secret_in_file', 'A stdio server runs where agents write, so it is given no secret.');
  }
}

function checkGrants({ tools, read_only, roles }: Written, error: Complain, warn: Complain): void {
  const listed = Array.isArray(read_only) ? read_only : [];
  for (const [index, tool] of listed.entries()) {
    if (tools?.includes(tool) === false) error(['read_only', index], 'unknown_tool', 'This is not listed in tools.');
  }
  if (read_only !== true && listed.length === 0 && roles.some((role) => role !== 'worker')) {
    warn(['roles'], 'no_effect', 'Only workers get a tool that is not declared in read_only.');
  }
}

function checkRemote(fields: Written, error: Complain, warn: Complain): void {
  const { url: address = '', token_env, headers = new Map<string, string>(), header_env = new Map() } = fields;
  const url = /^\s*https?:\/\/\S+\s*$/i.test(address) ? URL.parse(address) : null;
  if (!url) error(['url'], 'invalid_url', 'Write a full address, such as https://example.com/mcp.');
  else if (url.username || url.password || findSecrets(address, []).length > 0) {
    error(['url'], 'secret_in_file', 'An address cannot hold credentials. Name a variable in token_env.');
  } else if (url.protocol === 'http:' && !LOOPBACK.test(url.hostname) && (token_env || header_env.size > 0)) {
    warn(['url'], 'key_in_clear', 'The secret travels unencrypted to this address. Use https.');
  }
  for (const [name, value] of headers) {
    if (!CREDENTIAL_HEADER.test(name) && findSecrets(value, []).length === 0) continue;
    error(['headers', name], 'secret_in_file', 'Keep a secret out of this file: use token_env or header_env.');
  }
  // Some tokens would pass for the name of a variable, and a message would then print them.
  if ([token_env ?? '', ...header_env.values()].some((name) => findSecrets(name, []).length > 0)) {
    error([], 'secret_in_file', 'Give the name of an environment variable, and never its value.');
  }
  const seen = new Set(token_env === undefined ? [] : ['authorization']);
  for (const key of ['headers', 'header_env'] as const) {
    for (const name of fields[key]?.keys() ?? []) {
      if (PROTOCOL_HEADER.test(name) || seen.has(name.toLowerCase())) {
        error([key, name], 'invalid_header', 'This header is already set, by the protocol or by another field.');
      }
      seen.add(name.toLowerCase());
    }
  }
}
