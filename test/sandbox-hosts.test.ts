/** The allowlist in each backend that enforces it, against loopback servers that the test started. */
import fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { admitSandbox } from '../src/sandbox/admit.ts';
import { docker } from '../src/sandbox/docker.ts';
import { seatbelt } from '../src/sandbox/seatbelt.ts';
import { findToolchains } from '../src/sandbox/toolchains.ts';
import { serveWeb } from './support/web-server.ts';

function profileWith(hosts: string[]) {
  const workspace = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), 'hosts-')));
  onTestFinished(() => fs.rmSync(workspace, { recursive: true }));
  const paths = { readOnly: [], hidden: [], shared: [], extraReadOnly: [], private: [] };
  return { workspace, mountAt: workspace, ...paths, network: false, hosts };
}
const command = (shell: string, more = {}) => ({ run: { shell }, timeoutSeconds: 60, maxOutputBytes: 8000, ...more });
const { signal } = new AbortController();

for (const name of ['bubblewrap', 'firejail']) {
  const env = { PATH: process.env.PATH, HARNESSIE_SANDBOX: name, HTTPS_PROXY: 'http://me:CANARY@unused.invalid' };
  const { sandbox } = await admitSandbox(env);
  const run = (hosts: string[], shell: string, more = {}) =>
    sandbox.run(profileWith(hosts), command(shell, more), signal);

  describe.runIf(sandbox)(name, { timeout: 60_000 }, () => {
    test('only a listed host is reached, and only through the proxy', async () => {
      const [listed, other] = [await serveWeb(), await serveWeb()];
      const refused = [];
      const shell = [
        listed.url,
        `--proxytunnel ${listed.url}`,
        `--noproxy '*' ${listed.url}`,
        other.url,
        `-p ${other.url}`,
      ]
        .map((how) => `curl -sf ${how} || printf no; echo`)
        .join('; ');
      const { output } = await run([listed.host], shell, { onRefused: (refusal) => refused.push(refusal) });
      expect(output).toBe('REACHED\nREACHED\nno\nno\nno\n');
      expect(refused).toEqual(Array(2).fill({ host: other.host, reason: 'not_listed' }));
      expect([listed.requests.length, other.requests.length]).toEqual([2, 0]);
    });

    test('a test can still call itself, and gets neither the channel nor the login of a proxy', async () => {
      const script = `const s = http.createServer((_, r) => r.end("own")).listen(0, "127.0.0.1", () =>
        child_process.exec("curl -s 127.0.0.1:" + s.address().port, (_, out) => (console.log(out), s.close())))`;
      const shell = `node -e '${script}'; env | grep -E 'CANARY|NODE_CHANNEL|OFFLINE'; ls -l /proc/$$/fd/ | grep -c ' 5 ->'`;
      expect((await run(['a.test'], shell)).output).toBe('own\n0\n');
    });

    test('exit codes, signals and timeouts pass through', async () => {
      expect(await run(['a.test'], 'echo out; exit 42')).toMatchObject({ exitCode: 42, output: 'out\n' });
      expect(await run(['a.test'], 'kill -TERM $$')).toMatchObject({ exitCode: 143, timedOut: false });
      expect(await run(['a.test'], 'sleep 60', { timeoutSeconds: 0.2 })).toMatchObject({ timedOut: true });
    });
  });
}

test.each([docker, seatbelt])('$name starts no command that has a list of hosts', async (backend) => {
  const env = { HARNESSIE_SANDBOX_IMAGE: 'image' };
  const [{ sandbox, enforcesHosts }] = backend.listCandidates('/bin/false', { env, toolchains: findToolchains(env) });
  expect(enforcesHosts).toBeUndefined();
  expect(await sandbox.run(profileWith(['a.test']), command('true'), signal)).toEqual({
    kind: 'not_started',
    detail: expect.stringContaining('cannot enforce a list of hosts'),
  });
});
