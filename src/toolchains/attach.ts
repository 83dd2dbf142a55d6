/** Attaches the hooks to a command through its environment, and takes back what they signed. */
import { randomBytes } from 'node:crypto';
import fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { quote } from 'shlex';
import { packagePath } from '../core/package-path.ts';
import { ECOSYSTEMS } from './ecosystems.ts';
import { CHANNEL, type HookedRun, nextKey, sign } from './hooks/protocol.ts';
import { hookedRunSchema } from './report.ts';

const MAX_FILE_BYTES = 256 << 20;

type Run = { readonly shell: string } | { readonly argv: readonly string[] };

export interface Attached {
  readonly command: { readonly run: Run; readonly env: Record<string, string>; readonly readOnly: string[] };
  /** Call it once the command has ended. */
  collect(): { runs: HookedRun[]; faults: string[] };
  close(): void;
}

/** `scratch` is a folder that the command can write. `only` holds test files, as the command sees them. */
export function attachHooks(
  run: Run,
  scratch: { readonly outside: string; readonly inside: string },
  only: readonly string[] = [],
): Attached {
  const hooks = installHooks();
  const name = randomBytes(8).toString('hex');
  const channel = join(scratch.outside, name);
  const key = randomBytes(32).toString('hex');
  fs.writeFileSync(`${channel}.key`, key, { flag: 'wx' });
  if (only.length > 0) fs.writeFileSync(`${channel}.only`, only.join('\n'), { flag: 'wx' });
  const env = {
    [CHANNEL]: join(scratch.inside, name),
    HARNESSIE_HOOKS: hooks,
    NODE_OPTIONS: `--require "${hooks}/preload.cjs"`,
  };
  const attach = `. ${quote(`${hooks}/attach.sh`)};`;
  const attached =
    'shell' in run
      ? { shell: `${attach} ${run.shell}` }
      : { argv: ['/bin/sh', '-c', `${attach} exec "$@"`, 'sh', ...run.argv] };
  return {
    command: { run: attached, env, readOnly: [hooks] },
    collect: () => readLog(channel, key),
    close: (): void => fs.rmSync(hooks, { recursive: true, force: true }),
  };
}

/** A copy, because the package may itself lie in the workspace that the sandbox covers with another. */
function installHooks(): string {
  const folder = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), 'harnessie-hooks-')));
  fs.cpSync(packagePath('dist', 'hooks'), folder, { recursive: true });
  fs.symlinkSync(process.execPath, join(folder, 'node'));
  for (const name of ECOSYSTEMS.flatMap(({ shims = [] }) => shims)) {
    const shim = join(folder, 'shims', name, name);
    fs.cpSync(join(folder, 'shim.sh'), shim);
    fs.chmodSync(shim, 0o755);
  }
  return folder;
}

function readLog(channel: string, first: string): ReturnType<Attached['collect']> {
  const runs: HookedRun[] = [];
  let key = first;
  const altered = { runs, faults: ['something other than the test runner wrote to its report'] };
  for (const line of readUntrusted(`${channel}.log`).split('\n').filter(Boolean)) {
    const text = line.slice(line.indexOf(' ') + 1);
    if (line !== `${sign(key, text)} ${text}`) return altered;
    try {
      runs.push(hookedRunSchema.parse(JSON.parse(text)));
    } catch {
      return altered;
    }
    key = nextKey(key);
  }
  const left = readUntrusted(`${channel}.key`);
  if (left === '') return { runs, faults: ['a test runner started and never finished its report'] };
  return left === key ? { runs, faults: [] } : altered;
}

/** A command may have left a link, a pipe or nothing in the place of a file or its folder, and each reads as empty. */
export function readUntrusted(path: string): string {
  try {
    const stats = fs.lstatSync(path);
    const isPlain = stats.isFile() && fs.realpathSync(path) === path;
    return isPlain && stats.size <= MAX_FILE_BYTES ? new TextDecoder().decode(fs.readFileSync(path)) : '';
  } catch {
    return '';
  }
}
