import { resolve } from 'node:path';
import { quote } from 'shlex';
import { type Line, print, printAside, printJson } from './terminal.ts';

export interface Context {
  /** Absolute. */
  readonly root: string;
  readonly json: boolean;
  /** Makes each `harnessie ...` command in the harness's own advice work from the current folder. */
  pasteable(advice: string): string;
}

export interface Answer {
  readonly exit: number;
  /** Printed in place of the lines under `--json`. Keys are snake_case. */
  readonly data: { readonly status: string; readonly run_id?: string | null };
  readonly lines?: readonly Line[];
  /** For standard error, with or without `--json`. */
  readonly aside?: readonly Line[];
}

export function makeContext(folder: string, json: boolean, program = 'harnessie'): Context {
  const root = resolve(folder);
  const prefix =
    root === process.cwd() ? program : `${program} --root ${quote(folder.startsWith('-') ? root : folder)}`;
  // Only where a command can start: a path or a quoted argument may hold the word too.
  const start = /(?<=^|`|: |&& |\b[Rr]un |\bthen )harnessie(?= [a-z])/g;
  return { root, json, pasteable: (advice: string): string => advice.replace(start, () => prefix) };
}

export function deliver({ exit, data, lines = [], aside = [] }: Answer, { json }: Context): void {
  printAside(aside);
  if (json) printJson({ run_id: null, ...data });
  else print(lines);
  process.exitCode = exit;
}

/** The answer of every command that records an operator's decision. */
export function decided(context: Context, runId: string, status: string, sentence: string): Answer {
  const next = context.pasteable(`harnessie resume ${quote(runId)}`);
  const data = { run_id: runId, status, next };
  return { exit: 0, data, lines: [`✓ ${sentence}`, `  Next: ${next}`] };
}
