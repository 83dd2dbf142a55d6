/** A scratch folder for each test, and each sandbox backend to run in it. */
import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { afterEach, beforeEach, describe, expect } from 'vitest';
import { admitSandbox } from '../../src/sandbox/admit.ts';
import { lendTools } from '../../src/toolchains/ecosystems.ts';

let root: string;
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

async function admit(name: string) {
  const env = { ...process.env, HARNESSIE_SANDBOX: name, SOME_API_KEY: 'CANARY' };
  const admission = await admitSandbox(env);
  const mounts = name === 'bubblewrap' || name === 'docker';
  const namespaced = name !== 'seatbelt';
  const lends = name !== 'docker';

  const start = (run, profile = {}, limits = {}, signal = new AbortController().signal, sandbox = admission.sandbox) =>
    sandbox.run(profileWith(profile), { run, timeoutSeconds: 100, maxOutputBytes: 8000, ...limits }, signal);
  async function sh(shell: string, profile = {}, sandbox = admission.sandbox) {
    const result = await start({ shell: `echo ran; ${shell}` }, profile, {}, undefined, sandbox);
    expect(result).toMatchObject({ kind: 'finished', output: expect.stringMatching(/^ran\n/) });
    return result.output.slice(4);
  }
  return { name, env, admission, mounts, namespaced, lends, start, sh };
}

/** Declares the tests once for each backend, skipping those that this machine does not admit. */
export async function forEachBackend(declare: (backend: Awaited<ReturnType<typeof admit>>) => void) {
  beforeEach(() => {
    root = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), 'conformance-')));
    write({ 'ws/': '' });
  });
  afterEach(() => fs.rmSync(root, { recursive: true, force: true }));

  for (const name of ['bubblewrap', 'firejail', 'docker', 'seatbelt']) {
    const backend = await admit(name);
    describe.skipIf(backend.admission.kind !== 'admitted')(name, () => declare(backend));
  }
}
