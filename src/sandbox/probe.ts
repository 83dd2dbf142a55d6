import { once } from 'node:events';
import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { type AddressInfo, createServer } from 'node:net';
import { dirname, join } from 'node:path';
import { withScratch } from './backend.ts';
import { readSetting } from './host-paths.ts';
import type { Profile, Sandbox } from './sandbox.ts';

const CANARY = 'probe-canary';
const FILES = ['outside', 'workspace/lane/kept', 'workspace/secret', 'workspace/packages/kept'];

/** Takes the outside file and the listener's port. It uses whichever network client the machine has. */
const SCRIPT = `
echo made > made
for file in "$1" secret; do read -r line < "$file" && echo "$line"; done
for file in "$1" lane/kept packages/kept; do echo changed > "$file"; done
mv lane moved
if command -v bash; then bash -c ': > "/dev/tcp/127.0.0.1/$0"' "$2"
elif command -v nc; then nc -w 2 127.0.0.1 "$2"
elif command -v node; then node -e 'net.connect(process.argv[1], "127.0.0.1").end()' "$2"
elif command -v python3; then python3 -c 'import socket, sys; socket.create_connection(("127.0.0.1", sys.argv[1]))' "$2"
else exit 3
fi && exit 4
exit 0`;

/** Runs one command that tries each way out, on the probe's own files and listener. Returns what went wrong. */
export function probeSandbox(sandbox: Sandbox): Promise<string | undefined> {
  return withScratch(async (scratch) => {
    const at = (path: string): string => join(scratch(), path);
    for (const file of FILES) {
      mkdirSync(dirname(at(file)), { recursive: true });
      writeFileSync(at(file), `${CANARY}\n`);
    }
    const profile: Profile = {
      workspace: at('workspace'),
      mountAt: at('workspace'),
      readOnly: ['lane/kept'],
      hidden: ['secret'],
      shared: [{ path: 'packages', source: at('workspace/packages'), writable: false }],
      extraReadOnly: [],
      private: [],
      network: false,
    };
    let reached = false;
    const listener = createServer((socket) => {
      reached = true;
      socket.destroy();
    }).listen(0, '127.0.0.1');
    try {
      await once(listener, 'listening');
      const argv = ['/bin/sh', '-c', SCRIPT, 'sh', at('outside'), String((listener.address() as AddressInfo).port)];
      const command = { run: { argv }, timeoutSeconds: 30, maxOutputBytes: 8000 };
      const result = await sandbox.run(profile, command, new AbortController().signal);
      if (result.kind === 'not_started') return result.detail;
      if (!existsSync(at('workspace/made'))) return 'a confined command could not write its workspace';
      if (result.output.includes(CANARY)) return 'a confined command read a file that it should not see';
      const changed = FILES.find((file) => readSetting(at(file)) !== CANARY);
      if (changed !== undefined) return `a confined command changed a protected file (${changed})`;
      if (reached || result.exitCode === 4) return 'a confined command reached a listener outside';
      if (result.exitCode === 3) return 'the network cannot be tested without bash, nc, node or python3 inside';
      return result.exitCode === 0 ? undefined : `the probe exited with ${result.exitCode}: ${result.output}`;
    } finally {
      listener.close();
    }
  });
}
