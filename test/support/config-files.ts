import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { onTestFinished } from 'vitest';
import type { Problem } from '../../src/core/problem.ts';

export const MOCK = { provider: 'mock', model_id: 'mock' };

/** A small valid project with `files` laid over it. Objects are written as JSON, and null leaves a file out. */
export function writeConfig(files: Record<string, unknown> = {}): string {
  const root = realpathSync(mkdtempSync(join(tmpdir(), 'harnessie-config-')));
  onTestFinished(() => rmSync(root, { recursive: true, force: true }));
  const all = {
    'agents/orchestrator.md': 'Plan.',
    'agents/workers/implementer.md': 'Build.',
    'agents/verifiers/judge.md': 'Judge.',
    'config/models.yaml': { tiers: { mid: MOCK } },
    ...files,
  };
  for (const [name, content] of Object.entries<unknown>(all)) {
    if (content === null) continue;
    mkdirSync(dirname(join(root, name)), { recursive: true });
    const isRaw = typeof content === 'string' || Buffer.isBuffer(content);
    writeFileSync(join(root, name), isRaw ? content : JSON.stringify(content, null, 1));
  }
  return root;
}

export function listCodes(problems: readonly Problem[]): string[] {
  return problems.map(({ severity, code }) => `${severity} ${code}`);
}
