/** What every ecosystem's file gives, and reads with. */
import fs from 'node:fs';
import { join } from 'node:path';
import type { TestResult } from '../core/results/tests.ts';

export interface Suite {
  /** A shell line, to be run from the folder. */
  readonly command: string;
  readonly runner: string;
  /** The files in the folder that decide what the command runs. */
  readonly configFiles: string[];
  /** Matches a command, without its flags, that runs the whole suite. */
  readonly call: RegExp;
}

/** Results read from text. The ids may still repeat. */
export interface Parsed {
  readonly tests: TestResult[];
  readonly faults: string[];
}

export function isFile(folder: string, name: string): boolean {
  const path = join(folder, name);
  return fs.existsSync(path) && fs.statSync(path).isFile();
}

/** A folder that is missing, or closed to us as a container's data may be, holds none. */
export function listFolders(folder: string): string[] {
  try {
    const entries = fs.readdirSync(folder, { withFileTypes: true });
    return entries.flatMap((entry) => (entry.isDirectory() ? entry.name : [])).sort();
  } catch {
    return [];
  }
}

export function readText(folder: string, name: string): string {
  return isFile(folder, name) ? new TextDecoder().decode(fs.readFileSync(join(folder, name))) : '';
}
