/** Warnings as plain texts, which is how the library and the MCP server give them. */

import type { RunReport } from '../reports/report.ts';
import type { Preview } from '../run/options.ts';

export function listStartWarnings({ warnings, cautions }: Preview): string[] {
  return [...warnings.map(({ file, line, message }) => `${file}:${line}: ${message}`), ...cautions];
}

export function listResultWarnings({ warnings }: RunReport): string[] {
  return warnings.map(({ text, detail }) => (detail ? `${text}\n${detail}` : text));
}
