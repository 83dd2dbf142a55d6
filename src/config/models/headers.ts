/** Checks a tier's `headers` and `header_env`. No message repeats a value, which may be a key pasted by mistake. */
import type { Reporter } from '../documents/document.ts';
import type { Path } from '../documents/yaml-tree.ts';
import type { WrittenEndpoint } from './schema.ts';

const NAME = /^[\w!#$%&'*+.^`|~-]+$/;
/** These frame the request, or are meant for a proxy on the way. */
const RESERVED =
  /^(host|accept(-encoding)?|content-(type|length|encoding)|transfer-encoding|connection|keep-alive|upgrade|expect|te|trailer|proxy-.*)$/i;
const CREDENTIAL = /(^|-)(authorization|cookie|api-?key|subscription-key|token|secret|password)$/i;

export const VARIABLE_NAME = /^[A-Za-z_]\w*$/;

function findNameFault(name: string, taken: ReadonlySet<string>): string | undefined {
  if (!NAME.test(name)) return 'Write the name of a header, such as anthropic-workspace-id, with no colon or space.';
  if (RESERVED.test(name)) return `The harness sets ${name} itself. Remove it.`;
  if (taken.has(name.toLowerCase())) return `The header ${name} is set twice, in headers or header_env. Keep one.`;
  return undefined;
}

function findValueFault(name: string, value: string): string | undefined {
  if (CREDENTIAL.test(name)) return `${name} holds a credential. Put it in a variable, and name that in header_env.`;
  if (/[^ -~]/.test(value)) return 'The value of a header is one line of ASCII.';
  if (/^\$(\{\w+\}|[A-Z_]+)$/.test(value)) return 'Variables are not expanded here. Name the variable in header_env.';
  return undefined;
}

function findVariableFault(_name: string, variable: string): string | undefined {
  if (VARIABLE_NAME.test(variable)) return undefined;
  return 'Give the name of an environment variable, such as MY_TOKEN: no `$`, and never the value itself.';
}

export function checkHeaders(report: Reporter, at: Path, own: Partial<WrittenEndpoint>): void {
  const taken = new Set<string>();
  for (const [key, findFault] of [
    ['headers', findValueFault],
    ['header_env', findVariableFault],
  ] as const) {
    for (const [name, value] of Object.entries(own[key] ?? {})) {
      const fault = findNameFault(name, taken) ?? findFault(name, value);
      if (fault) report.error([...at, key, name], 'models.invalid_header', fault);
      taken.add(name.toLowerCase());
    }
  }
}
