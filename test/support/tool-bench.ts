import { spawnSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { onTestFinished } from 'vitest';
import { refuse, renderRefusal } from '../../src/core/refusal.ts';
import type { Sighting } from '../../src/core/results/conversation.ts';
import { BUILTIN_TOOLS } from '../../src/tools/builtin/all.ts';
import type { ToolContext } from '../../src/tools/tool.ts';
import type { Workspace } from '../../src/workspace/workspace.ts';

type Files = Record<string, string | Uint8Array>;

function put(root: string, files: Files) {
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), content);
  }
}

export function makeFolder(files: Files = {}) {
  const root = realpathSync(mkdtempSync(join(tmpdir(), 'tool-bench-')));
  onTestFinished(() => rmSync(root, { recursive: true, force: true }));
  put(root, files);
  return root;
}

/** Runs built-in tools on a real folder, without dispatch or a sandbox. Paths under `secret` may not be read. */
export function toolBench(files: Files = {}, overrides: Partial<ToolContext> = {}, fork: Partial<Workspace> = {}) {
  const root = makeFolder(files);
  const sightings = new Map<string, Sighting>();
  const context: ToolContext = {
    signal: new AbortController().signal,
    grant: { shell: 'any' },
    keepRealValues: (text) => text,
    sightings,
    workspace: async () => ({ root, origin: root, sharedPaths: [], ...fork }) as Workspace,
    refuseRead: (path) => (/^secret(\/|$)/.test(path) ? refuse('protected_path', 'Not readable.') : undefined),
    async execute(run) {
      const [program = '', ...args] = 'shell' in run ? ['sh', '-c', run.shell] : run.argv;
      const { status, stdout } = spawnSync(program, args, { cwd: root, encoding: 'utf8' });
      return { kind: 'finished', exitCode: status ?? 127, output: stdout, timedOut: false };
    },
    write: async (path, content) => void put(root, { [path]: content }),
    ...overrides,
  };
  async function call(name: string, args: unknown) {
    const tool = BUILTIN_TOOLS.find((candidate) => candidate.name === name);
    if (!tool) throw new Error(`no tool ${name}`);
    const bound = tool.bind(args);
    const result = bound.kind === 'bound' ? await bound.run(context) : bound;
    if (result.kind === 'refusal') return { error: result.error, text: renderRefusal(result) };
    if (result.sighting) sightings.set(result.sighting.path, result.sighting);
    return { text: result.content, control: result.control };
  }
  return { root, call, sightings, bytes: (path: string) => readFileSync(join(root, path)) };
}

export function numberedLines(count: number) {
  return Array.from({ length: count }, (_, index) => `row-${index + 1}-of-many\n`).join('');
}
