import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, describe, expect, test } from 'vitest';
import { admitSandbox } from './admit.ts';
import { docker } from './docker.ts';
import { findProgram } from './host-paths.ts';
import { seatbelt } from './seatbelt.ts';
import { findToolchains } from './toolchains.ts';

const root = realpathSync(mkdtempSync(join(tmpdir(), 'admit-')));
afterAll(() => rmSync(root, { recursive: true }));
const bwrap = findProgram('bwrap', process.env);
const works = (await admitSandbox({ ...process.env, HARNESSIE_SANDBOX: 'bubblewrap' })).kind === 'admitted';

function stub(name, script) {
  const folder = mkdtempSync(join(root, 'stub-'));
  writeFileSync(join(folder, name), `#!/bin/bash\n${script}\n`, { mode: 0o755 });
  return folder;
}
const admitStub = (script) => admitSandbox({ PATH: stub('bwrap', script), HARNESSIE_SANDBOX: 'bubblewrap' });
const rejection = (problem, remedy = /./) => ({
  kind: 'unavailable',
  rejections: [{ problem: expect.stringMatching(problem), remedy: expect.stringMatching(remedy) }],
});

test('an unknown backend is refused with the list of known ones', async () => {
  expect(await admitSandbox({ HARNESSIE_SANDBOX: 'none' })).toMatchObject(rejection(/names no/, /bubblewrap/));
});

describe.runIf(process.platform === 'linux')('admission', () => {
  test('with nothing installed, each backend says how to get it', async () => {
    const { rejections } = await admitSandbox({ PATH: root });
    expect(rejections.map(({ backend }) => backend)).toEqual(['bubblewrap', 'firejail', 'docker']);
    expect(rejections[0].remedy).toContain('apt-get install bubblewrap');
  });

  test('an AppArmor denial names the profile to load', async () => {
    const admission = await admitStub('echo "bwrap: loopback: Failed RTM_NEWADDR" >&2; exit 1');
    expect(admission).toMatchObject(rejection(/RTM_NEWADDR/, /bwrap-userns-restrict|apparmor_restrict/));
  });

  test('a dev container is told its options, with or without bubblewrap', async () => {
    for (const PATH of [root, stub('bwrap', 'echo "bwrap: No permissions to create new namespace" >&2; exit 1')]) {
      const admission = await admitSandbox({ PATH, HARNESSIE_SANDBOX: 'bubblewrap', REMOTE_CONTAINERS: 'true' });
      expect(admission).toMatchObject(rejection(/./, /devcontainer\.json.*"runArgs": \["--security-opt=seccomp=unc/));
    }
  });

  test('a program that exits with 0 and runs nothing is refused', async () => {
    expect(await admitStub('exit 0')).toMatchObject(rejection(/exited with 0/));
  });

  test('a program that confines nothing is refused', async () => {
    const script = 'while [ "$1" != --chdir ]; do shift; done; cd "$2"; shift 3; exec "$@"';
    expect(await admitStub(script)).toMatchObject(rejection(/read a file/));
  });

  test.runIf(works).each([
    ['--unshare-net', '--unshare-ipc', /reached a listener/],
    ['--overlay-src', '--bad', undefined],
  ])('bubblewrap with %s turned into %s', async (flag, other, problem) => {
    const admission = await admitStub(`exec ${bwrap} "\${@/#${flag}/${other}}"`);
    expect(admission).toMatchObject(problem ? rejection(problem) : { notes: [expect.stringMatching(/read-only/)] });
  });

  test.runIf(works)('read-only mounts that take writes are refused', async () => {
    expect(await admitStub(`exec ${bwrap} "\${@/#--ro-bind/--bind}"`)).toMatchObject(rejection(/changed a protected/));
  });

  test.runIf(works)('where /proc cannot be mounted, commands run without one and the operator is told', async () => {
    const script = `[[ " $* " == *" --proc "* ]] && { echo "Can't mount proc" >&2; exit 1; }; exec ${bwrap} "$@"`;
    expect(await admitStub(script)).toMatchObject({
      notes: expect.arrayContaining([expect.stringMatching(/no \/proc/)]),
    });
  });

  test('docker needs a named image', async () => {
    const admission = await admitSandbox({ PATH: stub('docker', 'exit 1'), HARNESSIE_SANDBOX: 'docker' });
    expect(admission).toMatchObject(rejection(/IMAGE is not set/, /docker pull/));
  });
});

describe('what a stub of the backend is asked to do', () => {
  const workspace = join(root, 'fork');
  const original = join(root, 'original');
  for (const path of [
    'fork/lane/a,"b',
    'fork/keys',
    'fork/node_modules',
    'original/node_modules',
    'fork/.git',
    'own',
    'history',
  ]) {
    mkdirSync(join(root, path), { recursive: true });
  }
  const profile = {
    workspace,
    mountAt: original,
    readOnly: ['lane/a,"b'],
    hidden: ['keys'],
    shared: [{ path: 'node_modules', source: join(original, 'node_modules'), writable: false }],
    gitFolders: [{ path: '.git', source: join(root, 'own'), parts: [{ name: 'h', source: join(root, 'history') }] }],
    extraReadOnly: [],
    private: [],
    network: false,
  };
  const env = { HOME: root, HARNESSIE_SANDBOX_IMAGE: 'node:22', API_KEY: 'canary' };

  async function record(backend, script, timeoutSeconds = 30) {
    const folder = stub('program', `exec 5>>"\${0%/*}/record"\n${script}`);
    const [{ sandbox }] = backend.listCandidates(join(folder, 'program'), { env, toolchains: findToolchains(env) });
    const command = { run: { shell: 'true' }, timeoutSeconds, maxOutputBytes: 100 };
    const result = await sandbox.run(profile, command, new AbortController().signal);
    return { result, text: readFileSync(join(folder, 'record'), 'utf8') };
  }

  test('docker never pulls, and mounts the fork at the original path', async () => {
    const { result, text } = await record(docker, 'printf "%s\\n" "$@" >&5; echo "No such image" >&2; exit 125');
    expect(result).toEqual({ kind: 'not_started', detail: 'No such image' });
    expect(text.split('\n')).toEqual(
      expect.arrayContaining([
        '--pull=never',
        '--network=none',
        '--cap-drop=ALL',
        `--mount=type=bind,source=${workspace},target=${original}`,
        `--mount=type=bind,source=${workspace}/lane,target=${original}/lane`,
        `--mount=type=bind,"source=${workspace}/lane/a,""b","target=${original}/lane/a,""b",readonly`,
        `--mount=type=bind,source=${root}/own,target=${original}/.git`,
        `--mount=type=bind,source=${root}/history,target=${original}/.git/h,readonly`,
        `--mount=type=tmpfs,target=${original}/keys,readonly`,
      ]),
    );
    expect(text).not.toMatch(/canary|source=\/usr/);
  });

  test('docker removes the container at a timeout', async () => {
    const script = 'echo "$@" >&5; [ "$1" = rm ] || { printf "\\1confined\\1"; sleep 100; }';
    const { result, text } = await record(docker, script, 0.1);
    expect(result).toMatchObject({ timedOut: true });
    expect(text).toContain(`rm --force ${/--name=(\S+)/.exec(text)[1]}`);
  });

  test('Seatbelt denies by default, and allows nothing of the original', async () => {
    const { text } = await record(seatbelt, 'cat "$2" >&5');
    expect(text).toContain('(deny default)');
    expect(text).toContain(`(deny file-write* (subpath "${workspace}/lane/a,\\"b"))`);
    expect(text).toContain(`(deny file-write-unlink (literal "${workspace}/lane"))`);
    expect(text).toContain(`(deny file-read* file-write* (subpath "${workspace}/keys"))`);
    expect(text).toContain(`(deny file-write-unlink (literal "${workspace}/node_modules"))`);
    expect(text).toContain(`(allow file-read* file-write* (subpath "${root}/own"))`);
    expect(text).toContain(`(allow file-read* (subpath "${root}/history"))\n(deny file-write*`);
    expect(text).not.toContain(original);
    expect(text).toContain(`(allow network-outbound (remote unix-socket (subpath "${workspace}")))`);
    expect(text).not.toMatch(/network-outbound (?!\(remote unix-socket \(subpath)|SecurityServer/);
    expect(text).toMatch(/\(deny system-fcntl \(fcntl-command 80 110\)\)$/);
  });
});
