/** What the output of a failed check says that it could not find or reach. */

const MISSING =
  /ENOENT|No such file|can(?:not|'t) (?:find|open|load|read|resolve)|could not (?:find|open|load|read|resolve)|not found|No module named|does not exist|failed to (?:load|resolve)|NoSuchFile/i;
const DENIED = /EACCES|EPERM|Permission denied|Operation not permitted/i;
const HOST = String.raw`((?:[a-z\d-]+\.)+[a-z]{2,}(?::\d+)?)`;
const UNREACHED_HOST = [
  `allowlist refused: ${HOST}`,
  `getaddrinfo (?:EAI_AGAIN|ENOTFOUND) ${HOST}`,
  `(?:Could not resolve host:|Failed to resolve|UnknownHostException:|dial tcp: lookup) '?${HOST}`,
].map((pattern) => new RegExp(pattern, 'gi'));
const UNREACHED = /Temporary failure in name resolution|connect ENETUNREACH|\] Network is unreachable/;
/** No network resolves these, so a test that asks for one fails in a terminal too. */
const RESERVED_HOST = /\.(?:invalid|test|example|local|localhost)(?::\d+)?$/i;
const LOCAL_PORT = /(?:127\.0\.0\.1|localhost|::1)\b[^\n\d]{0,12}?(?::|port[ =])(\d{2,5})\b/g;
const MODULE =
  /(?:Cannot find (?:module|package)|No module named|(?:Command|Script not found|script named)(?= ")|command not found:) ['"]?((?:@[\w.-]+\/)?\w[\w-]*)|([\w-]+): (?:command )?not found/g;

export function listMissingLines(output: string): string {
  return output
    .split('\n')
    .filter((line) => MISSING.test(line))
    .join('\n');
}

/** What may be a path, in the lines that miss something or were kept from it. */
export function listDeniedPaths(output: string): string[] {
  const lines = output.split('\n').filter((line) => MISSING.test(line) || DENIED.test(line));
  const words = lines.flatMap((line) => [...line.split(/['"`]/), ...line.split(/[\s'"`:,()]+/)]);
  return [...new Set(words.filter((word) => word.includes('/') && !word.includes('\0')))];
}

/** An import leaves out the extension, and starts from another folder. */
export function namesPath(lines: string, path: string): boolean {
  const name = path.slice(path.lastIndexOf('/') + 1);
  const words = new Set(lines.split(/[\s/\\'"`:,()]+/).flatMap((word) => [word, ...word.split('.')]));
  return words.has(name) || words.has(name.replace(/(?<=.)\.\w+$/, ''));
}

/** Some programs do not say which host it was. */
export function findUnreached(output: string): { host?: string } | undefined {
  const hosts = UNREACHED_HOST.flatMap((pattern) => [...output.matchAll(pattern)].map(([, host = '']) => host));
  const host = hosts.find((each) => !RESERVED_HOST.test(each));
  if (host !== undefined) return { host: host.toLowerCase().replace(/:(?:80|443)$/, '') };
  return hosts.length === 0 && UNREACHED.test(output) ? {} : undefined;
}

/** The loopback ports on which a connection was refused. */
export function findLocalPorts(output: string): number[] {
  const lines = output.split('\n').filter((line) => /ECONNREFUSED|Connection refused/i.test(line));
  return lines.flatMap((line) => [...line.matchAll(LOCAL_PORT)].map(([, port]) => Number(port)));
}

/** Packages and programs, by their bare names. */
export function listMissingModules(output: string): string[] {
  return [...new Set([...output.matchAll(MODULE)].map(([, module, program = '']) => module ?? program))];
}
