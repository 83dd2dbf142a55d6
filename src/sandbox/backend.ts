import { mkdtempSync, realpathSync, writeFileSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Sandbox } from './sandbox.ts';
import type { Toolchains } from './toolchains.ts';

export interface Host {
  readonly env: NodeJS.ProcessEnv;
  readonly toolchains: Toolchains;
}

/** One way to run a backend. It is admitted only if it passes the probe. */
export interface Candidate {
  readonly sandbox: Sandbox;
  /** What the operator should know that it lacks. */
  readonly notes: readonly string[];
  /** Without this, it starts no command whose profile has hosts or an outlet. */
  readonly enforcesHosts?: boolean;
  readonly lacksProc?: boolean;
}

export interface Backend {
  readonly name: string;
  readonly program: string;
  readonly platforms: readonly NodeJS.Platform[];
  /** What to do when the program is missing. */
  suggestInstall(env: NodeJS.ProcessEnv): string;
  /** Best first. A string says why there is nothing to try. */
  listCandidates(program: string, host: Host): readonly Candidate[] | string;
  /** Advice only: no decision rests on the wording of a problem. */
  suggestRemedy(problem: string, env: NodeJS.ProcessEnv): string;
}

/** Lends an owner-only folder that is made only if asked for, and removed afterwards. */
export async function withScratch<T>(use: (scratch: () => string) => Promise<T>): Promise<T> {
  let folder: string | undefined;
  try {
    return await use(() => {
      folder ??= realpathSync(mkdtempSync(join(tmpdir(), 'harnessie-sandbox-')));
      return folder;
    });
  } finally {
    // A command can leave folders that its owner cannot empty. That must not cost the command's result.
    if (folder !== undefined) await rm(folder, { recursive: true, force: true }).catch(() => {});
  }
}

/** Stands in for a hidden file. Tools that load `.env` cope with an empty file, and crash on an unreadable one. */
export function makeEmptyFile(scratch: string): string {
  const path = join(scratch, 'empty');
  writeFileSync(path, '');
  return path;
}
