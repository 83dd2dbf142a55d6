import { split } from 'shlex';
import { type Refusal, refuse } from '../../core/refusal.ts';

interface Admitted {
  readonly kind: 'admitted';
  readonly argv: readonly string[];
  /** For the model, when the command relies on a shell that is not there. */
  readonly note?: string;
}

const QUOTED = /\\.|'[^']*'|"(?:\\.|[^"\\])*"/gs;
const SHELL_SYNTAX = /[|&;<>$`*\n]|^\w+=|\s~/;
const NO_SHELL =
  'There is no shell here: pipes, redirection, &&, variables and wildcards are plain text. Run one program per call.';

/** The rule for a role without a real shell. The sandbox confines the program; this only picks it. */
export function admitCommand(allowed: readonly string[], command: string): Admitted | Refusal {
  const argv = splitWords(command);
  if (!argv) return refuse('bad_arguments', 'command: a quote is not closed, or a backslash ends the line.');
  const [program, ...args] = argv;
  if (program === undefined || argv.some((word) => word.includes('\0'))) {
    return refuse('bad_arguments', 'command: must name a program and hold no NUL character.');
  }
  const note = SHELL_SYNTAX.test(command.trim().replace(QUOTED, '_')) ? NO_SHELL : undefined;
  if (!allowed.includes(program)) {
    const choice = allowed.length > 0 ? `Allowed programs: ${allowed.join(', ')}.` : 'This role may run no program.';
    return refuse(
      'command_not_allowlisted',
      `${JSON.stringify(program)} is not allowed. ${choice} ${note ?? ''}`.trim(),
    );
  }
  const escaping = args.findIndex(leavesWorkspace);
  if (escaping !== -1) {
    const detail = `Argument ${escaping + 1} is absolute or climbs with "..". Give paths relative to the workspace.`;
    return refuse('argument_jail_escape', `${detail} ${note ?? ''}`.trim());
  }
  return { kind: 'admitted', argv, note };
}

function splitWords(command: string): string[] | undefined {
  try {
    return split(command.replace(QUOTED, avoidDoubleQuotes));
  } catch {
    return undefined;
  }
}

/** At a closing double quote shlex unescapes the whole word so far, which costs `'a\\b'"c"` a backslash. */
function avoidDoubleQuotes(quoted: string): string {
  return quoted.startsWith('"') ? `'${split(quoted).join('').replaceAll("'", "'\\''")}'` : quoted;
}

function leavesWorkspace(argument: string): boolean {
  return argument === '..' || argument.startsWith('/') || argument.startsWith('../') || argument.includes('/../');
}
