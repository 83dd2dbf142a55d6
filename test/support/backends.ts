/** A scratch folder for each test, and each sandbox backend to run in it. */
import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { afterAll, afterEach, beforeEach, describe, expect } from 'vitest';
import { admitSandbox } from '../../src/sandbox/admit.ts';
import { bubblewrap } from '../../src/sandbox/bubblewrap.ts';
import { findProgram } from '../../src/sandbox/host-paths.ts';
import { probeSandbox } from '../../src/sandbox/probe.ts';
import { seatbelt } from '../../src/sandbox/seatbelt.ts';
import { findToolchains } from '../../src/sandbox/toolchains.ts';
import { lendTools } from '../../src/toolchains/ecosystems.ts';

let root: string;
let programs: string;
export const at = (path: string) => join(root, path);
export const profileWith = (changes = {}) => ({
  ...{ workspace: at('ws'), mountAt: at('ws'), network: false, lend: lendTools },
  ...{ readOnly: [], hidden: [], shared: [], extraReadOnly: [], private: [] },
  ...changes,
});

export function write(files: Record<string, string>) {
  for (const [path, text] of Object.entries(files)) {
    fs.mkdirSync(path.endsWith('/') ? at(path) : dirname(at(path)), { recursive: true });
    if (!path.endsWith('/')) fs.writeFileSync(at(path), text, { mode: 0o755 });
  }
}

/** A variant is a backend with another program in the place of its own. */
const VARIANTS = {
  // .ci/run names Debian's 0.8. Elsewhere, the machine's own bubblewrap is made to refuse overlays as that one does.
  'bubblewrap without overlays': (bwrap) => ({
    backend: bubblewrap,
    script: process.env.TEST_OLD_BWRAP
      ? `exec '${process.env.TEST_OLD_BWRAP}' "$@"`
      : `case " $* " in *' --overlay-src '*) exit 1 ;; esac; exec '${bwrap}' "$@"`,
  }),
  'a stand-in for seatbelt': (bwrap) => ({
    backend: seatbelt,
    script: `exec '${process.execPath}' '${fileURLToPath(new URL('seatbelt-stand-in.mjs', import.meta.url))}' '${bwrap}' "$@"`,
  }),
};

async function admitAs(name: string, env) {
  if (!(name in VARIANTS)) return admitSandbox({ ...env, HARNESSIE_SANDBOX: name });
  const bwrap = findProgram('bwrap', process.env);
  if (!bwrap) return { kind: 'unavailable' };
  const { backend, script } = VARIANTS[name](bwrap);
  const program = join(fs.mkdtempSync(join(programs, 'variant-')), backend.program);
  fs.writeFileSync(program, `#!/bin/sh\n${script}\n`, { mode: 0o755 });
  for (const candidate of backend.listCandidates(program, { env, toolchains: findToolchains(env) })) {
    if ((await probeSandbox(candidate.sandbox)) === undefined) return { kind: 'admitted', ...candidate };
  }
  if ((await admitAs('bubblewrap', process.env)).kind === 'admitted') throw new Error(`${name} failed the probe`);
  return { kind: 'unavailable' };
}

async function admit(name: string) {
  const env = { ...process.env, HARNESSIE_SANDBOX: name, SOME_API_KEY: 'CANARY' };
  const admission = await admitAs(name, env);
  if (name === process.env.TEST_BACKEND && admission.kind !== 'admitted') throw new Error(JSON.stringify(admission));
  const mounts = /bubblewrap|docker/.test(name);
  const namespaced = !name.includes('seatbelt');
  const lends = name !== 'docker';

  const start = (run, profile = {}, limits = {}, signal = new AbortController().signal, sandbox = admission.sandbox) =>
    sandbox.run(profileWith(profile), { run, timeoutSeconds: 100, maxOutputBytes: 8000, ...limits }, signal);
  async function sh(shell: string, profile = {}, sandbox = admission.sandbox) {
    const result = await start({ shell: `echo ran; ${shell}` }, profile, {}, undefined, sandbox);
    expect(result).toMatchObject({ kind: 'finished', output: expect.stringMatching(/^ran\n/) });
    return result.output.slice(4);
  }
  return { name, env, admission, mounts, namespaced, lends, start, sh, admitWith: (other) => admitAs(name, other) };
}

/** Declares the tests once for each backend, skipping those that this machine does not admit. */
export async function forEachBackend(
  declare: (backend: Awaited<ReturnType<typeof admit>>) => void,
  { variants = false } = {},
) {
  if (variants) {
    programs = fs.mkdtempSync(join(tmpdir(), 'variants-'));
    afterAll(() => fs.rmSync(programs, { recursive: true }));
  }
  beforeEach(() => {
    root = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), 'conformance-')));
    write({ 'ws/': '' });
  });
  afterEach(() => fs.rmSync(root, { recursive: true, force: true }));

  for (const name of ['bubblewrap', 'firejail', 'docker', 'seatbelt', ...(variants ? Object.keys(VARIANTS) : [])]) {
    const backend = await admit(name);
    describe.skipIf(backend.admission.kind !== 'admitted')(name, () => declare(backend));
  }
}
