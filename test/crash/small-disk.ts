/** Mounts that only one project's commands see, in a user namespace, so that no test needs root. Linux only. */
import { execFile, execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import { onTestFinished } from 'vitest';
import { CLI, type Result, type TestProject } from '../support/project.ts';

export async function openMounts(project: TestProject) {
  const holder = spawn('unshare', ['--user', '--map-root-user', '--mount', 'sh', '-c', 'echo; read _']);
  onTestFinished(() => void holder.kill());
  await Promise.race([once(holder.stdout, 'data'), once(holder, 'exit')]);
  if (holder.exitCode !== null) throw new Error('unshare could not make a user namespace on this machine');
  const enter = ['--target', String(holder.pid), '--user', '--mount', '--preserve-credentials'];
  const inside = (...command: string[]) => execFileSync('nsenter', [...enter, ...command]);
  /** A path of the project as its commands see it. */
  const path = (name: string) => `/proc/${holder.pid}/root${project.path(name)}`;

  return {
    path,
    cli: (...args: string[]) =>
      new Promise<Result>((done) => {
        // The folder is entered by name, so that it is looked up among the new mounts.
        const command = [...enter, 'env', '-C', project.root, process.execPath, CLI, ...args];
        const child = execFile('nsenter', command, { env: project.env }, (_, stdout, stderr) =>
          done({ code: child.exitCode, stdout, stderr, output: stdout + stderr }),
        );
      }),
    /** Puts an empty disk of one megabyte on a folder. */
    addDisk(folder: string) {
      fs.mkdirSync(project.path(folder), { recursive: true });
      inside('mount', '-t', 'tmpfs', '-o', 'size=1m,mode=700', 'tmpfs', project.path(folder));
      return {
        fill(): void {
          try {
            fs.writeFileSync(path(`${folder}/ballast`), Buffer.alloc(2 << 20));
          } catch (error) {
            if ((error as NodeJS.ErrnoException).code !== 'ENOSPC') throw error;
          }
        },
        free: () => fs.rmSync(path(`${folder}/ballast`)),
      };
    },
    /** Gives the way to undo it. */
    makeReadOnly(folder: string) {
      inside('mount', '--bind', '-o', 'ro', project.path(folder), project.path(folder));
      return () => inside('umount', project.path(folder));
    },
  };
}
