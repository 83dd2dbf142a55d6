import type { Reporter } from '../documents/document.ts';
import { findClosest, quote, suggest } from '../documents/suggest.ts';
import type { Path } from '../documents/yaml-tree.ts';

export const TOOL_NAMES: readonly string[] = [
  'read_file',
  'list_files',
  'search_files',
  'write_file',
  'edit_file',
  'run_shell',
  'task_complete',
  'accept_task',
  'decline_task',
  'submit_verdict',
  'submit_exam',
  'submit_packets',
  'submit_answer',
  'ask_operator',
  'save_fact',
  'expire_fact',
  'recall_facts',
  'request_change',
  'request_paths',
];

/** A slip in a denial leaves the real tool allowed, so it is an error. A name with `__` belongs to a plugin. */
export function checkToolName(report: Reporter, at: Path, code: string, name: string, use: 'deny' | 'allow'): void {
  if (TOOL_NAMES.includes(name) || name.includes('__')) return;
  const dropsGuard = use === 'deny' && findClosest(name, TOOL_NAMES) !== undefined;
  const effect = use === 'deny' ? 'denies' : 'allows';
  const message = `No tool is named ${quote(name)}, so this ${effect} nothing.${suggest(name, TOOL_NAMES)}`;
  report[dropsGuard ? 'error' : 'warn'](at, code, message);
}

/** A workflow written before `edit_file` and `search_files` existed must not gain through them what it denies. */
export function widenDenials(denied: readonly string[]): string[] {
  const names = new Set(denied);
  if (names.has('write_file')) names.add('edit_file');
  if (names.has('read_file')) names.add('search_files');
  return [...names];
}
