import { execFileSync, spawn, spawnSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import * as fs from 'node:fs';
import { createServer } from 'node:net';
import { buildSync } from 'esbuild';
import { expect, onTestFinished, test, vi } from 'vitest';
import { at, forEachBackend, profileWith, write } from './support/backends.ts';

const has = (program: string) => spawnSync(program, ['--version']).status === 0;
const isRunning = (mark: string) => execFileSync('ps', ['-A', '-ww', '-o', 'args']).includes(mark);
const connect = (to: string) =>
  `node -e 'net.connect(${to}).on("error", () => console.log("refused")).pipe(process.stdout)'`;

async function listen(...where) {
  const server = createServer((socket) => socket.end('REACHED')).listen(...where);
  onTestFinished(() => void server.close());
  await once(server, 'listening');
  return server.address();
}

await forEachBackend(({ env, admission, namespaced, lends, start, sh }) => {
  test("output keeps its order, stdin is empty, and the exit code is the command's own", async () => {
    const shell = 'echo a; echo b >&2; echo c >/dev/stderr; cat; [[ $HOME ]] && echo "bwrap: failed"; exit 1';
    expect(await start({ shell })).toEqual({
      kind: 'finished',
      exitCode: 1,
      output: 'a\nb\nc\nbwrap: failed\n',
      timedOut: false,
    });
    expect(await start({ argv: ['no-such-program'] })).toMatchObject({ exitCode: 127 });
    expect(await start({ shell: 'kill -9 $$' })).toMatchObject({ exitCode: 137, timedOut: false });
    expect(await start({ argv: ['printf', '%s', '$HOME; *'] })).toMatchObject({ output: '$HOME; *' });
    expect(await sh("printf '\\033[1;31mred\\033[0m'")).toBe('red');
    expect(await sh('(: </dev/tty) 2>/dev/null || echo none')).toBe('none\n');
  });

  test('listeners outside are reached only over the network, and only when it is on', async () => {
    const { port } = await listen(0, '127.0.0.1');
    await listen(at('own.sock'));
    const shell = `${connect(`${port}, "127.0.0.1"`)}; ${connect(`"${at('own.sock')}"`)}`;
    expect(await sh(shell)).toBe('refused\nrefused\n');
    expect(await sh(shell, { network: true })).toBe(lends ? 'REACHEDrefused\n' : 'refused\nrefused\n');
  });

  test.runIf(namespaced)('with the network off, a private loopback works and has a name', async () => {
    const script =
      's = net.createServer((c) => { c.end("hello"); s.close() }).listen(0, "localhost", () => net.connect(s.address().port, "localhost").pipe(process.stdout))';
    expect(await sh(`node -e '${script}'`)).toBe('hello');
  });

  const linger = (mark: string) =>
    `${namespaced ? 'setsid' : ''} sh -c 'trap "" TERM; touch up; sleep 300; : ${mark}' >/dev/null 2>&1 &
      until [ -e up ]; do sleep 0.02; done;`;

  test.each(['exit', 'timeout', 'abort'])('no process is left after an %s', async (ending) => {
    const mark = randomUUID();
    const controller = new AbortController();
    const shell = `echo partial; ${linger(mark)} ${ending === 'exit' ? '' : 'sleep 300'}`;
    const running = start({ shell }, {}, ending === 'timeout' ? { timeoutSeconds: 2 } : {}, controller.signal);
    if (ending === 'abort') {
      await vi.waitUntil(() => fs.existsSync(at('ws/up')), 60_000);
      controller.abort(new Error('stopped'));
      await expect(running).rejects.toThrow('stopped');
    } else expect(await running).toMatchObject({ output: 'partial\n', timedOut: ending === 'timeout' });
    expect(isRunning(mark)).toBe(false);
  });

  function startHarness(shell: string, options = {}) {
    const command = { run: { shell }, timeoutSeconds: 100, maxOutputBytes: 1000 };
    const contents = `import { admitSandbox } from '../src/sandbox/admit.ts';
        const { sandbox } = await admitSandbox(process.env);
        const result = await sandbox.run(${JSON.stringify(profileWith())}, ${JSON.stringify(command)}, new AbortController().signal);
        console.log(JSON.stringify({ ...result, peakKb: process.resourceUsage().maxRSS }));`;
    buildSync({
      stdin: { contents, resolveDir: import.meta.dirname },
      bundle: true,
      platform: 'node',
      format: 'esm',
      // The bundle lies outside the package, whose files it must still find.
      define: { 'import.meta.url': JSON.stringify(import.meta.url) },
      outfile: at('harness.mjs'),
    });
    return spawn(process.execPath, [at('harness.mjs')], { env: { ...env, TMPDIR: at('.') }, ...options });
  }
  const readResult = async (harness) => JSON.parse((await harness.stdout.toArray()).join(''));

  test('no process outlives a killed harness', async () => {
    const mark = randomUUID();
    const harness = startHarness(`${linger(mark)} sleep 300`);
    await vi.waitUntil(() => fs.existsSync(at('ws/up')), 60_000);
    expect(isRunning(mark)).toBe(true);
    harness.kill('SIGKILL');
    await vi.waitUntil(() => !isRunning(mark), 60_000);
  });

  test('a file that the harness inherited does not reach a command', async () => {
    write({ outside: 'CANARY' });
    const file = fs.openSync(at('outside'), 'r');
    const harness = startHarness('cat <&40; echo ran', {
      stdio: ['pipe', 'pipe', ...Array(38).fill('ignore'), file],
    });
    fs.closeSync(file);
    expect((await readResult(harness)).output).toMatch(/^(?!CANARY)[\s\S]*ran/);
  });

  test('a gigabyte of output keeps its head, tail and exit code in little memory', async () => {
    const result = await readResult(startHarness('echo START; head -c 1000000000 /dev/zero >&2; echo END; exit 7'));
    expect(result).toMatchObject({
      exitCode: 7,
      output: expect.stringMatching(/^START[\s\S]*of 1000000010 bytes[\s\S]*END\n$/),
    });
    expect(result.peakKb).toBeLessThan(200_000);
  });

  const projects = {
    'npm test': {
      'ws/package.json': '{"scripts": {"test": "node --test"}}',
      'ws/sum.test.js': 'require("node:test")("sum", () => require("node:assert").equal(1 + 1, 2));',
    },
    pytest: { 'ws/test_sum.py': 'def test_sum():\n    assert 1 + 1 == 2\n' },
    'cargo test': {
      'ws/Cargo.toml': '[package]\nname = "sum"\nversion = "0.1.0"\nedition = "2021"\n[lib]\ndoctest = false\n',
      'ws/src/lib.rs': '#[test]\nfn sum() { assert_eq!(1 + 1, 2); }\n',
    },
  };
  for (const [shell, files] of Object.entries(projects)) {
    test.runIf(lends && admission.kind === 'admitted' && has(shell.split(' ')[0]))(
      `${shell} works inside`,
      async () => {
        write(files);
        expect(await start({ shell })).toMatchObject({
          exitCode: 0,
          output: expect.stringMatching(/pass 1|1 passed/),
        });
      },
    );
  }
});
